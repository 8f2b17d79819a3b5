"""The measures of linking, the other linkers, and the paper's table 4."""

import json
import random

import pytest
import torch
from link_fixtures import build, tiny_t5, write_lines

from peck_hf import InputError, PersonaLinkModel
from peck_hf.baselines.augmenting import eda
from peck_hf.baselines.lexical import bm25_scores, tfidf_scores
from peck_hf.baselines.wordnet import read_synonyms
from peck_hf.cli.main import main
from peck_hf.data.links import Link
from peck_hf.experiments.link_baselines import kernel_ranker, reranker
from peck_hf.experiments.link_bias import Overlap
from peck_hf.experiments.link_quality import ranking_quality, read_tests
from peck_hf.models.embedder import Embedder

ROWS = [
    {"utterance": "i love my dogs", "personas": ["i love dogs."], "revised": ["i walk a puppy."], "part": "report"},
    {"utterance": "bread is warm", "personas": ["i bake bread."], "revised": ["i need flour."], "part": "report"},
    {"utterance": "i paint", "personas": ["i paint."], "revised": ["i need a brush."], "part": "tune"},
]
CPU = torch.device("cpu")


@pytest.fixture
def files(tmp_path):
    for name in ("personas", "revised"):
        (tmp_path / f"{name}.txt").write_text("\n".join(row[name][0] for row in ROWS))
    return write_lines(tmp_path / "links.jsonl", ROWS), str(tmp_path / "personas.txt"), str(tmp_path / "revised.txt")


@pytest.fixture
def wordnet(tmp_path):
    for part in ("noun", "verb", "adj", "adv"):
        (tmp_path / f"data.{part}").write_text("  1 a licence\n")
    (tmp_path / "data.noun").write_text(
        "00000001 05 n 03 Dog 0 hound(a) 0 domestic_dog 0 001 @ 00000002 n 0000 | barks"
    )
    return tmp_path


def test_any_right_persona_is_a_hit_and_a_tie_is_none():
    scores = torch.tensor([[0.9, 0.1, 0.5], [0.0, 0.0, 0.0], [0.2, 0.8, 0.5]])
    gold = torch.tensor([[1, 1, 0], [1, 0, 0], [0, 0, 1]]).bool()
    quality = ranking_quality(scores, gold)
    assert (quality["r_at_1"]["value"], quality["mrr"]) == pytest.approx((1 / 3, (1 + 1 / 3 + 1 / 2) / 3))


def test_a_test_keeps_its_part_and_needs_its_personas(files):
    assert read_tests(*files, "report", None)["revised"].gold.tolist() == [[1, 0, 0], [0, 1, 0]]
    with pytest.raises(InputError, match="holds none of the original personas"):
        read_tests(files[0], files[2], None, None, None)


@pytest.mark.parametrize("score", [tfidf_scores, bm25_scores])
def test_word_overlap_finds_shared_words_and_nothing_else(score):
    scores = score(["we bake", "the"], ["dogs bark", "i bake bread"])
    assert (scores > 0).tolist() == [[False, True], [False, False]]


def test_synonyms_count_for_meteor_and_not_for_jaccard(wordnet):
    synonyms = read_synonyms(wordnet)
    assert synonyms == {"dog": ["hound"], "hound": ["dog"]}
    with_them, without = (Overlap(known)([("my dog", "My hound.")]) for known in (synonyms, {}))
    assert with_them["jaccard"] == without["jaccard"] == 1 / 3
    assert with_them["meteor"] > 0.9 > without["meteor"]
    changed = {eda("my dog", synonyms, random.Random(seed)) for seed in range(40)}
    assert changed >= {"my hound", "dog my", "dog", "my dog hound"} and "my dog" not in changed


@pytest.mark.parametrize("longest_ngram", [0, 3])
def test_a_kernel_ranker_learns_that_shared_words_count(bases, longest_ngram):
    words = ["dogs", "bread", "cats", "wall", "phone", "leash", "brush", "flour"]
    links = [Link(f"a {word}", f"I love {word}") for word in words[:6]] * 12
    score = kernel_ranker(links, Embedder.from_pretrained(bases["bert"]), longest_ngram, CPU)
    assert score([f"a {word}" for word in words], [f"I love {word}" for word in words]).argmax(1).tolist() == [
        *range(8)
    ]


def test_the_cross_encoder_reorders_the_best_ten_only(bases):
    def first(utterances, personas):
        return -torch.arange(len(personas)).float().repeat(len(utterances), 1)

    score = reranker([Link("flour", "I bake."), Link("win", "I run.")], first, bases["bert"], CPU)
    order = score(["flour"], [f"I am {number}" for number in range(14)])[0].argsort(descending=True).tolist()
    assert sorted(order[:10]) == [*range(10)] != order[:10] and order[10:] == [10, 11, 12, 13]


def test_the_bundled_linker_is_measured(files, tmp_path, capsys):
    (tmp_path / "talk.txt").write_text("hello there!\ni love dogs")
    options = ["--input={}", "--personas={}", "--revised={}"]
    arguments = [option.format(file) for option, file in zip(options, files, strict=True)]
    denials = [{"persona": "I love dogs.", "utterance": "dogs are the best", "denial": "i can't stand dogs"}]
    arguments.append(f"--denials={write_lines(tmp_path / 'denials.jsonl', denials)}")
    arguments += [f"--small-talk={tmp_path}/talk.txt", f"--plot={tmp_path}/map.svg"]
    assert main(["evaluate", "links", *arguments, "--json"]) == 0
    assert "i love dogs." in (tmp_path / "map.svg").read_text()
    report = json.loads(capsys.readouterr().out)
    assert (report["original_r_at_1"]["value"], report["original_small_talk_matched"]) == (1, 0.5)
    assert (report["affirmations_matched"], report["denials_matched"], report["denials_matched_unguarded"]) == (1, 0, 1)


def test_the_table_has_every_row_and_keeps_finished_ones(bases, files, wordnet, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("peck_hf.data.store.HF_HOME", tmp_path)
    build(tmp_path, bases)
    tiny_t5(bases, tmp_path / "t5")
    for part in PersonaLinkModel.from_base(bases["bert"]):
        part.save_pretrained(tmp_path / "linker")
    encoders = ("small", "large", "cross-encoder", "paraphrase-encoder", "base_model")
    arguments = ["evaluate", "linkers", f"--input={files[0]}", f"--personas={files[1]}", f"--revised={files[2]}"]
    arguments += [f"--dataset={tmp_path}/data", f"--runs={tmp_path}/runs", f"--wordnet={wordnet}"]
    arguments += [f"--paraphraser={tmp_path}/t5", f"--model={tmp_path}/linker"]
    arguments += [f"--{name}={bases['bert']}" for name in encoders]
    assert main([*arguments, "--json"]) == 0
    table = json.loads(capsys.readouterr().out)
    assert len(table["rows"]) == 12
    assert [table["rows"]["BM25"][side]["r_at_1"]["value"] for side in ("original", "revised")] == [1, 0]
    assert table["group_sizes"]["paraphrase"] + table["group_sizes"]["other"] == 3
    assert main(arguments) == 0
    printed = capsys.readouterr()
    assert printed.out == (tmp_path / "runs/table.md").read_text() and "==" not in printed.err
    assert main([*arguments, "--soft_weight=2"]) == 2
    assert "name a new folder" in capsys.readouterr().err
