"""The `datasets` builder for each config of the Persona-Link data set."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

import datasets

from ..models.sentences import MARKERS

FORMAT_VERSION = 1

_TEXT = datasets.Value("string")
_ATTRIBUTES = dict.fromkeys(MARKERS, datasets.List(_TEXT))
_LINK = {
    "utterance": _TEXT,
    "persona": _TEXT,
    "entailment": datasets.Value("float64"),
    "in_dialogue": datasets.Value("bool"),
}
FEATURES = {
    "seed": _LINK,
    "commonsense": {
        **_LINK,
        "utterance_attributes": _ATTRIBUTES,
        "persona_attributes": _ATTRIBUTES,
        "expanded_utterance": _TEXT,
        "expanded_persona": _TEXT,
        "comet": _TEXT,
    },
    "pkb": {"persona": _TEXT, "links": datasets.Value("int64")},
}


class LinkBuilder(datasets.GeneratorBasedBuilder):
    """One config, whose only split is `train`. The cache key is a hash of the rows, so new ones never give old ones."""

    VERSION = datasets.Version(f"{FORMAT_VERSION}.0.0")

    def __init__(self, name: str, rows: list[dict[str, Any]], **kwargs: Any) -> None:
        self.rows = rows
        self.fingerprint = hashlib.sha256(json.dumps([FORMAT_VERSION, rows]).encode()).hexdigest()[:16]
        super().__init__(dataset_name="links", config_name=name, hash=self.fingerprint, **kwargs)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(features=datasets.Features(FEATURES[self.config.name]))

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator("train")]

    def _generate_examples(self) -> Iterator[tuple[int, dict[str, Any]]]:
        yield from enumerate(self.rows)
