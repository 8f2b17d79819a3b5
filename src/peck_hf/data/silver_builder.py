"""`datasets` builders for the two configs of the silver profile data set."""

import hashlib
import json
import math
from collections.abc import Iterator
from itertools import chain
from typing import Any, ClassVar

import datasets
import numpy as np
import pyarrow as pa
from datasets.builder import Key

from ..models.sentences import RELATIONS
from .anchors import Anchor

FORMAT_VERSION = 1

_ROWS_PER_TABLE = 5000
_SENTENCES = datasets.List(datasets.Value("string"))
_BY_RELATION = dict.fromkeys(RELATIONS, _SENTENCES)
_BLOCKERS = datasets.List({"sentence": datasets.Value("string"), "blocks": _SENTENCES})
_SHARED_FEATURES = {
    "anchor": datasets.Value("string"),
    "kind": datasets.Value("string"),
    "positives": _BY_RELATION,
    "negatives": _BY_RELATION,
}


def profile_count(anchor: Anchor) -> int:
    """Return the number of ways to choose one sub-persona from each relation that has any."""
    return math.prod(len(tails) for tails in anchor.positives.values() if tails)


def _anchor_row(anchor: Anchor) -> dict[str, Any]:
    fields = ("kind", "positives", "negatives", "opposites", "blockers")
    return {"anchor": anchor.text, **{name: getattr(anchor, name) for name in fields}}


class SilverBuilder(datasets.ArrowBasedBuilder):
    """What both configs share. The cache key is a hash of the anchors, so new anchors never give old rows.

    Args:
        anchors: The anchors of each split.
    """

    VERSION = datasets.Version(f"{FORMAT_VERSION}.0.0")
    NAME: ClassVar[str]
    FEATURES: ClassVar[datasets.Features]

    def __init__(self, anchors: dict[str, list[Anchor]], **kwargs: Any) -> None:
        self.anchors = {split: rows for split, rows in anchors.items() if rows}
        rows = {split: [_anchor_row(anchor) for anchor in rows] for split, rows in self.anchors.items()}
        self.fingerprint = hashlib.sha256(json.dumps([FORMAT_VERSION, rows]).encode()).hexdigest()[:16]
        super().__init__(dataset_name="silver", config_name=self.NAME, hash=self.fingerprint, **kwargs)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(features=self.FEATURES)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(split, gen_kwargs={"split": split}) for split in self.anchors]

    def _generate_tables(self, split: str) -> Iterator[tuple[Key, pa.Table]]:
        pending: list[pa.Table] = []
        count = 0
        # One table an anchor would make thousands of tiny Parquet row groups.
        for table in chain(chain.from_iterable(map(self._tables, self.anchors[split])), [None]):
            if pending and (table is None or sum(map(len, pending)) >= _ROWS_PER_TABLE):
                yield Key(0, count), pa.concat_tables(pending).combine_chunks()
                pending, count = [], count + 1
            pending.append(table)

    def _tables(self, anchor: Anchor) -> Iterator[pa.Table]:
        raise NotImplementedError


class SilverAnchors(SilverBuilder):
    """One row an anchor, with all its positives and negatives."""

    NAME = "anchors"
    FEATURES = datasets.Features({**_SHARED_FEATURES, "opposites": _SENTENCES, "blockers": _BLOCKERS})
    _SCHEMA = FEATURES.arrow_schema

    def _tables(self, anchor: Anchor) -> Iterator[pa.Table]:
        yield pa.Table.from_pylist([_anchor_row(anchor)], schema=self._SCHEMA)


class SilverProfiles(SilverBuilder):
    """One row a profile: an anchor and one sub-persona a relation. The other tails are its positives."""

    NAME = "profiles"
    FEATURES = datasets.Features({"persona": _SENTENCES, **_SHARED_FEATURES})
    _SCHEMA = FEATURES.arrow_schema

    def _tables(self, anchor: Anchor) -> Iterator[pa.Table]:
        """Build the rows by indexing in Arrow, a bounded number at a time: an anchor can have millions."""
        options = [tails or [""] for tails in anchor.positives.values()]
        lists = pa.list_(pa.string())
        others = [pa.array([tails[:at] + tails[at + 1 :] for at in range(len(tails))], lists) for tails in options]
        sentences = pa.array([anchor.text, *chain.from_iterable(options)])
        starts = np.cumsum([1, *map(len, options)])
        used = [at for at, tails in enumerate(anchor.positives.values()) if tails]
        same = pa.Table.from_pylist([_anchor_row(anchor)], schema=SilverAnchors._SCHEMA)
        total = profile_count(anchor)
        for start in range(0, total, _ROWS_PER_TABLE):
            numbers = np.arange(start, min(start + _ROWS_PER_TABLE, total))
            choices = np.unravel_index(numbers, [len(tails) for tails in options])
            members = np.stack([np.zeros_like(numbers), *(starts[at] + choices[at] for at in used)], axis=1)
            offsets = np.arange(len(numbers) + 1, dtype=np.int32) * members.shape[1]
            columns = {name: same[name].take(np.zeros_like(numbers)) for name in ("anchor", "kind", "negatives")}
            columns["persona"] = pa.ListArray.from_arrays(offsets, sentences.take(members.ravel()))
            columns["positives"] = pa.StructArray.from_arrays(
                [rest.take(choice) for rest, choice in zip(others, choices, strict=True)], names=list(RELATIONS)
            )
            yield pa.Table.from_pydict(columns, schema=self._SCHEMA)
