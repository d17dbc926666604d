BEGIN IMMEDIATE;

CREATE TABLE IF NOT EXISTS versions (
    version INTEGER PRIMARY KEY, created_at TEXT NOT NULL, delta TEXT NOT NULL, body TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS answers (id TEXT PRIMARY KEY, version INTEGER NOT NULL, body TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS tags (name TEXT PRIMARY KEY, version INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS holds (id TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS masks (
    recording TEXT, camera TEXT, from_s REAL, to_s REAL, body TEXT, UNIQUE (recording, body)
);
CREATE INDEX IF NOT EXISTS masks_in_order ON masks (camera, to_s);

-- Paths are bytes, because a file's name need not be text.
CREATE TABLE IF NOT EXISTS archives (root BLOB PRIMARY KEY);
CREATE TABLE IF NOT EXISTS files (
    folder BLOB, name BLOB, size INTEGER NOT NULL, stamp TEXT NOT NULL, recording TEXT,
    PRIMARY KEY (folder, name)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_of_recording ON files (recording);
CREATE TABLE IF NOT EXISTS problems (path BLOB PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS subtitles (
    recording TEXT, name BLOB, cues TEXT NOT NULL, PRIMARY KEY (recording, name)
);

CREATE TABLE IF NOT EXISTS devices (name TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS recordings (
    id TEXT PRIMARY KEY, path BLOB NOT NULL, device TEXT NOT NULL, camera TEXT NOT NULL,
    timeline TEXT NOT NULL, from_s REAL NOT NULL, duration_s REAL NOT NULL,
    recipe TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS recordings_in_order ON recordings (camera, timeline, from_s);
CREATE INDEX IF NOT EXISTS recordings_by_length ON recordings (camera, duration_s);
CREATE INDEX IF NOT EXISTS recordings_of_device ON recordings (device);
CREATE INDEX IF NOT EXISTS recordings_by_recipe ON recordings (recipe);
-- Recordings that were replaced, which older versions still cite.
CREATE TABLE IF NOT EXISTS former (id TEXT PRIMARY KEY, path BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS identities (id TEXT PRIMARY KEY, body TEXT NOT NULL);

-- A part with no added_in is a draft. One with `retired` set leaves with the next version.
-- An empty digest marks a superseded part that `forget` has removed.
CREATE TABLE IF NOT EXISTS parts (
    stage TEXT NOT NULL, timeline TEXT NOT NULL, slot INTEGER NOT NULL, camera TEXT NOT NULL,
    digest TEXT NOT NULL, checked INTEGER NOT NULL DEFAULT 0, retired INTEGER NOT NULL DEFAULT 0,
    added_in INTEGER, removed_in INTEGER
);
CREATE INDEX IF NOT EXISTS parts_by_scope ON parts (stage, timeline, slot, camera);
CREATE INDEX IF NOT EXISTS parts_drafts ON parts (stage) WHERE added_in IS NULL;
CREATE INDEX IF NOT EXISTS parts_leaving ON parts (stage) WHERE retired AND removed_in IS NULL;
CREATE TABLE IF NOT EXISTS stale (
    stage TEXT, timeline TEXT, slot INTEGER, camera TEXT, PRIMARY KEY (stage, timeline, slot, camera)
) WITHOUT ROWID;
-- Hours whose observations are forgotten. Their views cannot be made again, so they never go stale.
CREATE TABLE IF NOT EXISTS frozen (
    timeline TEXT, slot INTEGER, camera TEXT, PRIMARY KEY (timeline, slot, camera)
) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS frozen_stays_fresh BEFORE INSERT ON stale
WHEN NEW.stage = 'view_triples' AND (NEW.timeline, NEW.slot, NEW.camera) IN frozen
BEGIN SELECT RAISE(IGNORE); END;
CREATE TABLE IF NOT EXISTS recipes (stage TEXT PRIMARY KEY, recipe TEXT NOT NULL);

-- The facts of the newest version, so that publishing can tell what changed without a store.
CREATE TABLE IF NOT EXISTS live (
    id TEXT PRIMARY KEY, label TEXT NOT NULL, digest TEXT NOT NULL, since INTEGER NOT NULL,
    part TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS live_of_part ON live (part);
CREATE TABLE IF NOT EXISTS links (
    source TEXT, edge TEXT, target TEXT, basis TEXT NOT NULL, PRIMARY KEY (source, edge, target)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS links_to_target ON links (target);
