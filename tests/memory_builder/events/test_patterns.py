import pytest

from longtake import Memory, UsageError
from memory_builder.events.cues import EventCue
from memory_builder.events.pattern_matcher import PatternMatcher
from memory_schema.settings import packs
from testkit.scenarios.patterns import SCENES, THING, shifted
from testkit.synthetic import MIDNIGHT_S, Actor, facts, index, walk

IMPLIED = {"conversation": {"meeting", "speech"}, "handover": {"meeting"}}
IMPLIED |= {"crowd_gathering": {"meeting", "crowd_scattering"}}
IMPLIED |= {"crowd_scattering": {"meeting", "crowd_gathering"}}


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    """Each scene twice: inside an hour, and with its middle at the turn of one."""
    starts_s = {
        (kind, turn): 7200 * at + (3580 if turn else 600)
        for at, kind in enumerate(SCENES)
        for turn in (0, 1)
    }
    script = [shifted(each, at_s) for (kind, _), at_s in starts_s.items() for each in SCENES[kind]]
    files_s = [at_s + by_s for at_s in starts_s.values() for by_s in (0, 60, 120)]
    held = facts(index(tmp_path_factory.mktemp("patterns"), script, files_s))
    return held, starts_s


@pytest.mark.parametrize("turn", [0, 1])
@pytest.mark.parametrize("kind", SCENES)
def test_each_staged_scene_gives_its_event_once_and_no_other(staged, kind, turn):
    held, starts_s = staged
    start_s = MIDNIGHT_S + starts_s[kind, turn]
    kinds = [e.kind for e in held["Event"] if 0 <= e.from_s - start_s < 180]
    assert kinds.count(kind) == 1
    assert set(kinds) - {"enter", "exit", "visit", kind} <= IMPLIED.get(kind, set())


def test_roles_are_kept_in_order(staged):
    held, _ = staged
    labels = {entity.id: entity.label for entity in held["Entity"]}
    handover = next(event for event in held["Event"] if event.kind == "handover")
    assert [labels[id] for id in handover.entities] == ["person", "person", "suitcase"]
    assert handover.subjects == handover.entities[:1]
    assert handover.description == "a person hands a suitcase to a person"


def test_an_event_raises_the_triples_that_support_it_in_new_rows(staged):
    held, _ = staged
    triples = {triple.id: triple for triple in held["Triple"]}
    supported = [each for each in held["Revision"] if each.stance == "supports"]
    assert "walks_with" in {triples[each.triple].predicate for each in supported}
    assert all(each.confidence > triples[each.triple].confidence for each in supported)


def test_mere_order_is_never_a_cause(staged):
    assert {relation.predicate for relation in staged[0]["Relation"]} == {"before", "overlaps"}


def test_leaving_a_thing_enables_its_taking(tmp_path):
    script = [
        SCENES["object_left"][0],
        Actor(((60, 0.04, 0.6), (66, 0.46, 0.6), (69, 0.46, 0.6), (75, 0.96, 0.6)), look=2),
        Actor(((10, 0.06, 0.55), (16, 0.48, 0.55), (69, 0.48, 0.55), (75, 0.95, 0.55)), **THING),
    ]
    held = facts(index(tmp_path, script, [0, 60]))
    kinds = {event.id: event.kind for event in held["Event"]}
    (cause,) = [each for each in held["Relation"] if each.predicate == "enables"]
    assert (kinds[cause.source], kinds[cause.target], cause.basis) == (
        "object_left",
        "object_taken",
        "rule",
    )


def test_a_fall_causes_the_help_that_follows_it():
    def cue(predicate, tracks, from_s, to_s, **more):
        return EventCue(
            camera="gate", predicate=predicate, tracks=tracks, from_s=from_s, to_s=to_s, **more
        )

    cues = [
        cue("fall", ["a"], 10, 11, event="the fall"),
        cue("approaches", ["b", "a"], 15, 19),
        cue("near", ["a", "b"], 18.5, 30),
        cue("still", ["b"], 20, 29),
    ]
    matcher, found = PatternMatcher(cues, lambda *_: True), []
    for pattern in packs.patterns([]):
        own = list(matcher.find(pattern, 0.4))
        matcher.add(each.cue() for each in own)
        found += own
    assert [(each.kind, each.span, each.tracks) for each in found] == [
        ("help", (15, 29), ["b", "a"]),
        ("fall_then_help", (10, 29), ["a", "b"]),
    ]
    assert [(each.event, each.relation) for each in found[0].reasons] == [("the fall", "causes")]


PACK = """
[[patterns]]
kind = "dog_walk"
says = "{walker} walks {pet} {{sic}}"
roles = { walker = "person", pet = "animal" }
steps = [{ seen = "walker near pet", least_s = "3s" }, { seen = "walker is walking" }]
contradicts = [{ seen = "pet is moving" }]

[[norms]]
says = "no dogs at night"
kind = "dog_walk"
hours = [22, 6]
"""


def test_a_pack_adds_a_pattern_and_a_norm_with_no_inference(tmp_path, no_inference):
    memory = index(tmp_path / "memory", [walk(10), walk(10, y=0.68, label="dog", look=1)], [0])
    (tmp_path / "dogs.toml").write_text(PACK, "utf-8-sig")
    no_inference()
    memory.learn(tmp_path / "dogs.toml")
    (event,) = memory.events("Dog Walk")
    assert event.description == "a person walks a dog {sic}"
    found = memory.anomalies()
    assert found.status == "too_little_history"
    assert [(each.id, each.reasons) for each in found.anomalies] == [
        (event.id, ["no dogs at night"])
    ]
    before, after = (
        [t.confidence for t in memory.triples("is", as_of=v) if t.value == "moving"] for v in (1, 2)
    )
    assert 0 < max(after) < min(before)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{pet} {{", "{pet.__class__} {{", "which is no role"),
        ('"walker is', '"runner is', "does not start with one of the roles"),
        ("hours", "huors", "no such field"),
        ("[[norms]]", "[[norms", "not valid TOML"),
    ],
)
def test_a_bad_pack_is_refused_by_name_and_not_kept(tmp_path, old, new, cause):
    (tmp_path / "dogs.toml").write_text(PACK.replace(old, new))
    with pytest.raises(UsageError, match=cause):
        Memory(tmp_path / "memory").learn(tmp_path / "dogs.toml")
    assert not (tmp_path / "memory").exists()
