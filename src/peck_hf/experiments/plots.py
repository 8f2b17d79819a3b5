"""Figures: consistency against diversity, and a map of a linker's embeddings."""

import textwrap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from matplotlib import rc_context
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from ..models.pipeline_link import PersonaLinkPipeline
from ..staging import staged_file
from .intervals import evenly_spaced
from .link_quality import LinkTest

_COLOURED_PERSONAS = 8
_MAPPED_UTTERANCES = 2000


@contextmanager
def _axes(path: str | Path) -> Iterator[Any]:
    # Names and personas are text, even between dollar signs.
    with rc_context({"text.parse_math": False}), staged_file(path) as staged:
        figure = Figure((9, 5.5), dpi=150, layout="constrained")
        yield figure.add_subplot()
        figure.legend(loc="outside right upper", frameon=False, fontsize="small")
        figure.savefig(staged, format=Path(path).suffix[1:].lower())


def plot_tradeoff(rows: Mapping[str, Mapping[str, Any]], path: str | Path) -> None:
    """Draw each row's C.Score against its Dist-2, with their 95% intervals."""
    with _axes(path) as axes:
        for name, row in rows.items():
            if row["dist_2"] and row["c_score"]:
                x, y = row["dist_2"], row["c_score"]
                errors = ([[abs(each["value"] - each[end])] for end in ("low", "high")] for each in (y, x))
                axes.errorbar(x["value"], y["value"], *errors, fmt="o", capsize=2, label=f" {name}")
        axes.set(xlabel="diversity (Dist-2)", ylabel="consistency (C.Score)")


def plot_links(linker: PersonaLinkPipeline, test: LinkTest, path: str | Path) -> None:
    """Draw utterances by t-SNE. The most often revealed personas are stars, in the colour of their utterances."""
    rows = evenly_spaced(range(len(test.utterances)), _MAPPED_UTTERANCES)
    gold = test.gold[rows]
    shown = gold.sum(0).topk(min(_COLOURED_PERSONAS, len(test.personas))).indices.tolist()
    vectors = [
        linker.embed([test.utterances[row] for row in rows], "utterance"),
        linker.index(test.personas).vectors[shown].cpu(),
    ]
    perplexity = min(30, (len(rows) + len(shown) - 1) / 3)
    points = TSNE(metric="cosine", perplexity=perplexity, random_state=0).fit_transform(torch.cat(vectors).numpy())
    said, meant = points[: len(rows)], points[len(rows) :]
    with _axes(path) as axes:
        axes.scatter(*said.T, s=5, color="0.8")
        for number, (column, point) in enumerate(zip(shown, meant, strict=True)):
            axes.scatter(*said[gold[:, column].numpy()].T, s=14, color=f"C{number}")
            label = textwrap.fill(f" {test.personas[column]}", 36)
            axes.scatter(*point, s=220, marker="*", color=f"C{number}", edgecolor="black", label=label)
        axes.set(xticks=[], yticks=[])
