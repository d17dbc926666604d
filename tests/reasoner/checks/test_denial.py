"""A denial needs proof, through every interface. The observations are scripted."""

import shutil
from dataclasses import replace

import pytest

from longtake import Memory
from testkit.synthetic import MIDNIGHT_S, Actor, index, walk

NINE = 9 * 3600


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    """Five minutes from 09:00. Something crosses the gate at 09:02:10, and is never detected."""
    actors = [
        walk(NINE + 10),
        walk(NINE + 130, look=1, lost_s=0),
        walk(NINE + 20, camera="yard", look=2),
        walk(NINE + 100, camera="yard", look=3),
        Actor(((NINE, 0.5, 0.3), (NINE + 300, 0.5, 0.3)), "car", camera="yard"),
        walk(NINE + 30, 20, label="horse", camera="field", lost_s=NINE + 40),
        Actor(((NINE + 30, 0.04, 0.6), (NINE + 35, 0.5, 0.6)), camera="porch", lost_s=0),
    ]
    cameras = ["gate", "yard", "field", "porch"]
    return index(tmp_path_factory.mktemp("memory"), actors, range(NINE, NINE + 300, 60), cameras)


@pytest.mark.parametrize(
    "question",
    [
        "Was there a dog at the gate?",
        "Was anyone at the gate between 9:02am and 9:03am?",
        "How many dogs were at the gate?",
        "When did a dog come in at the gate?",
        "Did anyone fall at the gate?",
        "Were there more than two people at the gate?",
        "Were there at most two arrivals at the gate?",
        "What happened at the gate between 9:02am and 9:03am?",
        "How many people came in at the gate?",
        "Was there a dog?",
        "What changed at the gate between 9:00am and 9:02am?",
        "Was there a second person at the gate?",
    ],
)
def test_an_unrecognised_mover_forbids_a_denial_and_is_cited(memory, question):
    answer = memory.ask(question)
    assert (answer.status, answer.value) == ("unsure", None)
    assert "2026-05-05T09:02:10+00:00" in [span.time for span in answer.evidence]


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Was there a dog in the yard?", False),
        ("Was anyone at the gate between 9:03am and 9:04am?", False),
        ("Was there a dog at the gate between 9:00am and 9:01am?", False),
        ("Was the gate empty at 9:01:00?", True),
        ("Did the car leave the yard?", False),
        ("Was anyone on the porch before 9:00:20?", False),
    ],
)
def test_a_view_in_which_all_is_explained_supports_one(memory, question, value):
    answer = memory.ask(question)
    assert (answer.status, answer.value) == ("answered", value)


@pytest.mark.parametrize(
    "question",
    [
        "Was anyone in the yard carrying anything?",
        "What did the man in the yard carry?",
        "How many suitcases did the first person in the yard carry?",
    ],
)
def test_nobody_is_said_to_have_been_empty_handed(memory, question):
    assert memory.ask(question).status == "unsure"


def test_a_view_with_an_unrecognised_mover_is_not_empty(memory):
    assert memory.ask("Was the gate empty at 9:02:15?").status == "unsure"


def test_what_stops_in_view_unrecognised_may_still_be_there(memory):
    assert memory.ask("Was anyone on the porch between 9:03am and 9:04am?").status == "unsure"


def test_a_thing_whose_track_merely_ends_has_neither_left_nor_stayed(memory):
    assert memory.ask("Did a horse come in?").value is True
    assert memory.ask("Did a horse leave?").status == "unsure"
    assert [each.camera for each in memory.events("exit")] == ["gate", "yard", "yard"]


@pytest.mark.parametrize(
    "question", ["Is there a table in the yard?", "How many benches are there?"]
)
def test_a_still_view_proves_nothing_about_what_does_not_move(memory, question):
    assert memory.ask(question).status == "unsure"


def test_to_say_that_someone_did_not_do_something_is_a_denial(memory):
    assert memory.ask("Did anyone run in the yard?").value is False
    assert memory.ask("Who did not run in the yard?").status == "answered"
    assert memory.ask("Who did not run at the gate?").status == "unsure"
    assert memory.ask("Did everyone run at the gate?").status == "unsure"


def test_a_track_that_merely_ends_may_be_one_more_who_left(tmp_path):
    halts = Actor(((NINE + 30, 0.04, 0.6), (NINE + 35, 0.5, 0.6), (NINE + 40, 0.5, 0.6)), look=1)
    memory = index(tmp_path, [walk(NINE + 10), replace(halts, stayed=True)], [NINE])
    assert len(memory.events("exit")) == 1
    assert memory.ask("Did everyone leave?").status == "unsure"
    assert memory.ask("How many people left?").range == (1, 2)


def test_no_camera_is_left_out_over_a_blind_spot(tmp_path):
    actors = [walk(NINE + 10), walk(NINE + 10, camera="yard", look=1, lost_s=0)]
    memory = index(tmp_path, actors, [NINE], ["gate", "yard"])
    for question in ("How many cameras saw a person?", "Which camera saw the fewest people?"):
        assert memory.ask(question).status == "unsure"


def test_a_range_allows_for_returns_and_is_withheld_where_more_may_be_missed(memory):
    assert memory.ask("How many people were at the gate?").range is None
    answer = memory.ask("How many people were in the yard?")
    assert (answer.value, answer.range) == (2, (1, 2))


def test_tools_say_what_an_empty_result_shows(memory):
    def summary(name, **arguments):
        return memory.tool(name, arguments).summary

    assert summary("count", what="dog", camera="yard")["count"] == 0
    assert summary("count", what="dog", camera="gate")["count"] is None
    then = {"start": "2026-05-05 09:02", "end": "2026-05-05 09:03"}
    for camera, status in (("yard", "not_found"), ("gate", "unsure")):
        for own in (
            summary("find_entities", description="dog", camera=camera),
            summary("search_by_time", camera=camera, **then),
        ):
            assert own["absence"]["status"] == status
    assert own["absence"]["moments"][0]["time"] == "2026-05-05T09:02:10+00:00"
    halves = {"first_end": "2026-05-05 09:01", "second_start": "2026-05-05 09:02"}
    for camera, second in (("yard", 0), ("gate", None)):
        rows = memory.tool("compare_periods", halves | {"camera": camera}).items
        assert [(row.first, row.second) for row in rows if row.what == "people"] == [(1, second)]
    assert summary("search_words", query="invoice")["absence"]["status"] == "unsure"


def test_an_empty_search_is_explained(memory):
    assert memory.search("dog") == []
    assert memory.absence("dog").status == "unsure"
    assert memory.absence("dog in the yard").status == "not_found"


def test_a_story_without_events_says_whether_that_is_all(tmp_path):
    assert "may not be all" not in index(tmp_path / "a", [], [NINE]).story().summary
    stirred = index(tmp_path / "b", [walk(NINE + 10, lost_s=0)], [NINE]).story()
    assert "may not be all" in stirred.summary
    assert "not recognised moved at 2026-05-05 09:00:10" in stirred.summary


def test_the_timeline_shows_blind_spots_and_unrecorded_time(tmp_path):
    index(tmp_path, [walk(NINE + 70, lost_s=0)], [NINE, NINE + 60, NINE + 120])
    memory, start_s = index(tmp_path, [], [NINE, NINE + 60], ["yard"]), MIDNIGHT_S + NINE

    def during(from_s, to_s):
        return memory.timeline(window=(start_s + from_s, start_s + to_s))

    assert during(0, 60).doubt == ""
    assert "not recognised" in during(60, 120).doubt
    assert [mark.from_s - start_s for mark in during(60, 120).lanes[0].blind_spots] == [70]
    assert "not indexed" in during(125, 180).doubt
    [gap] = during(0, 180).lanes[1].gaps
    assert (gap.state, gap.from_s - start_s, gap.to_s - start_s) == ("never_recorded", 120, 180)


def test_no_version_denies_what_was_erased(memory, tmp_path):
    erased = Memory(shutil.copytree(memory.path, tmp_path / "copy"), sentences="none")
    before, then = erased.status().version, "in the yard between 9:01am and 9:02am"
    [car] = erased.entities("car")
    erased.erase(car.id, yes=True)
    for thing in ("car", "dog"):
        assert erased.ask(f"Was there a {thing} in the yard?").status == "unsure"
    assert erased.ask("Was anyone in the yard after 9:03am?").value is False
    [visitor] = [e for e in erased.entities() if e.sightings[0].time.endswith("09:01:40+00:00")]
    erased.erase(visitor.id, yes=True)
    for version in (before, None):
        answer = erased.ask(f"Was anyone {then}?", as_of=version)
        assert (answer.status, "erased" in answer.text) == ("unsure", True)
    assert erased.ask("Was anyone in the yard after 9:03am?").value is False
    count = erased.ask("How many people were in the yard?")
    assert (count.value, count.range, "may be more" in count.text) == (1, None, True)
    assert erased.timeline().lanes[-1].blind_spots == []


@pytest.mark.parametrize(
    "question",
    [
        "Who came after her?",
        "Did anyone come in after him?",
        "Did anyone come in after she left?",
        "When did he come in?",
        "Did they leave?",
        "Who was near him?",
    ],
)
def test_a_pronoun_with_nothing_before_it_is_not_guessed(memory, question):
    assert memory.ask(question).status == "unsure"


def test_a_pronoun_will_do_where_it_can_mean_only_one(memory):
    assert memory.ask("When did he come in at the gate?").value == "2026-05-05T09:00:10+00:00"
    assert memory.ask("When did it come in?").value == "2026-05-05T09:00:30+00:00"
