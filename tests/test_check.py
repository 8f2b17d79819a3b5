"""`peck check` and `peck_hf.check`."""

import json

import pandas as pd
import pytest
from conftest import ListedJudge
from datasets import Dataset

import peck_hf
from peck_hf.cli.main import main
from peck_hf.models.judge import Verdict

CLASH = ["I have no pets.", "I teach maths.", "I walk my dog every day."]


@pytest.fixture
def judge(tiny_judge):
    return ListedJudge(tiny_judge, lambda *pair: set(pair) == {CLASH[0], CLASH[2]})


def test_all_pairs_of_a_profile_are_checked(judge):
    conflict = {"first": CLASH[0], "second": CLASH[2], "probability": 1}
    assert peck_hf.check(CLASH, model=judge) == {"persona": CLASH, "consistent": False, "conflicts": [conflict]}
    assert len(judge.asked) == 3 + 1  # only the flagged pair is read in both directions


def test_a_statement_is_compared_with_each_sentence_and_nothing_else(judge):
    assert peck_hf.check(CLASH, "I like tea.", model=judge)["consistent"]
    (conflict,) = peck_hf.check(CLASH[:2], CLASH[2], model=judge)["conflicts"]
    assert (conflict["first"], conflict["second"]) == (CLASH[0], CLASH[2])


def test_a_data_frames_empty_cell_is_no_statement(judge):
    frame = pd.DataFrame({"persona": [CLASH[:2]] * 2, "statement": [float("nan"), CLASH[2]]})
    assert [record["consistent"] for record in peck_hf.check(frame, model=judge)] == [True, False]


@pytest.mark.parametrize(
    ("sentence", "statement", "consistent"),
    [
        ("I am terrified of water.", "I swim in the sea every morning.", False),
        ("My uncle is terrified of water.", "I swim in the sea every morning.", True),
        ("I used to be terrified of water.", "I swim in the sea every morning.", True),
        ("I am a pensioner.", "I am in primary school.", False),
        ("I collect stamps.", "I drive a bus.", True),
    ],
)
def test_the_bundled_judge_knows_whose_fact_it_is_and_when_it_held(sentence, statement, consistent):
    assert peck_hf.check([sentence], statement)["consistent"] == consistent


def test_one_sentence_or_a_repeated_one_is_consistent(tiny_judge):
    judge = ListedJudge(tiny_judge, lambda *pair: True)
    assert peck_hf.check(["I run.", "i run ."], model=judge)["consistent"]
    assert peck_hf.check("I run.", "I RUN", model=judge)["consistent"]


def test_a_conflict_is_the_geometric_mean_of_both_directions(tiny_judge):
    class ByPremise(ListedJudge):
        def __call__(self, pairs):
            return [Verdict(0, 1 - float(premise), float(premise)) for premise, _ in pairs]

    judge = ByPremise(tiny_judge, None)
    judge.threshold = 0.5
    pairs = [("0.4", "0.9"), ("0.9", "0.4"), ("0.2", "1"), ("1", "0.2")]
    assert judge.conflicts(pairs) == [pytest.approx(0.6), pytest.approx(0.6), None, None]


@pytest.mark.parametrize("batched", [False, True])
def test_it_maps_over_a_dataset_whose_first_rows_have_no_conflict(judge, batched):
    dataset = Dataset.from_dict({"Persona": [CLASH[:2]] * 3, "statement": [None, "I like tea.", CLASH[2]]})
    options = {"batched": batched, "batch_size": 1, "writer_batch_size": 1, "new_fingerprint": "x"}
    mapped = dataset.map(lambda rows: peck_hf.check(rows, model=judge), **options)
    assert list(mapped["consistent"]) == [True, True, False]
    assert mapped[2]["conflicts"] == [{"first": CLASH[0], "second": CLASH[2], "probability": 1}]


@pytest.mark.parametrize(
    ("profile", "statement", "cause"),
    [
        (CLASH, " ", "statement is empty"),
        (CLASH, ["I run."], "statement is text"),
        (CLASH, "a" * 501, "501 characters"),
        ([{"persona": CLASH}, {"persona": CLASH, "statement": "I run."}], "I rest.", "profile 2: it has a statement"),
        ([], "I run.", "empty"),
    ],
)
def test_bad_input_is_named(profile, statement, cause):
    with pytest.raises(peck_hf.InputError, match=cause):
        peck_hf.check(profile, statement)


def test_the_command_names_the_sentences_and_exits_with_1(capsys):
    assert main(["check", *CLASH]) == 1
    assert f'"{CLASH[0]}" contradicts "{CLASH[2]}"' in capsys.readouterr().out
    assert main(["check", *CLASH[:2], "--statement", "I like tea."]) == 0
    assert capsys.readouterr().out == "Consistent.\n"


def test_the_command_reads_statements_from_a_table(tmp_path):
    rows = f"Id;Persona;Statement\n1;{CLASH[0]};{CLASH[2]}\n2;{CLASH[0]} {CLASH[1]};\n"
    (tmp_path / "in.csv").write_text(rows, encoding="utf-8-sig")
    assert main(["check", "--input", str(tmp_path / "in.csv"), "--output", str(tmp_path / "out.jsonl")]) == 1
    results = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [(each["Id"], each["statement"], each["consistent"]) for each in results] == [
        ("1", CLASH[2], False),
        ("2", "", True),
    ]


def test_each_argument_is_a_sentence_of_its_own(capsys):
    assert main(["check", "I have no pets", "every day I walk my dog."]) == 1
    assert '"I have no pets" contradicts "every day I walk my dog."' in capsys.readouterr().out


def test_a_data_frame_and_its_rows_are_records():
    profiles = [["I have no pets.", "I walk my dog every day."], ["I run."]]
    frame = Dataset.from_dict({"id": ["a", "b"], "Persona": profiles}).to_pandas()
    for results in (peck_hf.check(frame), frame.apply(peck_hf.check, axis=1)):
        assert [(each["id"], each["consistent"]) for each in results] == [("a", False), ("b", True)]


def test_a_batch_needs_a_value_for_each_profile():
    with pytest.raises(peck_hf.InputError, match="'statement' must be a list"):
        peck_hf.check({"persona": [["I run."], ["I sit."]], "statement": "I go."})
