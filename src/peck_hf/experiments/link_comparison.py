"""The Persona-Link paper's table 4: train each linker on one data set, and rank the same personas with each."""

import json
import random
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig

from ..baselines.augmenting import eda, paraphrases
from ..baselines.lexical import bm25_scores, tfidf_scores
from ..baselines.wordnet import read_synonyms
from ..data.parquet import read_config
from ..data.store import fingerprint
from ..jobs.loading import load_linker
from ..models.devices import choose_device
from ..models.embedder import DEFAULT_EMBEDDER, Embedder
from ..models.errors import loading
from ..staging import staged_file, write_text
from .expansion_quality import RELEVANCE_ENCODER
from .link_baselines import Scorer, kernel_ranker, reranker
from .link_bias import PARAPHRASE_ENCODER, Overlap, bias, groups
from .link_quality import LinkTest, ranking_quality
from .link_training import LinkerRuns, as_scorer
from .tables import claim, markdown, row_stem, with_interval, write_table


@dataclass(frozen=True)
class Helpers:
    """The pretrained models that the rows start from or are measured with, by folder or Hub id."""

    small: str = DEFAULT_EMBEDDER
    large: str = RELEVANCE_ENCODER
    cross_encoder: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    paraphraser: str = "google/flan-t5-base"
    paraphrase_encoder: str = PARAPHRASE_ENCODER


@dataclass
class LinkComparison:
    """What the rows share.

    Attributes:
        folder: Where each row's model and scores go.
        model: The linker of the last row, which is not trained here. By default, the bundled one.
        training: More options for each `peck train linker`.
    """

    tests: dict[str, LinkTest]
    dataset: str
    wordnet: str
    folder: Path
    model: str | None
    training: list[str]
    device: str | None
    helpers: Helpers

    def run(self) -> dict[str, Any]:
        """Return the table and its bias analysis, and write them to the folder. Finished rows are kept."""
        # The data is read as later rows will read it, so that a wrong path or option does not wait for them.
        overlap, expanded = Overlap(self._synonyms), read_config(self.dataset, "commonsense", "train")
        self._runs.config("bi-encoder")
        for name in asdict(self.helpers).values():
            with loading(name):
                AutoConfig.from_pretrained(name, trust_remote_code=False)
        given = load_linker(self.model, self.device, exact=True)
        settings = {"training": self.training, **asdict(self.helpers)}
        tested = [(test.utterances, test.personas) for test in self.tests.values()]
        claim(self.folder, settings, (self._runs.links, expanded, tested))

        test = self.tests["original"]
        trained_on = [str(link.persona) for link in self._runs.links]
        masks = groups(test, trained_on, self._embedder(self.helpers.paraphrase_encoder))
        rows = {}
        last = self.model or "bundled"
        for name, make in (self._systems() | {last: lambda: as_scorer(given)}).items():
            scores = self._scores(fingerprint(given.model) if name == last else name, make)
            rows[name] = {side: ranking_quality(scores[side], each.gold) for side, each in self.tests.items()}
            rows[name]["bias"] = bias(scores["original"], test, masks, overlap)
        pairs = {
            "the test's own links": [(test.utterances[u], test.personas[p]) for u, p in test.gold.nonzero().tolist()],
            **{
                f"the data set's {name} links": [
                    (row["utterance"], row["persona"]) for row in expanded if row["in_dialogue"] == inside
                ]
                for name, inside in (("in-dialogue", True), ("out-dialogue", False))
            },
        }
        table = {
            "utterances": len(test.utterances),
            "training_links": len(self._runs.links),
            "group_sizes": {name: int(mask.sum()) for name, mask in masks.items()},
            "rows": rows,
            "overlap": {name: overlap(own) for name, own in pairs.items()},
        }
        write_table(self.folder, table, as_markdown(table))
        return table

    def _systems(self) -> dict[str, Callable[[], Scorer]]:
        device, helpers, rng = choose_device(self.device), self.helpers, random.Random(0)
        return {
            "TF-IDF cosine": lambda: tfidf_scores,
            "BM25": lambda: bm25_scores,
            "untrained small encoder": lambda: self._untrained(helpers.small),
            "untrained large encoder": lambda: self._untrained(helpers.large),
            "K-NRM": lambda: kernel_ranker(self._runs.links, self._embedder(helpers.small), 0, device),
            "Conv-KNRM": lambda: kernel_ranker(self._runs.links, self._embedder(helpers.small), 3, device),
            "bi-encoder": self._first_stage,
            "cross-encoder": lambda: reranker(self._runs.links, self._first_stage(), helpers.cross_encoder, device),
            "EDA": lambda: self._augmented("eda", lambda texts: [eda(text, self._synonyms, rng) for text in texts]),
            "paraphrase": lambda: self._augmented(
                "paraphrase", lambda texts: paraphrases(texts, helpers.paraphraser, device)
            ),
            "commonsense": lambda: as_scorer(self._runs.with_commonsense()),
        }

    def _scores(self, name: str, make: Callable[[], Scorer]) -> dict[str, torch.Tensor]:
        path = row_stem(self.folder, f"scores {name}").with_suffix(".safetensors")
        if not path.exists():
            print(f"== {name}", file=sys.stderr)
            score = make()
            with staged_file(path) as staged:
                save_file({side: score(test.utterances, test.personas) for side, test in self.tests.items()}, staged)
        return load_file(path)

    @cached_property
    def _runs(self) -> LinkerRuns:
        return LinkerRuns(self.dataset, self.folder, self.training, self.device)

    @cached_property
    def _synonyms(self) -> dict[str, list[str]]:
        return read_synonyms(self.wordnet)

    def _embedder(self, name: str) -> Embedder:
        with loading(name):
            embedder = Embedder.from_pretrained(name)
        embedder.model.to(choose_device(self.device))
        return embedder

    def _untrained(self, name: str) -> Scorer:
        embed = self._embedder(name)
        return lambda utterances, personas: embed(utterances) @ embed(personas).T

    def _first_stage(self) -> Scorer:
        return as_scorer(self._runs.first_stage())

    def _augmented(self, name: str, change: Callable[[list[str]], list[str]]) -> Scorer:
        """Train a second stage on changed sentences. It is tested on the sentences as they are."""
        file = self.folder / f"{name}.jsonl"
        if not file.exists():
            texts = sorted({str(text) for link in self._runs.links for text in link[:2]})
            new = dict(zip(texts, change(texts), strict=True))
            rows = [
                {"utterance": said, "persona": meant, "expanded_utterance": new[said], "expanded_persona": new[meant]}
                for said, meant in ((link.utterance, str(link.persona)) for link in self._runs.links)
            ]
            write_text(file, "".join(json.dumps(row) + "\n" for row in rows))
        return as_scorer(self._runs.second_stage(name, f"--links={file}"))


def as_markdown(table: dict[str, Any]) -> str:
    """Return the ranking table, and the bias analysis on the original personas."""
    rows, sizes = table["rows"], table["group_sizes"]
    sides = [side for side in next(iter(rows.values())) if side != "bias"]

    def shown(*values: float | None) -> list[str]:
        return ["-" if value is None else f"{value:.3f}" for value in values]

    ranking = [["linker", *(f"{side} {measure}" for side in sides for measure in ("R@1", "R@10", "MRR"))]]
    analysis = [["links of", "Jaccard", "METEOR", *(f"{name} ({size}): R@1, R@10" for name, size in sizes.items())]]
    for name, row in rows.items():
        cells = [[with_interval(row[side]["r_at_1"]), *shown(row[side]["r_at_10"], row[side]["mrr"])] for side in sides]
        ranking.append([name, *(cell for own in cells for cell in own)])
    for name, own in (table["overlap"] | {name: row["bias"] for name, row in rows.items()}).items():
        recalls = [", ".join(shown(*(own.get(group) or [None]))) for group in sizes]
        analysis.append([name, *shown(own["jaccard"], own["meteor"]), *recalls])
    method = {name: table[name] for name in ("utterances", "training_links")}
    return f"{markdown(ranking)}\n\n{markdown(analysis)}\n\n    {json.dumps(method)}"
