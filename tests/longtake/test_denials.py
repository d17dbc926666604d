"""Denials on real footage, and on footage that indexing skips."""

import shutil
from threading import Event

import av
import cv2
import numpy as np
import pytest

from longtake import Memory
from testkit import clips
from testkit.command import ask_json, run

# Something plainly moves in each.
EXCERPTS = {
    "gate1": ("night/gate.mp4", 47, 57),
    "overhead1": ("people/overhead-door.avi", 9, 16),
    "hatchback1": ("vehicles/hatchback.mp4", 5, 12),
}


@pytest.fixture(scope="module")
def field(footage, tmp_path_factory):
    """Each clip is a camera, named by one word of its path."""
    archive = tmp_path_factory.mktemp("archive")
    staged = "noisy-dash", "noisy-entry", "faint-entry", "distant", "covered", "fogged", "frozen"
    files = {name: next((footage / "field/staged" / name).iterdir()) for name in staged}
    files["dash"] = files.pop("noisy-dash")
    files |= {name: footage / f"field/nobody/{name}.mp4" for name in ("water", "hall-light")}
    for name, file in files.items():
        shutil.copy2(file, archive / f"{name.partition('-')[0]}1{file.suffix}")
    for name, (path, start_s, end_s) in EXCERPTS.items():
        pictures = list(clips.frames_of(footage / "field" / path, start_s, end_s))
        times_s = np.linspace(0, end_s - start_s, len(pictures), endpoint=False)
        clips.write(archive / f"{name}.mp4", pictures, times_s=times_s)
    memory = Memory(tmp_path_factory.mktemp("memory"), settle_s=0)
    memory.index(archive)
    return memory


@pytest.mark.parametrize(("camera", "at_s"), [("dash1", 2.4), ("distant1", 1.8)])
def test_someone_whom_no_track_follows_is_cited_and_not_denied(field, camera, at_s):
    answer = field.ask(f"Was anyone there on {camera}?")
    assert answer.status == "unsure"
    assert answer.evidence[0].start_s == pytest.approx(at_s, abs=0.5)


@pytest.mark.parametrize(
    "question",
    [
        "Was anyone there on gate1?",
        "Was anyone there on overhead1?",
        "Did a car move on hatchback1?",
        "Did anyone come in on noisy1?",
    ],
)
def test_what_plainly_moves_is_found_or_cited(field, question):
    answer = field.ask(question)
    assert (answer.status, answer.value) in (("answered", True), ("unsure", None))
    assert answer.evidence


def test_someone_who_appears_in_a_faint_picture_came_in(field):
    assert field.ask("Did anyone come in on faint1?").value is True


@pytest.mark.parametrize(
    ("camera", "state"), [("covered1", "blocked"), ("fogged1", "blurred"), ("frozen1", "frozen")]
)
def test_an_impaired_view_supports_no_denial(field, camera, state):
    [own] = [each for each in field.coverage() if each.camera == camera]
    assert [each.state for each in own.stretches] == ["indexed", state]
    for when in ("", " between 8 and 9 seconds"):
        assert field.ask(f"Was anyone there on {camera}{when}?").status == "not_covered"
    assert field.ask(f"Was anyone there on {camera} between 0 and 1 seconds?").value is False


def test_a_turned_camera_supports_no_denial(footage, tmp_path):
    scene = next(clips.frames_of(footage / "campus/view1.avi"))
    rng = np.random.default_rng(0)
    views = (scene[:240, left : left + 320] for left in [0] * 50 + [160] * 70)
    noisy = ((view + rng.normal(0, 2, view.shape)).clip(0, 255).astype(np.uint8) for view in views)
    memory = Memory(tmp_path / "memory", settle_s=0)
    memory.index(clips.write(tmp_path / "room.mp4", noisy))
    assert [each.state for each in memory.coverage()[0].stretches] == ["indexed", "turned"]
    assert memory.ask("Was there a dog between 8 and 9 seconds?").status == "not_covered"


def test_ripples_and_a_change_of_light_leave_a_denial_but_lower_its_confidence(field):
    water, hall = (field.ask(f"Was anyone there on {name}?") for name in ("water1", "hall1"))
    assert (water.value, hall.value) == (False, False)
    assert 0.5 < water.confidence < hall.confidence


@pytest.mark.parametrize(
    "question",
    [
        "Gab es einen Tisch in dem Zimmer?",
        "Y avait-il une table dans la pièce ?",
        "C'era un tavolo nella stanza?",
        "Was steht auf dem Holzboden?",
        "tables per camera",
        "people per camera",
        "did the wooden floor creak",
    ],
)
def test_an_unread_question_does_not_become_a_search_of_pictures(field, question):
    assert field.ask(question).status == "unsure"


def test_a_picture_is_still_found_when_that_is_asked(field):
    assert field.ask("Find a lake with trees behind it").evidence[0].camera == "water1"
    assert field.ask("Is there a lake?").value is True


def speck_between_keyframes(path):
    """A dark speck crosses from 24.2 to 25.8 s. Padding hides it in the sizes of the packets."""

    def pictures():
        for index in range(400):
            picture = cv2.GaussianBlur(clips.ROOM, (0, 0), 1) + np.uint8(index // 20 % 2 * 2)
            if 242 <= index < 258:
                picture[100:124, (left := 3 * (index - 220)) : left + 10] = 10
            yield picture

    options = {"g": "20", "bf": "0", "sc_threshold": "0", "crf": "18"}
    plain = clips.write(path.with_name(".plain.mp4"), pictures(), options=options)
    with av.open(plain) as source, av.open(path, "w") as padded:
        stream = padded.add_stream_from_template(source.streams.video[0])
        for packet in (each for each in source.demux(video=0) if each.size):
            filler = b"\x0c" + b"\xff" * max(800 - packet.size, 0) + b"\x80"
            longer = av.Packet(bytes(packet) + len(filler).to_bytes(4) + filler)
            longer.stream, longer.time_base = stream, packet.time_base
            longer.pts, longer.dts, longer.duration = packet.pts, packet.dts, packet.duration
            longer.is_keyframe = packet.is_keyframe
            padded.mux(longer)
    return path


def test_skipped_footage_is_decoded_once_before_a_denial_rests_on_it(tmp_path):
    def decodes(answer):
        return any("Decoding" in step for step in answer.steps)

    file, memory = speck_between_keyframes(tmp_path / "room.mp4"), Memory(tmp_path / "memory")
    memory.index(file)
    assert memory.timeline().lanes[0].blind_spots == []
    assert "skipped" in memory.timeline().doubt

    file.rename(away := tmp_path / ".away")
    assert memory.ask("Was anyone there between 10 and 20 seconds?").status == "unsure"
    assert ask_json(memory.path, "decode", status=3)["lost_s"] > 20
    away.rename(file)

    first = memory.ask("Was anyone there between 10 and 20 seconds?")
    assert (first.value, decodes(first)) == (False, True)
    second = memory.ask("Was anyone there?")
    assert (second.status, decodes(second)) == ("unsure", False)
    assert second.evidence[0].start_s == pytest.approx(24.2, abs=0.3)
    assert ask_json(memory.path, "decode")["moved"] == [second.evidence[0].model_dump()]
    assert "not recognised moved at 0:24" in run(memory.path, "search", "a dog").stdout

    # Other settings may find other movers.
    Memory(memory.path, keyframe_every_s=30).index(file)
    assert decodes(memory.ask("Was anyone there between 10 and 20 seconds?"))


def test_watch_decodes_skipped_footage_before_the_recorder_overwrites_it(tmp_path, monkeypatch):
    (archive := tmp_path / "archive").mkdir()
    file, memory = speck_between_keyframes(archive / "room.mp4"), Memory(tmp_path / "memory")
    memory.index(archive)
    stop = Event()
    monkeypatch.setattr(stop, "wait", lambda _: stop.set())
    list(memory.watch(archive, every="1h", stop=stop))

    file.unlink()
    assert memory.ask("Was anyone there between 10 and 20 seconds?").value is False
    assert memory.ask("Was anyone there?").evidence[0].start_s == pytest.approx(24.2, abs=0.3)
