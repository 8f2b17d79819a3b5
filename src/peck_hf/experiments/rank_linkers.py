"""The linkers of the Persona-Link paper's tables 1 and 2, each as the link that it proposes for every utterance."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from ..jobs.augmenter import Propose
from ..models.pipeline_link import PersonaLinkPipeline
from ..staging import write_text
from .link_baselines import reranker
from .link_training import LinkerRuns, as_scorer
from .tables import row_stem

BI_ENCODER, CROSS_ENCODER = "bi-encoder linking", "cross-encoder linking"
SMALL_PKB, LARGE_PKB = "Persona-Link, 1,000 personas", "Persona-Link, all personas"
READY = "ready linker"

_SMALL_PKB_SIZE = 1000
_UTTERANCES_PER_STEP = 2048

type Best = dict[str, dict[str, Any]]


@dataclass
class Proposals:
    """Finds each utterance's best persona once for each linker, and keeps it in the folder of `runs`.

    Attributes:
        ready: A linker that is not trained here.
        cross_encoder: What the reranker starts from.
    """

    utterances: list[str]
    pkb: list[str]
    runs: LinkerRuns
    ready: PersonaLinkPipeline
    cross_encoder: str

    def __call__(self, name: str) -> Propose:
        """Return what an `Augmenter` asks."""
        best = self._best(name)
        return lambda utterances: [[best[each]] if each in best else [] for each in utterances]

    def _path(self, name: str) -> Path:
        return row_stem(self.runs.folder, f"links {name}").with_suffix(".json")

    def _best(self, name: str) -> Best:
        if not self._path(name).exists():
            for each, best in self._found(name).items():
                write_text(self._path(each), json.dumps(best))
        return json.loads(self._path(name).read_text(encoding="utf-8"))

    def _found(self, name: str) -> dict[str, Best]:
        everything = range(len(self.pkb))
        if name == BI_ENCODER:
            return self._linked(self.runs.first_stage(), {name: everything})
        if name == CROSS_ENCODER:
            return {name: self._reranked(self._best(BI_ENCODER))}
        if name == READY:
            return self._linked(self.ready, {name: everything})
        few = random.Random(0).sample(everything, min(_SMALL_PKB_SIZE, len(self.pkb)))
        return self._linked(self.runs.with_commonsense(), {SMALL_PKB: few, LARGE_PKB: everything})

    def _linked(self, linker: PersonaLinkPipeline, columns: dict[str, Sequence[int]]) -> dict[str, Best]:
        """Read the utterances once, for several parts of the PKB."""
        score, threshold = as_scorer(linker), linker.model.config.match_threshold
        found: dict[str, Best] = {name: {} for name in columns}
        for some in tqdm(list(batched(self.utterances, _UTTERANCES_PER_STEP, strict=False)), "Linking"):
            scores = score(some, self.pkb)
            for name, own in columns.items():
                best, places = scores[:, list(own)].max(1)
                for utterance, value, place in zip(some, best.tolist(), places.tolist(), strict=True):
                    found[name][utterance] = {
                        "persona": self.pkb[own[place]],
                        "score": value,
                        "match": value >= threshold,
                    }
        return found

    def _reranked(self, first: Best) -> Best:
        """The bi-encoder says whether an utterance has a persona, and the cross-encoder which."""
        linker = self.runs.first_stage()
        score = reranker(self.runs.links, as_scorer(linker), self.cross_encoder, linker.device)
        matched = [utterance for utterance, link in first.items() if link["match"]]
        for some in tqdm(list(batched(matched, _UTTERANCES_PER_STEP, strict=False)), "Reranking"):
            for utterance, place in zip(some, score(some, self.pkb).argmax(1).tolist(), strict=True):
                first[utterance]["persona"] = self.pkb[place]
        return first
