"""Dist-n, of Li et al. (2016)."""

import re
from collections.abc import Sequence
from typing import Any

from peck_hf.metrics import base
from peck_hf.models.errors import InputError


def n_grams(text: str, n: int) -> list[tuple[str, ...]]:
    """Return the runs of n lower-cased words, without punctuation, that lie within one sentence.

    >>> n_grams("I'm here, Ann. Go!", 2)
    [("i'm", 'here'), ('here', 'ann')]
    """
    sentences = re.split(r"[.!?][\"')\u201d]*\s|\n", text.lower().replace("\u2019", "'"))
    rows = [re.findall(r"\w+(?:'\w+)*", sentence) for sentence in sentences]
    return [tuple(words[at : at + n]) for words in rows for at in range(len(words) - n + 1)]


def distinct_share(texts: Sequence[str], n: int) -> float:
    """Return the distinct n-grams of some texts over all of them."""
    grams = [gram for text in texts for gram in n_grams(text, n)]
    return len(set(grams)) / max(len(grams), 1)


class DistN(base.TextMetric):
    """Distinct n-grams over all n-grams of the whole output."""

    card = "dist_n"
    columns = ("predictions",)

    def _compute(self, predictions: list[str], n: int | Sequence[int] = (1, 2), **others: Any) -> dict[str, float]:
        result = {}
        for size in n if isinstance(n, Sequence) else [n]:
            if not isinstance(size, int) or size < 1:
                raise InputError(f"n must be a positive whole number, not {size!r}")
            result[f"dist_{size}"] = distinct_share(predictions, size)
        return result
