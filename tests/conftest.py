"""Tiny real models, built from configs with tokenizers made on the spot, and a small ANION that we wrote."""

import csv
import json
import re
import string
from functools import cache
from pathlib import Path

import pytest
import torch
from command_fixtures import tiny_commands
from transformers import (
    BertConfig,
    BertForSequenceClassification,
    BertModel,
    BertTokenizer,
    GPT2Config,
    GPT2LMHeadModel,
    GPT2Tokenizer,
)

from peck_hf import Judge, PeckModel
from peck_hf.data.anion import KINDS
from peck_hf.jobs import loading
from peck_hf.jobs.silver import build_silver
from peck_hf.models.judge import Verdict
from peck_hf.models.sentences import RELATIONS

EVENTS = {
    "trn": {
        "original": [
            ("PersonX loves dogs", "", ["to adopt a puppy", "walk their dog", "to relax"], ["a leash"],
             ["kind", "caring"], ["happy", "none"]),
            ("PersonX calls PersonX's brother", "", ["to chat"], ["a phone"], ["social"], ["close"]),
            ("PersonX runs daily", "", ["to win", "to rest"], ["to train"], ["fit", "lazy"], ["tired"]),
            ("PersonX hugs PersonY", "", ["to smile"], [], ["warm"], []),
            ("PersonX eats ___", "", ["to drink"], [], ["hungry"], []),
            ("PersonX paints a wall", "", ["to leak"], [], ["handy"], []),
        ],
        "logical_neg": [
            ("PersonX does not run daily", "PersonX runs daily", ["to rest", "to watch tv"], [], ["idle"], ["fit"]),
            ("PersonX does not paint a wall", "PersonX paints a wall", ["to wait"], [], ["slow"], []),
        ],
        "commonsense_contradict": [
            ("PersonX hates dogs.", "PersonX loves dogs", ["to avoid dogs", "relax"], [], ["mean"], ["scared"]),
            ("PersonX calls PersonX's sister", "PersonX calls PersonX's brother", ["to gossip"], [], ["chatty"], []),
        ],
    },
    "dev": {
        "original": [
            ("PersonX paints the wall.", "", ["to clean up"], ["a brush"], ["creative"], ["proud"]),
            ("PersonX bakes bread", "", ["to eat"], ["flour"], ["patient"], ["warm"]),
        ]
    },
}  # fmt: skip
REACTIONS = {"PersonX hugs PersonY": ["Close to PersonX.", "none", "close to personx", "like killing themselves"]}

CORPUS = [
    "I love dogs. I hate cats. I run daily. I do not call my brother or sister. I paint the wall. I bake bread.",
    "I want to adopt a puppy, walk my dog, relax, chat, win, rest, watch tv, wait, avoid dogs, gossip, clean up, eat.",
    "I need a leash, a phone, a brush, flour, to train. I am kind caring social fit lazy idle slow mean chatty.",
    "I feel happy close tired scared proud warm creative patient. abcdefghijklmnopqrstuvwxyz 0123456789 [ ] ' ? !",
    "Others: My Effect GEN xWant",
] * 3

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def write_anion(folder, events=EVENTS):
    for split, kinds in events.items():
        for kind in KINDS:
            (folder / kind).mkdir(parents=True, exist_ok=True)
            with (folder / kind / f"{kind}_{split}.csv").open("w", newline="") as file:
                writer = csv.writer(file)
                writer.writerow(["event", "original", *RELATIONS, "oReact"])
                writer.writerows(
                    [event, original, *map(json.dumps, [*tails, REACTIONS.get(event, [])])]
                    for event, original, *tails in kinds.get(kind, [])
                )
    return folder


class ListedJudge(Judge):
    """A judge whose contradictions are known, for testing what is done with verdicts."""

    def __init__(self, judge, contradicts, entails=lambda *pair: False):
        super().__init__(judge.model, judge.tokenizer)
        self.contradicts, self.entails = contradicts, entails
        self.asked = []

    def __call__(self, pairs):
        self.asked += pairs
        labels = [2 if self.contradicts(*pair) else 0 if self.entails(*pair) else 1 for pair in pairs]
        return [Verdict(*(float(at == label) for at in range(3))) for label in labels]


@pytest.fixture(scope="session")
def bases(tmp_path_factory):
    """Folders of a tiny BERT, GPT-2 and NLI model."""
    folder = tmp_path_factory.mktemp("bases")
    torch.manual_seed(0)
    # A trained WordPiece vocabulary differs from run to run, and so would what a tiny model learns.
    characters = string.ascii_lowercase + string.digits + string.punctuation
    tokens = {*re.findall(r"[a-z]+", " ".join(CORPUS).lower()), *characters, *(f"##{each}" for each in characters)}
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(tokens)]
    words = BertTokenizer({token: at for at, token in enumerate(tokens)}, model_max_length=128)
    pieces = GPT2Tokenizer().train_new_from_iterator(CORPUS, 500)
    size = {"vocab_size": len(words), "hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2}
    size |= {"intermediate_size": 48, "max_position_embeddings": 128, "initializer_range": 0.2}
    labels = {0: "NEUTRAL", 1: "CONTRADICTION", 2: "ENTAILMENT"}
    ends = {"bos_token_id": pieces.eos_token_id, "eos_token_id": pieces.eos_token_id}
    decoder = GPT2Config(vocab_size=len(pieces), n_embd=32, n_layer=2, n_head=2, initializer_range=0.2, **ends)
    for name, model, tokenizer in [
        ("bert", BertModel(BertConfig(**size)), words),
        ("gpt2", GPT2LMHeadModel(decoder), pieces),
        ("nli", BertForSequenceClassification(BertConfig(**size, id2label=labels)), words),
    ]:
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return {name: str(folder / name) for name in ("bert", "gpt2", "nli")}


@pytest.fixture
def tiny_judge(bases):
    return Judge.from_pretrained(bases["nli"])


@pytest.fixture
def make_expander(bases):
    def make(prompted=True, warm=False):
        torch.manual_seed(0)
        return PeckModel.from_bases(bases["bert"], bases["gpt2"], prompted, warm)

    return make


@pytest.fixture(scope="session")
def anion(tmp_path_factory):
    return write_anion(tmp_path_factory.mktemp("anion"))


def silver_contradictions(premise, hypothesis):
    pair = {premise, hypothesis}
    return pair in (
        {"I run daily.", "I am lazy."},
        {"I love dogs.", "I hate dogs."},
        {"I call my sister.", "I call my brother."},  # as judges trained on Dialogue NLI tend to say
    )


@pytest.fixture(scope="session")
def silver(tmp_path_factory, anion, bases):
    folder = tmp_path_factory.mktemp("silver")
    judge = ListedJudge(Judge.from_pretrained(bases["nli"]), silver_contradictions)
    build_silver(anion, folder / "data", judge, cache=folder / "cache")
    return str(folder / "data")


@pytest.fixture(scope="session")
def commands(bases, silver, tmp_path_factory):
    return tiny_commands(bases, silver, tmp_path_factory.mktemp("commands"))


@pytest.fixture(scope="session", autouse=True)
def bundled_models_load_once():
    """Reading and merging them again would take longer than the tests that use them."""

    def once(load):
        kept = cache(load)
        return lambda name, *options: (kept if Path(name).parent == loading.bundled("") else load)(name, *options)

    with pytest.MonkeyPatch.context() as patch:
        for kind in ("expander", "generator", "judge", "linker", "ranker"):
            patch.setattr(loading, f"stored_{kind}", once(getattr(loading, f"stored_{kind}")))
        yield


@pytest.fixture(autouse=True)
def own_datasets_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "datasets-cache")
