"""The language model's loop. The scripted server shows control flow, and nothing of accuracy."""

import json

import pytest

from longtake import LongtakeError, Memory, UsageError
from reasoner.agent.scratchpad import estimate_tokens
from testkit.scripted_llm import answer, call, claim, scripted
from testkit.synthetic import index, walk
from tests.reasoner.conftest import INJECTION

OPEN = "Summarise what the courier requested."
WORDS = call("search_words")


def ids(prompt):
    return [row["id"] for row in prompt["result"]["rows"]]


def citing(value="the package", at=(0,), **more):
    fields = {name: more.pop(name) for name in ("quote", "link", "looks") if name in more}
    return lambda prompt: answer(value, claim(*(ids(prompt)[n] for n in at), **fields), **more)


def test_an_answer_is_stored_with_its_steps_and_the_facts_it_cites(porch):
    heard = []
    with scripted(WORDS, citing(quote="leave the package")) as model:
        given = porch.ask(OPEN, llm=model.url, on_step=heard.append)
    said = porch.events("speech")[0]
    assert (given.status, given.value, given.facts) == ("answered", "the package", [said.id])
    assert (given.evidence[0].start_s, given.steps) == (18, heard)
    assert (given.llm.rounds, given.llm.input_tokens, given.llm.output_tokens) == (2, 300, 30)
    assert said.id in given.llm.shown
    with porch._reader.open() as reasoner:
        [(body,)] = reasoner.snapshot.ledger.versions._db.execute(
            "SELECT body FROM answers WHERE id = ?", [given.id]
        )
    assert json.loads(body).items() >= given.model_dump(mode="json").items()


def test_only_clues_are_carried_forward_and_no_round_outgrows_its_budget(porch):
    def wordy(prompt):
        clues = [{"text": f"{prompt['rounds_left']} {n} " * 90, "ids": []} for n in range(9)]
        return call("search_nodes", clues, query="who talks", limit=200)

    with scripted(WORDS, wordy) as model:
        given = Memory(porch.path, llm_round_tokens=4000).ask(OPEN, llm=model.url)
    assert (given.status, given.llm.rounds, len(model.bodies)) == ("unsure", 12, 12)
    assert (
        max(estimate_tokens([m["content"] for m in body["messages"]]) for body in model.bodies)
        <= 4000
    )
    assert "Hello" in str(model.prompts[1])
    assert "Hello" not in str(model.prompts[2] | {"result": None})
    assert model.prompts[2]["result"]["of"].startswith("search_nodes")
    assert model.prompts[3]["clues"]
    assert "next_offset" in model.prompts[-1]["result"]


def test_mistakes_go_back_to_the_model(porch):
    moves = [
        call("get_weather"),
        call("search_words", camera="roof"),
        call("look_at_frames", question="?", start=1),
        call("find_entities", photo="/private/photo.jpg"),
        "I would rather chat.",
    ]
    with scripted(*moves, WORDS, citing()) as model:
        assert porch.ask(OPEN, llm=model.url).status == "answered"
    causes = ["no such tool", "cameras are gate", "no such tool", "cannot give a photo", "JSON"]
    for prompt, cause in zip(model.prompts[1:], causes, strict=False):
        assert cause in prompt["problem"]


@pytest.mark.parametrize(
    ("question", "move", "fault"),
    [
        (OPEN, answer("x", claim("event99")), "must cite ids"),
        (OPEN, answer("x"), "Give claims"),
        (OPEN, citing(quote="hand over the money"), "do not hold the words"),
        (OPEN, citing(at=(1, 0), link="order"), "event2"),
        (OPEN, citing(at=(0, 1), link="cause"), "does not record"),
        ("快递员说了什么要求？", citing(), "language"),
        ("How many dogs were there?", citing(3), "graph gives 1"),
        ("Was there a dog?", answer(False, absent="Was there a car?"), "graph gives true"),
        (OPEN, answer(None, status="not_found"), "absent"),
        (OPEN, answer(False, absent="Was anyone carrying a gun?"), "not confirmed"),
        (OPEN, answer(None, status="not_covered"), "Nothing shows"),
    ],
)
def test_an_answer_that_fails_a_check_is_withheld(porch, question, move, fault):
    with scripted(WORDS, move) as model:
        given = porch.ask(question, llm=model.url)
    assert (given.status, given.value, given.confidence) == ("unsure", None, 0)
    assert "So it is" not in given.text
    assert fault in model.prompts[2]["problem"]


def test_rows_that_do_not_support_the_answer_withhold_it(porch):
    with scripted(WORDS, citing(), supported=False) as model:
        given = porch.ask(OPEN, llm=model.url)
    assert (given.status, given.evidence[0].start_s) == ("unsure", 18)


def test_no_is_said_of_covered_time_alone(porch):
    with scripted(answer(False, text="No.")) as model:
        covered = porch.ask("Was there a dog on 5 May 2026 at 1:00:20 am?", llm=model.url)
        unseen = porch.ask("Was there a dog on 5 May 2026 at 3pm?", llm=model.url)
    assert (covered.status, covered.value, bool(covered.evidence)) == ("answered", False, True)
    assert (unseen.status, unseen.value) == ("not_covered", None)


@pytest.mark.parametrize("denial", ["No", "Nobody did", "0"])
def test_a_choice_that_denies_needs_the_same_proof(porch, denial):
    def ask(when):
        with scripted(WORDS, citing("B")) as model:
            question = f"Was there a dog on 5 May 2026 at {when}?"
            return porch.ask(question, choices=["Yes", denial], llm=model.url)

    assert ask("1:00:20 am").value == "B"
    assert (ask("3pm").status, ask("3pm").leaning) == ("unsure", "B")


@pytest.mark.parametrize(
    "excuse", [{"inference": True}, {"absent": "Was there a dog before 0:00:05am?"}]
)
def test_a_model_cannot_talk_its_way_past_a_blind_spot(tmp_path, excuse):
    memory = index(tmp_path, [walk(10), walk(30, look=1, lost_s=0)], [0])
    with scripted(call("get_macro_events"), citing(False, **excuse)) as model:
        assert memory.ask("Was there a dog?", llm=model.url).status == "unsure"
    assert "not recognised moved" in model.prompts[2]["problem"]


def test_inference_is_marked_in_the_questions_language(porch):
    with scripted(WORDS, citing(text="包裹会留在门口。", inference=True)) as model:
        given = porch.ask("如果没人开门会怎样？", llm=model.url)
    assert given.inference
    assert given.text == "以下是推断，并非直接所见：包裹会留在门口。所引用的文件已不存在。"


def test_multiple_choice_gives_a_letter_or_a_leaning(porch):
    question = "What is to be left?\n(A) A dog\n(B) A package"
    with scripted(WORDS, citing("F"), citing("(b) A package")) as model:
        given = porch.ask(question, llm=model.url)
    assert (given.value, given.choices) == ("B", ["A dog", "A package"])
    assert "one of A, B" in model.prompts[2]["problem"]
    with scripted(answer("B", status="unsure")) as model:
        given = porch.ask(question, llm=model.url)
    assert (given.status, given.value, given.leaning) == ("unsure", None, "B")


def test_the_footages_words_stay_inside_their_string_and_paths_stay_at_home(porch):
    with scripted(WORDS, citing()) as model:
        porch.ask(OPEN, llm=model.url)
    assert model.prompts[1]["result"]["rows"][-1]["description"] == INJECTION
    assert model.prompts[1]["question"] == OPEN
    assert len({body["messages"][0]["content"] for body in model.bodies[:2]}) == 1
    assert ".mp4" not in str(model.bodies)


@pytest.mark.parametrize("replies", ["tool", "text"])
def test_a_server_need_not_follow_json_schemas(porch, replies):
    with scripted(WORDS, citing()) as model:
        assert Memory(porch.path, llm_replies=replies).ask(OPEN, llm=model.url).status == "answered"
    assert "json_schema" not in str([body.get("response_format") for body in model.bodies])


@pytest.mark.parametrize(
    ("ablation", "has", "lacks"),
    [
        ("no_hierarchy", "get_subgraph(", "get_super_events("),
        ("no_graph", "get_super_events(", "get_relations("),
        ("search_only", "search_nodes(", "get_macro_events("),
        ("vectors_only", "meaning", "search_nodes("),
        ("whole_memory", "subject_of", "search_nodes("),
    ],
)
def test_each_ablation_takes_its_part_away(porch, ablation, has, lacks):
    with scripted(answer(None, status="unsure")) as model:
        porch.ask("Where is the package to be left?", llm=model.url, ablations=[ablation])
    assert has in str(model.bodies[0]["messages"])
    assert lacks not in str(model.bodies[0]["messages"])


def test_rate_limits_are_retried_and_logged_without_content_or_key(porch, monkeypatch):
    monkeypatch.setenv("LONGTAKE_LLM_API_KEY", "s3cret")
    with scripted(429, 503, WORDS, citing()) as model:
        assert porch.ask(OPEN, llm=model.url).llm.rounds == 2
    log = (porch.path / "calls.jsonl").read_text()
    outcomes = [json.loads(line)["outcome"] for line in log.splitlines()[-5:]]
    assert outcomes == ["HTTP 429", "HTTP 503", "ok", "ok", "ok"]
    assert set(model.keys) == {"Bearer s3cret"}
    assert not any(word in log for word in ("s3cret", "package", "courier"))
    for status, attempts in ((401, 1), (400, 1), (429, 4)):
        with scripted(status) as model, pytest.raises(LongtakeError, match=model.url) as error:
            porch.ask(OPEN, llm=model.url)
        assert (len(model.bodies), "s3cret" in str(error.value)) == (attempts, False)


def test_another_services_key_is_not_sent_to_a_url(porch, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "elsewhere")
    with scripted(answer(None, status="unsure")) as model:
        porch.ask(OPEN, llm=model.url)
    assert "elsewhere" not in model.keys[0]


@pytest.mark.parametrize("address", ["gpt", "localhost:8080", "http://me:key@localhost/v1", "a:b"])
def test_a_wrong_endpoint_is_refused_before_anything_is_sent(porch, address):
    with pytest.raises(UsageError):
        porch.ask(OPEN, llm=address)


def test_the_loop_runs_against_a_real_server_and_a_tiny_model_gets_nothing_false_through(
    porch, llm
):
    given = Memory(porch.path, llm_rounds=2).ask("How many dogs were there?", llm=llm)
    assert (given.status, given.value) in {("unsure", None), ("answered", 1)}
    assert given.llm.output_tokens > 0
    assert 1000 < given.llm.input_tokens / given.llm.rounds < 6000
    assert not any("not in the form" in step for step in given.steps)
