"""`peck link` and `peck_hf.link`, on the bundled linker."""

import json

import pandas as pd
import pytest
import torch
from datasets import Dataset

import peck_hf
from peck_hf import InputError, PersonaIndex
from peck_hf.cli.main import main
from peck_hf.data.personas import read_personas
from peck_hf.data.utterances import read_utterances
from peck_hf.jobs.kept import kept_linker

PERSONAS = ["I am a nurse.", "I have two dogs.", "I do not eat meat.", "I play the violin."]
SAID = ["long night at the hospital with my patients", "hello there, how is it going?", "my two pups need a walk"]


def firsts(results):
    return [(each["links"][0]["persona"], each["links"][0]["match"]) for each in results]


@pytest.fixture
def personas(tmp_path):
    path = tmp_path / "personas.txt"
    path.write_text("\n".join(PERSONAS))
    return str(path)


def test_facts_match_without_shared_words_and_small_talk_does_not():
    results = peck_hf.link(SAID, PERSONAS)
    assert firsts(results)[::2] == [(PERSONAS[0], True), (PERSONAS[1], True)]
    assert not any(link["match"] for link in results[1]["links"] + results[0]["links"][1:])
    for result in results:
        scores = [link["score"] for link in result["links"]]
        assert len(scores) == 3 and scores == sorted(scores, reverse=True)


def test_a_question_a_fact_that_is_not_listed_and_a_line_without_words_match_nothing():
    results = peck_hf.link(["Are you a nurse?", "I was born in Peru.", "...", "\N{DOG}"], PERSONAS)
    assert [match for _, match in firsts(results)] == [False] * 4


def test_a_denial_is_no_match_even_in_a_long_message():
    said = ["I do not play the violin", "Thanks so much for asking. " * 20 + "I am not a nurse."]
    for guard in (True, False):
        assert firsts(peck_hf.link(said, PERSONAS, guard=guard)) == [(PERSONAS[3], not guard), (PERSONAS[0], not guard)]


def test_a_fact_at_the_end_of_a_long_message_is_found():
    message = "Thanks so much for asking, that is kind of you. " * 200 + "I play the violin in an orchestra."
    assert firsts([peck_hf.link(message, PERSONAS)]) == [(PERSONAS[3], True)]
    assert len(peck_hf.link("!?" * 2000, PERSONAS)["links"]) == 3


def test_every_form_of_call_gives_the_same_links(personas):
    expected = [each["links"] for each in peck_hf.link(SAID, PERSONAS)]
    table = Dataset.from_dict({"Text": SAID, "id": [1, 2, 3]})
    for options in ({}, {"batched": True}):
        mapped = table.map(lambda row: peck_hf.link(row, personas), new_fingerprint="x", **options)
        assert list(mapped["links"]) == expected
    assert [each["links"] for each in peck_hf.link(table["Text"], pd.Series(PERSONAS))] == expected
    assert peck_hf.link(table.to_pandas(), PERSONAS)[2] == {"utterance": SAID[2], "id": 3, "links": expected[2]}
    assert peck_hf.link([], PERSONAS) == []
    assert len(peck_hf.link(SAID[0], PERSONAS * 2, top_k=99)["links"]) == 4


def test_personas_are_embedded_once_and_again_when_they_change(monkeypatch, tmp_path):
    linker, sides = kept_linker(None, None, False), []
    embed = linker.embed
    monkeypatch.setattr(linker, "embed", lambda texts, side: sides.append(side) or embed(texts, side))
    own = ["I keep bees.", "I am tall."]
    for _ in range(2):
        peck_hf.link("hi", own)
    assert sides.count("persona") == 1
    own[1] = "I am a pilot."
    assert firsts([peck_hf.link("I fly planes for work", own)]) == [("I am a pilot.", True)]
    file = tmp_path / "personas.txt"
    for text in ("I am short.", "I sail every week."):
        file.write_text(text)
        assert peck_hf.link("hi", file)["links"][0]["persona"] == text


def test_saved_personas_give_the_same_links_even_if_another_model_embedded_them(personas, tmp_path, capsys):
    saved, foreign = tmp_path / "saved.safetensors", tmp_path / "foreign.safetensors"
    assert main(["link", "--personas", personas, "--save-personas", str(saved)]) == 0
    PersonaIndex(PERSONAS, torch.eye(4, 384)).save(foreign)
    assert PersonaIndex.load(saved).personas == PERSONAS
    for file in (saved, foreign):
        assert main(["link", *SAID, "--personas", str(file), "--json"]) == 0
        assert list(map(json.loads, capsys.readouterr().out.splitlines())) == peck_hf.link(SAID, PERSONAS)


def test_the_command_carries_fields_through_and_prints_for_people(personas, tmp_path, capsys):
    (tmp_path / "in.csv").write_text(f"\ufeffMy chat\n\nID;Utterance\n7;{SAID[0]}\n;\n")
    arguments = ["link", "--input", str(tmp_path / "in.csv"), "--personas", personas, "--top-k", "1"]
    assert main([*arguments, "--output", str(tmp_path / "out.jsonl")]) == 0
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {"ID": "7"} | peck_hf.link(SAID[0], PERSONAS, 1)
    assert main(arguments) == 0
    assert capsys.readouterr().out.splitlines()[1].split(maxsplit=2)[1:] == ["match", PERSONAS[0]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Personas:\n\n- I ski.\r\n- I cook.\n- I ski.\n"),
        ("a.txt", "I ski. I cook."),
        ("a.json", '["I ski.", "I cook."]'),
        ("a.jsonl", '{"Personality": ["I ski."]}\n{"persona": "I ski. I cook."}'),
        ("a.csv", "id,Persona\n1,I ski.\n2,I cook.\n"),
        ("a.txt", "1 your persona: I ski.\n2 partner's persona: I cook.\n3 hi\thello\n"),
        ("a.jsonl", '{"messages": [{"role": "system", "content": "Be brief. I ski. I cook."}]}'),
    ],
)
def test_personas_come_from_any_kind_of_file(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_personas(tmp_path / name) == ["I ski.", "I cook."]


def test_a_line_is_one_persona_and_there_may_be_more_than_a_profile_holds(tmp_path):
    lines = [f"I live at number {number}. It is blue." for number in range(2000)]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    assert read_personas(tmp_path / "a.txt") == lines


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "\ufeffhi, text me\n\nbye\n"),
        ("a.txt", "Utterances\nhi, text me\nbye"),
        ("a.json", '["hi, text me", "bye"]'),
        ("a.jsonl", '{"Text": "hi, text me"}\n\n{"utterance": "bye"}'),
        ("a.tsv", "UTTERANCE\nhi, text me\nbye"),
        ("a.csv", 'utterance\n"hi, text me"\nbye'),
    ],
)
def test_utterances_come_from_any_kind_of_file(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_utterances(tmp_path / name) == [{"utterance": "hi, text me"}, {"utterance": "bye"}]


@pytest.mark.parametrize(
    ("utterances", "given", "options", "message"),
    [
        (["hi", " "], PERSONAS, {}, "utterance 2: the utterance is empty"),
        ({"words": "hi"}, PERSONAS, {}, "no field is named 'utterance'"),
        ("я люблю собак", PERSONAS, {}, "only English"),
        ("a" * 20_001, PERSONAS, {}, "the limit is 20000"),
        ("hi", [], {}, "list of personas is empty"),
        ("hi", ["I ski.", 3], {}, "sentence 2"),
        ("hi", "missing.txt", {}, "cannot read missing.txt"),
        ("hi", PERSONAS, {"top_k": 0}, "top_k"),
        ("hi", PERSONAS, {"model": peck_hf.metric_path("c_score")}, "is not a"),
    ],
)
def test_a_mistake_is_named(utterances, given, options, message):
    with pytest.raises(InputError, match=message):
        peck_hf.link(utterances, given, **options)


def test_no_file_of_the_user_is_replaced_by_mistake(personas, capsys):
    assert main(["link", "hi", "--personas", personas, "--output", personas]) == 2
    assert main(["link", "hi", "--personas", personas, "--save-personas", personas]) == 2
    assert capsys.readouterr().err.count("peck: error") == 2
    assert read_personas(personas) == PERSONAS


def test_lines_that_only_look_like_a_table_or_json_stay_lines(tmp_path):
    lines = ["[laughs] I am a nurse", "call, text, whatever works", "hi, how are you?", "\\_(\u30c4)_/"]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    assert [record["utterance"] for record in read_utterances(tmp_path / "a.txt")] == lines
    lines = ["Loves hiking", "has two dogs.", "Values: looks, personality, humor", "Likes tea, coffee"]
    (tmp_path / "a.txt").write_text("\n".join(["# Mara", *lines, "More:", "I ski. I cook. I sing."]))
    assert read_personas(tmp_path / "a.txt") == [*lines, "I ski.", "I cook.", "I sing."]


@pytest.mark.parametrize("text", ['{"messages": null}', "1 hi how are you\tfine thanks"])
def test_dialogues_without_personas_give_none(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match="personas is empty"):
        read_personas(tmp_path / "a.txt")
