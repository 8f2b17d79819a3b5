import random
from importlib.resources import files
from pathlib import Path

import pytest
import torch

from peck_hf import InputError
from peck_hf.data.dnli import LabelledPair, read_dnli
from peck_hf.data.facts import Topic, read_topics
from peck_hf.data.perspective import as_someone_else, in_the_past
from peck_hf.models.sentences import key_words
from peck_hf.training.judge_pairs import Sources, dnli_pairs, moved_pairs, topic_pairs
from peck_hf.training.losses import any_label_loss


@pytest.mark.parametrize(
    ("sentence", "moved"),
    [
        ("i don't have a car .", "My uncle does not have a car."),
        ("I can swim.", "My uncle can swim."),
        ("I still teach myself French.", "My uncle still teaches himself french."),
        ("My car is red and I love it.", "My uncle's car is red and he loves it."),
        ("I grew up here.", "My uncle grew up here."),
    ],
)
def test_a_sentence_moves_to_someone_else(sentence, moved):
    assert as_someone_else(sentence, "my uncle", "he") == moved


def test_only_a_plain_present_fact_moves_into_the_past():
    assert in_the_past("I work at a bank.") == "I used to work at a bank."
    for sentence in ["I worked at a bank.", "I have visited Peru.", "I do not ski.", "My car is red.", "I can ski."]:
        assert in_the_past(sentence) is None


def test_a_moved_pair_contradicts_only_if_both_sides_share_person_and_time():
    pairs = [LabelledPair("I ski.", "I have no sister.", "contradiction"), LabelledPair("I ski.", "I run.", "neutral")]
    assert moved_pairs(pairs, 10, random.Random(0)) == []
    moved = moved_pairs([LabelledPair("I love tea.", "I hate tea.", "contradiction")], 200, random.Random(0))
    assert {pair.label for pair in moved} == {"contradiction", "neutral"}
    for first, second, label in moved:
        assert (label == "contradiction") == (first.split()[:-2] == second.split()[:-2])


def test_entailments_are_never_turned_round():
    topic = Topic("pets", ["fact 1", "fact 2"], ["against"], ["fits"], ["follows"])
    pairs = topic_pairs([topic], 20, random.Random(0)) + dnli_pairs(
        [LabelledPair("fact 3", "follows", "entailment")], 2
    )
    assert {pair[:2] for pair in pairs if pair.label == "entailment"} == {(f"fact {n}", "follows") for n in (1, 2, 3)}
    assert {pair.label for pair in pairs if pair.premise == "against"} == {"contradiction"}


def test_held_out_sentences_are_not_trained_on():
    dnli = [LabelledPair(f"I own {n + 1}.", f"I own {n}.", "contradiction") for n in range(40)]
    profiles = [[f"I like {n}.", f"I like {n + 1}."] for n in range(40)]
    kept, held_out = Sources(dnli, profiles, [], []).split(0.25, random.Random(0))
    assert len(held_out.dnli) == 10
    assert not {pair.hypothesis for pair in held_out.dnli} & {text for pair in kept.dnli for text in pair[:2]}
    assert not set(held_out.profiles[0]) & {sentence for profile in kept.profiles for sentence in profile}


def test_the_loss_adds_up_the_allowed_labels():
    logits, allowed = torch.tensor([[0.2, 0.3, 0.5]] * 2).log(), torch.tensor([[0, 1, 0], [1, 0, 1]])
    assert any_label_loss(logits, allowed).neg().exp().tolist() == pytest.approx([0.3, 0.7])


def test_the_bundled_facts_hold_no_pair_that_judges_are_measured_on():
    measured = read_dnli(Path(__file__).parents[1] / "examples/labelled_pairs.jsonl")
    trained = topic_pairs(read_topics(files("peck_hf.facts")), 3, random.Random(0))
    keys = [{frozenset(map(key_words, pair[:2])) for pair in pairs} for pairs in (measured, trained)]
    assert min(map(len, keys)) > 300
    assert not keys[0] & keys[1]


def test_a_malformed_facts_file_is_named(tmp_path):
    (tmp_path / "pets.jsonl").write_text('\n{"facts": "I ski."}')
    with pytest.raises(InputError, match=r"pets\.jsonl: line 2"):
        read_topics(tmp_path)
