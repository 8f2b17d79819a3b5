"""Matching, attributes, and the Persona-Link data set."""

import json

import pytest
import torch
from command_fixtures import run_card
from datasets import load_dataset
from huggingface_hub import DatasetCard
from link_fixtures import DIALOGUES, EVERY_PAIR, TopicJudge, build, tiny_comet, tiny_retriever, write_lines

from peck_hf import InputError, PersonaLinkModel, load_comet
from peck_hf.cli.main import main
from peck_hf.data.matching import Matching, read_corpus
from peck_hf.experiments.match_recall import match_recall
from peck_hf.jobs.loading import load_commonsense
from peck_hf.models.comet_tails import own_tails
from peck_hf.models.sentences import MARKERS


def rows(folder, config):
    return load_dataset(str(folder / "data"), config, split="train").to_list()


def test_links_reach_other_dialogues_and_every_config_loads(tmp_path, bases):
    statistics = build(tmp_path, bases)
    seed, expanded = rows(tmp_path, "seed"), rows(tmp_path, "commonsense")
    walking = {row["persona"]: row["in_dialogue"] for row in seed if row["utterance"] == "I walk dogs daily."}
    assert walking == {"I love dogs.": True, "I adopt dogs.": False}
    assert (statistics["links"], statistics["nli_calls"]) == (len(seed), 7 * 6) == (8, 42)
    assert [{name: row[name] for name in seed[0]} for row in expanded] == seed
    assert all(row["expanded_persona"].startswith(row["persona"]) for row in expanded)
    assert set(expanded[0]["utterance_attributes"]) == set(MARKERS)
    assert {row["persona"]: row["links"] for row in rows(tmp_path, "pkb")}["I love dogs."] == 2
    assert next(iter(load_dataset(str(tmp_path / "data"), "seed", split="train", streaming=True))) == seed[0]
    assert DatasetCard.load(tmp_path / "data/README.md").data.pretty_name == "Persona-Link"
    assert len(run_card(tmp_path / "data")["links"])


def test_a_rebuild_gives_its_new_rows_and_asks_only_what_is_new(tmp_path, bases, tiny_judge, monkeypatch):
    monkeypatch.setattr("peck_hf.data.verdicts._CHUNK", 12)
    with pytest.raises(KeyboardInterrupt):
        build(tmp_path, bases, TopicJudge(tiny_judge, fail_after=12))
    assert not (tmp_path / "data").exists()
    judge = TopicJudge(tiny_judge)
    assert build(tmp_path, bases, judge, limit=4)["utterances_matched"] == 4
    few = rows(tmp_path, "seed")
    build(tmp_path, bases, judge)
    assert len(judge.asked) == 42 - 12
    assert rows(tmp_path, "seed")[: len(few)] == few != rows(tmp_path, "seed")


def test_in_dialogue_matching_verifies_only_the_speakers_personas(tmp_path, bases):
    statistics = build(tmp_path, bases, matching=Matching(in_dialogue=True), configs=["seed"])
    assert (statistics["nli_calls"], statistics["links"], statistics["links_in_dialogue"]) == (14, 6, 6)


def test_only_training_personas_enter_the_pkb(tmp_path):
    (tmp_path / "all.json").write_text(json.dumps({"train": DIALOGUES[:1], "valid": DIALOGUES[1:2]}))
    held_out = write_lines(tmp_path / "test_both.jsonl", DIALOGUES[2:])
    corpus = read_corpus([tmp_path / "all.json", held_out])
    assert (corpus.pkb, len(corpus.utterances), corpus.left_out) == (["I bake bread.", "I love dogs."], 3, 2)
    with pytest.raises(InputError, match="1 are marked as validation or test"):
        read_corpus([held_out])


def test_recall_counts_the_entailments_that_retrieval_misses(tmp_path, bases, tiny_judge):
    corpus, judge = read_corpus([write_lines(tmp_path / "a.jsonl", DIALOGUES)]), TopicJudge(tiny_judge)

    def measured(matching, of=corpus, **options):
        return match_recall(
            of, matching, tiny_retriever(bases), lambda pairs: [v[0] for v in judge(pairs)], 300, **options
        )

    whole, own = measured(EVERY_PAIR), measured(Matching(in_dialogue=True))
    assert (whole["recall"]["value"], whole["times_fewer_calls"], whole["entailments_seen"]) == (1, 1, 8)
    assert (own["recall"]["value"], own["times_fewer_calls"]) == (6 / 8, 3)
    many = corpus._replace(utterances={f"dogs {at}": {"I love dogs."} for at in range(300)})
    sampled = measured(Matching(in_dialogue=True), many, sampled=1)
    assert sampled["pairs_judged"] < 1200 and sampled["recall"]["value"] == pytest.approx(0.5, abs=0.08)
    assert measured(Matching(candidates=2))["times_fewer_calls"] == 3


def test_attributes_are_the_greedy_tails_though_a_sentence_is_decoded_once():
    model, processor = load_comet("cpu")
    sentences = ["I am a nurse.", "I went camping with my two brothers last summer."]
    for sentence, found in zip(sentences, own_tails(model, processor, sentences, 1), strict=True):
        with torch.inference_mode():
            expected = processor.batch_decode(model.generate(**processor(sentence), num_beams=1, length_penalty=1.0))
        assert [f"{processor.openings[relation]} {tails[0]}." for relation, tails in found.items()] == expected


def test_a_published_comet_writes_attributes_too(bases):
    (found,) = load_commonsense(bases["gpt2"], "cpu", tails=2)(["I love dogs."])
    assert list(found) == list(MARKERS) and {len(tails) for tails in found.values()} == {2}
    assert " [oWant] " in load_commonsense(bases["gpt2"], "cpu").expand(["I love dogs."])[0]


def test_the_commands_build_and_measure(tmp_path, bases, capsys):
    for part in PersonaLinkModel.from_base(bases["bert"]):
        part.save_pretrained(tmp_path / "linker")
    tiny_comet(bases, tmp_path / "comet")
    shared = ["--input", write_lines(tmp_path / "a.jsonl", DIALOGUES), "--judge", bases["nli"], "--json"]
    shared += [f"--model={tmp_path}/linker", f"--cache={tmp_path}/cache", "--candidates=3", "--min-similarity=-1"]
    arguments = ["data", "link", *shared, f"--output={tmp_path}/data", f"--comet={tmp_path}/comet"]
    assert main([*arguments, "--min-entailment=1"]) == 2
    assert "none of the 7 utterances entails" in capsys.readouterr().err
    assert main([*arguments, "--min-entailment=0", "--limit=2"]) == 0
    assert json.loads(capsys.readouterr().out)["links"] == len(rows(tmp_path, "commonsense")) == 6
    assert main(["evaluate", "matching", *shared, "--min-entailment=0"]) == 0
    assert json.loads(capsys.readouterr().out)["recall"]["value"] == 0.5


def test_a_long_turn_is_matched_a_sentence_at_a_time(tmp_path, bases):
    dialogue = {"persona": ["I love dogs."], "utterances": ["I want to chat. " * 100 + "I walk dogs."]}
    assert build(tmp_path, bases, dialogues=[dialogue], configs=["seed"])["utterances"] == 2
    assert [row["utterance"] for row in rows(tmp_path, "seed")] == ["I walk dogs."]
