"""`peck augment`, and what a turn is given of its output."""

import json
import random

import pytest
from conftest import ListedJudge
from datasets import Dataset, load_dataset
from link_fixtures import write_lines

import peck_hf
from peck_hf import InputError
from peck_hf.cli.main import main
from peck_hf.data.linked import Linked
from peck_hf.data.replies import replies
from peck_hf.jobs.augment import augment_records, repeat_finder
from peck_hf.jobs.augmenter import Augmenter

PERSONAS = ["I am a nurse.", "I have two dogs.", "I do not eat meat.", "I love steak.", "I play the violin."]
SAID = ["my two pups need a walk", "I work long nights as a nurse", "nice!", "I play violin every day"]
RECORD = {"id": 7, "Persona": ["I play violin."], "dialogue": SAID}


def found(record):
    return [(link["persona"], link["speaker"], link["turn"]) for link in record["linked"]]


@pytest.fixture
def echoing(tiny_judge):
    """Each utterance proposes itself, and only meat and steak conflict."""

    def augment(*records):
        def propose(utterances):
            return [[{"persona": each, "score": 0.9, "match": each.startswith("I ")}] for each in utterances]

        judge = ListedJudge(tiny_judge, lambda *pair: set(pair) == set(PERSONAS[2:4]), str.__eq__)
        return list(augment_records(records, Augmenter(propose, repeat_finder("cpu"), judge)))

    return augment


def test_each_speaker_gets_only_what_they_said_and_is_new():
    result = peck_hf.augment(RECORD, PERSONAS)
    assert found(result) == [(PERSONAS[1], "partner", 0), (PERSONAS[0], "self", 1)]
    assert result == RECORD | {"linked": result["linked"]} == peck_hf.augment(result, PERSONAS)


def test_the_judge_keeps_out_what_contradicts_the_profile():
    record = {"persona": ["I have no pets."], "utterances": [SAID[0]]}
    assert found(peck_hf.augment(record, PERSONAS)) == []
    assert found(peck_hf.augment(record, PERSONAS, guard=False)) == [(PERSONAS[1], "self", 0)]


def test_the_judge_keeps_out_what_claims_more_than_was_said():
    record = {"utterances": ["long night at the hospital with my patients"]}  # a doctor could say so too
    assert [len(peck_hf.augment(record, PERSONAS, guard=guard)["linked"]) for guard in (False, True)] == [1, 0]


def test_a_link_must_fit_its_own_speakers_earlier_ones(echoing):
    meat, steak = PERSONAS[2:4]
    [result] = echoing({"dialogue": [steak, meat, meat, steak, "I love the steak!", "hi", "I ski.", "I ski."]})
    assert found(result) == [(steak, "partner", 0), (meat, "self", 1), ("I ski.", "partner", 6), ("I ski.", "self", 7)]


def test_changing_a_later_turn_changes_nothing_before_it(echoing):
    rng, lines, changes = random.Random(0), [*PERSONAS, "hi", "I own two dogs."], 0
    for _ in range(12):
        turns, at = rng.choices(lines, k=8), rng.randrange(8)
        records = echoing(
            *({"persona": [], "dialogue": own} for own in (turns, turns[:at] + rng.choices(lines, k=8 - at)))
        )
        assert [link for link in found(records[0]) if link[2] < at] == [
            link for link in found(records[1]) if link[2] < at
        ]
        for protocol in ("history", "whole"):
            one, other = (
                [reply.choice for reply in replies(each, protocol)[: at + 1]]
                for each in peck_hf.read_dialogues(records)
            )
            assert one == other or protocol == "whole"
            changes += one != other
    assert changes  # the whole-dialogue protocol does leak


def test_a_turn_gets_its_speakers_earlier_links_and_no_others():
    links = [Linked("I ski.", "self", 1, 1), Linked("C d.", "partner", 0, 1), Linked("E f.", "self", 3, 1)]
    [dialogue] = peck_hf.read_dialogues([RECORD | {"Persona": [], "linked": [link._asdict() for link in links]}])
    assert [reply.choice.persona for reply in replies(dialogue)] == [[], [], ["C d."], ["I ski."]]
    assert replies(dialogue, "whole")[1].choice.persona == ["I ski.", "E f."]


def test_a_row_for_one_reply_has_no_link_from_its_candidates(echoing):
    rows = [
        {"personality": ["I ski."], "history": ["hi"], "candidates": ["no", PERSONAS[0]]},
        {"personality": ["I ski."], "history": ["hi", PERSONAS[0], "ok"], "candidates": ["no", PERSONAS[1]]},
    ]
    results = echoing(*rows)
    assert list(map(found, results)) == [[], [(PERSONAS[0], "self", 1)]]
    [dialogue] = peck_hf.read_dialogues(results)
    assert replies(dialogue)[3].choice.persona == ["I ski.", PERSONAS[0]]


def test_every_form_of_call_gives_the_same_links():
    records = [RECORD | {"dialogue": ["hello", "how are you?"]}, RECORD]
    expected = peck_hf.augment(records, PERSONAS)
    table = Dataset.from_list(records)
    assert (
        table.map(lambda row: peck_hf.augment(row, PERSONAS), new_fingerprint="x", writer_batch_size=1).to_list()
        == expected
    )
    assert list(table.to_iterable_dataset().map(lambda rows: peck_hf.augment(rows, PERSONAS), batched=True)) == expected


def test_the_command_writes_a_data_set_and_prints_for_people(tmp_path, capsys):
    source, output = tmp_path / "chat.txt", tmp_path / "out.jsonl"
    source.write_text(f"1 your persona: I ski.\n2 __SILENCE__\t{SAID[1]}\t\tno|{SAID[1]}\n")
    (tmp_path / "personas.txt").write_text("\n".join(PERSONAS))
    arguments = ["augment", f"--input={source}", f"--personas={tmp_path}/personas.txt", "--no-guard"]
    assert main([*arguments, f"--output={output}"]) == 0
    [row] = load_dataset("json", data_files=str(output), split="train")
    assert row == json.loads(output.read_text()) and found(row) == [(PERSONAS[0], "self", 0)]
    assert peck_hf.read_dialogues(output)[0].turns == peck_hf.read_dialogues(source)[0].turns
    assert main(arguments) == 0
    assert capsys.readouterr().out.splitlines()[1].strip().startswith(f"+ {PERSONAS[0]}")


def test_validation_dialogues_stay_marked_and_other_peoples_fields_stay(tmp_path):
    record = {"dialogue": ["hi"], "Linked": "yes"}
    [result] = peck_hf.augment(write_lines(tmp_path / "valid.jsonl", [record]), PERSONAS, guard=False)
    assert result == record | {"split": "eval", "linked": []}
    assert peck_hf.read_dialogues([record | {"linked": ["ticket 12"]}])[0].linked == []


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"persona": ["I ski."]}, "no field is named 'dialogue'"),
        ({"dialogue": ["hi"], "linked": ["ticket 12"]}, "would be lost"),
        ({"dialogue": ["hi"] * 2001}, "the limit is 2000"),
        ({"dialogue": ["hi"], "linked": [{"persona": "I ski.", "speaker": "self"}]}, "a 'turn' from 0"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, record, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        peck_hf.augment(write_lines(tmp_path / "a.jsonl", [RECORD, record]), PERSONAS)
