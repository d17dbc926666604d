"""Questions against a scripted memory. Matching by looks is tested on real footage."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.synthetic import Actor, index, walk

HOUR = 3600


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    """5 May: the gate is recorded from 09:00 to 09:05 and 09:10 to 09:11, the yard throughout."""
    actors = [
        walk(9 * HOUR + 10, 12),
        walk(9 * HOUR + 130, 20, look=1),
        walk(9 * HOUR + 135, 10, y=0.95, look=2),
        walk(9 * HOUR + 200, 8, label="dog", look=3),
        walk(9 * HOUR + 400, 10, camera="yard", look=4),
        Actor(((9 * HOUR, 0.5, 0.3), (9 * HOUR + 660, 0.5, 0.3)), "car", camera="yard"),
    ]
    path = tmp_path_factory.mktemp("memory")
    index(path, actors, [9 * HOUR + s for s in (0, 60, 120, 180, 240, 600)])
    return index(path, actors, range(9 * HOUR, 9 * HOUR + 660, 60), ["yard"])


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("How many times did someone come in?", 4),
        ("how many people arrived at the gate", 3),
        ("HOW MANY VISITORS LEFT THE YARD?", 1),
        ("How many arrivals were there on the gate camera?", 3),
        ("Count the dogs.", 1),
        ("How many people entered between 9:02 and 9:04?", 2),
        ("How many people came in at the gate during the first minute?", 1),
        ("How many people were at the gate at 09:02:20?", 2),
        ("How many vehicles arrived?", 0),
        ("Was there a dog?", True),
        ("Is there a car in the yard?", True),
        ("Was anybody at the gate at 9:01am on 5 May?", False),
        ("Did anyone come in after 9:05 am?", True),
        ("Were two people ever there at the same time?", True),
        ("Were more than two people at the gate at the same time?", False),
        ("How long did the second visitor stay?", 20),
        ("When did the first person appear?", "2026-05-05T09:00:10+00:00"),
        ("What time did the last person leave?", "2026-05-05T09:06:49.500+00:00"),
    ],
)
def test_a_question_is_answered_with_evidence(memory, question, value):
    answer = memory.ask(question)
    assert (answer.status, answer.value) == ("answered", value)
    assert answer.evidence


@pytest.mark.parametrize(
    "question",
    [
        "Was anyone at the gate at 9:07?",
        "Was anyone at the gate between 9:04 and 9:11?",
        "How many people came in between 10pm and 6am?",
        "Did anyone come in yesterday?",
        "Was there a dog on 2026-05-06?",
    ],
)
def test_unrecorded_time_is_never_reported_as_empty(memory, question):
    assert memory.ask(question).status == "not_covered"


@pytest.mark.parametrize(
    "question",
    [
        "Did nobody come in?",
        "Didn't anyone come in?",
        "Did anyone steal the car?",
        "Was anyone in the kitchen?",
        "How many people and dogs were there?",
        "Why did the first person leave?",
        "How long did people stay?",
    ],
)
def test_a_word_that_cannot_be_used_makes_the_answer_unsure(memory, question):
    answer = memory.ask(question)
    assert (answer.status, answer.value) == ("unsure", None)


def test_something_that_did_not_happen_is_not_found(memory):
    assert memory.ask("When did the car leave?").status == "not_found"


def test_coverage_names_the_hole(memory):
    gate = memory.coverage()[0]
    assert [(s.state, s.start_s, s.end_s) for s in gate.stretches] == [
        ("indexed", 0, 300),
        ("never_recorded", 300, 600),
        ("indexed", 600, 660),
    ]


WORDS = (
    "how many times when did was is who anyone people dog the a at in on between and after before "
    "first last 9:02 25:99 13pm 0 2 one minute seconds half s may 31 yesterday gate yard "
    "come leave "
    "same time more than ' ( [ \\ $memory | , ?"
).split()


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=9).map(" ".join))
def test_any_wording_gets_a_status_and_no_unproved_answer(memory, question):
    answer = memory.ask(question)
    assert answer.status != "answered" or (answer.evidence and answer.value is not None)
