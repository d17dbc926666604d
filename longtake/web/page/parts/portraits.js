// What the gallery, an entity's page and the zones share.
import { h } from "./dom.js";
import { link } from "./route.js";
import { thumbnail } from "./thumbnail.js";
import { counted, when } from "./words.js";

const length = (span) => (span.source === "present" ? span.end_s - span.start_s : -1);

/** An entity's picture, from its longest sighting whose file is still there. */
export const portrait = (entity) =>
  thumbnail(
    entity.sightings.reduce((best, each) => (length(each) > length(best) ? each : best)),
    { crop: "portrait", px: 320 },
  );

export function whereSeen({ sightings }) {
  const cameras = new Set(sightings.map((each) => each.camera));
  return [
    when(sightings.at(-1)),
    h("br"),
    cameras.size > 1 ? counted(cameras.size, "camera") : sightings[0].camera,
  ];
}

export const tabs = (current) =>
  h(
    "nav.tabs",
    { "aria-label": "Entities and zones" },
    [
      ["entities", "People and things"],
      ["zones", "Zones"],
    ].map(([name, text]) =>
      h("a", { href: link(`/${name}`), "aria-current": name === current && "page" }, text),
    ),
  );
