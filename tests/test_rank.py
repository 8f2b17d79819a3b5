"""`peck rank` and `peck_hf.rank`, on the bundled ranker, and its measures."""

import json
from itertools import permutations

import pytest
from conftest import ListedJudge
from datasets import Dataset
from link_fixtures import write_lines

import peck_hf
from peck_hf import InputError, ReplyRankerModel
from peck_hf.cli.main import main
from peck_hf.experiments.rank_quality import place
from peck_hf.models.choices import Choice, ranking
from peck_hf.models.pipeline_rank import ReplyRankingPipeline

REPLIES = ["My favorite color is blue.", "I work at the hospital.", "Hello, how are you?"]
RECORD = {
    "persona": ["I am a nurse."],
    "history": ["hi", "hello", "What do you do for a living?"],
    "candidates": REPLIES,
}


def test_the_persona_and_the_history_both_count():
    assert peck_hf.rank(RECORD)["ranking"][0] == 1
    asked = [RECORD | {"persona": ["I ski."], "history": [text]} for text in ("What color do you like?", "Hi there!")]
    assert [result["ranking"][0] for result in peck_hf.rank(asked)] == [0, 2]
    jobs = RECORD | {"candidates": ["I teach children.", "I care for patients."]}
    results = peck_hf.rank([jobs | {"persona": "I am a teacher."}, jobs], guard=False)
    assert [result["ranking"] for result in results] == [[0, 1], [1, 0]]


@pytest.mark.parametrize(("reply", "is_lowered"), [("Yes, I have a dog.", True), ("No, I have no pets.", False)])
def test_the_guard_lowers_a_contradiction_and_nothing_else(reply, is_lowered):
    record = {"persona": ["I do not have a dog."], "history": ["Do you have a dog?"], "candidates": [reply]}
    plain, guarded = (peck_hf.rank(record, guard=guard)["scores"][0] for guard in (False, True))
    assert plain - guarded > 3 if is_lowered else plain == pytest.approx(guarded, abs=0.01)


def test_the_order_of_candidates_changes_nothing():
    results = [peck_hf.rank(RECORD | {"candidates": list(own)}) for own in permutations(REPLIES)]
    assert len({tuple((each["candidates"][at], each["scores"][at]) for at in each["ranking"]) for each in results}) == 1


def test_a_tie_never_favours_the_last_or_true_reply():
    scores = {"a": 1.0, "b": 1.0, "c": 0.0}
    assert ranking(["b", "c", "a"], scores) == [2, 0, 1] and ranking(["a", "b", "a"], scores) == [0, 2, 1]
    assert [place(scores, true) for true in "abc"] == [2, 2, 3]
    assert place({"a": float("nan"), "b": float("nan")}, "a") == 2


def test_the_judge_reads_only_until_the_first_place_is_settled(bases, tiny_judge):
    judge = ListedJudge(tiny_judge, lambda *pair: bool({"a", "b"} & set(pair)))
    ranker = ReplyRankingPipeline(
        *ReplyRankerModel.from_base(bases["bert"], contradiction_penalty=5.0), judge, device="cpu"
    )
    scores = [{"a": 9.0, "b": 8.0, "c": 7.0, "d": 6.0}, {"a": 9.0, "e": 1.0}]
    guarded = ranker.guarded([Choice(["I ski."], [])] * 2, scores)
    assert guarded == [{"a": 4, "b": 3, "c": 7, "d": 6}, {"a": 4, "e": 1}]
    assert {text for pair in judge.asked for text in pair} == {"I ski.", *"abc"}


def test_a_long_persona_is_judged_by_its_nearest_sentences(tiny_judge):
    judge = ListedJudge(tiny_judge, lambda *pair: False)
    persona = [f"I visited {number} towns." for number in range(40)] + ["I have no dog."]
    peck_hf.rank(RECORD | {"persona": persona, "candidates": ["I walk my dog."]}, judge=judge)
    assert len(judge.asked) == 12 and ("I have no dog.", "I walk my dog.") in judge.asked


def test_a_later_history_says_which_candidate_was_the_reply():
    steps = [{"history": ["hi"], "candidates": ["hello", "I love steak"]}, RECORD]
    found = peck_hf.rank({"personality": RECORD["persona"], "utterances": steps}, guard=False)
    assert found["scores"][1] == pytest.approx(peck_hf.rank(RECORD | {"chat": "c-17"}, guard=False)["scores"], abs=2e-3)


def test_every_form_gives_the_same_ranking(tmp_path):
    expected = peck_hf.rank(RECORD)["ranking"]
    roles = zip(("system", "user", "assistant", "user"), RECORD["persona"] + RECORD["history"], strict=True)
    chat = {"messages": [{"role": role, "content": text} for role, text in roles], "candidates": REPLIES}
    assert peck_hf.rank(chat)["scores"] == peck_hf.rank(RECORD)["scores"]
    for options in ({}, {"batched": True}):
        assert (
            list(Dataset.from_list([RECORD] * 2).map(peck_hf.rank, new_fingerprint="x", **options)["ranking"])
            == [expected] * 2
        )
    lines = f"1 your persona: I am a nurse.\n2 hi\thello\n3 {RECORD['history'][2]}\t{REPLIES[1]}\t\t{'|'.join(REPLIES)}"
    (tmp_path / "a.txt").write_text(lines)
    assert peck_hf.rank(tmp_path / "a.txt")[0]["ranking"] == [expected]


def test_nothing_known_and_a_long_talk_are_both_ranked():
    for change in ({"persona": [], "history": []}, {"history": ["We talked about it for hours. " * 200] * 3}):
        assert sorted(peck_hf.rank(RECORD | change)["ranking"]) == [0, 1, 2]


def test_the_command_carries_fields_through_and_prints_for_people(tmp_path, capsys):
    arguments = ["rank", "--no-guard", "--input", write_lines(tmp_path / "a.jsonl", [{"id": 1} | RECORD])]
    assert main([*arguments, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"id": 1} | peck_hf.rank(RECORD, guard=False)
    assert main(arguments) == 0
    assert capsys.readouterr().out.splitlines()[1].endswith(REPLIES[1])


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"persona": ["I ski."], "candidates": ["hi"]}, "no field is named 'history'"),
        (RECORD | {"candidates": []}, "one or more replies"),
        (RECORD | {"candidates": ["hi", " "]}, "candidates: the utterance is empty"),
        (RECORD | {"candidates": ["dogs " * 600]}, "tokens, and the model reads"),
        ({"dialogue": ["hi", "a", "and?"], "candidates": [["a"], ["b"]]}, "a turn with candidates is empty"),
        ({"dialogue": ["hi", "hello"]}, "no reply has 'candidates'"),
    ],
)
def test_a_mistake_is_named(record, message):
    with pytest.raises(InputError, match=message):
        peck_hf.rank(record)


def test_the_ranker_is_measured_on_dialogues_and_on_labelled_cases(bases, tmp_path, capsys):
    rows = [RECORD | {"candidates": own} for own in (REPLIES[:2], REPLIES[1::-1])]
    case = {"persona": RECORD["persona"], "prefix": RECORD["history"]}
    cases = [case | {"candidates": {"label": [REPLIES[0]], "neg": [REPLIES[1]], "rand": REPLIES[2:]}}]
    files = [
        f"--input={write_lines(tmp_path / 'a.jsonl', rows)}",
        f"--cases={write_lines(tmp_path / 'b.jsonl', cases)}",
    ]
    assert main(["evaluate", "ranking", *files, f"--scorer={bases['nli']}", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["r_at_1"]["value"], report["mrr"], report["guarded_r_at_5"]) == (0.5, 0.75, 1)
    assert (report["cases_r_at_1"]["value"], report["cases_contradict_at_1"]["value"]) == (0, 1)


def test_weights_in_bf16_can_rank(bases, tmp_path):
    model, tokenizer = peck_hf.ReplyRankerModel.from_base(bases["bert"], kind="sentences")
    model.save_pretrained(tmp_path)
    record = {"persona": ["I paint."], "history": ["chat ?"], "candidates": ["I paint.", "I rest."]}
    exact, rounded = (
        ReplyRankingPipeline(each, tokenizer, guard=False, device="cpu")(record)["scores"]
        for each in (model, type(model).from_pretrained(tmp_path, dtype="bfloat16"))
    )
    assert rounded == pytest.approx(exact, abs=0.3)
