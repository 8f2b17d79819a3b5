"""How well a linker ranks the personas of labelled utterances, and whether it knows small talk."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import torch

from ..data.fields import cell_named, fields_named
from ..data.links import listed_personas
from ..data.personas import read_personas
from ..data.utterances import read_utterances
from ..models.errors import InputError
from ..models.judge import Pair
from ..models.pipeline_link import PersonaLinkPipeline
from ..models.profile import as_utterance
from .intervals import evenly_spaced, ratio_with_interval


class LinkTest(NamedTuple):
    """Utterances, the personas to rank, and a mask of shape (utterances, personas) with the right ones."""

    utterances: list[str]
    personas: list[str]
    gold: torch.Tensor


def read_tests(
    path: str | Path, personas: str | Path, revised: str | Path | None, part: str | None, limit: int | None
) -> dict[str, LinkTest]:
    """Return a test on the original personas and, given a file of them, one on the revised.

    Args:
        part: Keep only the rows with this `part`.
        limit: Keep only so many, evenly spaced.
    """
    rows = [row for row in read_utterances(path) if part is None or row.get("part") == part]
    if not rows:
        raise InputError(f"no row of {path} has the part {part!r}")
    rows = evenly_spaced(rows, limit)
    tests = {}
    for name, fields, file in (("original", ("personas", "persona"), personas), ("revised", ("revised",), revised)):
        if file:
            columns = {persona: column for column, persona in enumerate(read_personas(file))}
            gold = torch.zeros(len(rows), len(columns), dtype=torch.bool)
            for own, row in zip(gold, rows, strict=True):
                own[[columns[each] for each in listed_personas(row, *fields) if each in columns]] = True
                if not own.any():
                    raise InputError(f"{file} holds none of the {name} personas of {row['utterance']!r}")
            tests[name] = LinkTest([row["utterance"] for row in rows], list(columns), gold)
    return tests


def ranks(scores: torch.Tensor, gold: torch.Tensor) -> torch.Tensor:
    """Return the place of each utterance's best right persona, from 1. A tie counts against it."""
    best = scores.masked_fill(~gold, -torch.inf).amax(1, keepdim=True)
    return 1 + (~(scores < best) & ~gold).sum(1)


def ranking_quality(scores: torch.Tensor, gold: torch.Tensor) -> dict[str, Any]:
    """Return R@1 with its 95% interval, R@10 and MRR."""
    places = ranks(scores, gold).double()
    return {
        "r_at_1": ratio_with_interval([(place == 1, 1) for place in places.tolist()]),
        "r_at_10": (places <= 10).double().mean().item(),
        "mrr": (1 / places).mean().item(),
    }


def link_quality(
    linker: PersonaLinkPipeline, tests: dict[str, LinkTest], small_talk: Sequence[str] = ()
) -> dict[str, Any]:
    """Return each test's ranking measures, and the share of right first links, and of small talk, that is a match."""
    threshold = linker.model.config.match_threshold
    report = {"utterances": len(tests["original"].utterances), "match_threshold": threshold}
    for name, test in tests.items():
        index = linker.index(test.personas)
        scores = linker.scores(test.utterances, index).cpu()
        measures = ranking_quality(scores, test.gold)
        best, places = scores.max(1)
        right = (ranks(scores, test.gold) == 1).nonzero()[:, 0].tolist()
        pairs = [(test.utterances[at], test.personas[places[at]]) for at in right]
        measures |= _matched("right_links_kept", linker, pairs, best[right])
        if small_talk:
            matches = [result["links"][0]["match"] for result in linker(list(small_talk), personas=index, top_k=1)]
            measures["small_talk_matched"] = sum(matches) / len(matches)
        report |= {f"{name}_{measure}": value for measure, value in measures.items()}
    return report


def read_denials(path: str | Path, part: str | None) -> list[tuple[str, str, str]]:
    """Read records with a `persona`, an `utterance` that reveals it, and a `denial` that contradicts it."""

    def convert(row: dict[str, Any]) -> tuple[str, str, str]:
        if len(personas := listed_personas(row, "persona")) != 1 or not fields_named(row, ["denial"]):
            raise InputError("it needs one 'persona' and a 'denial'")
        return personas[0], row["utterance"], as_utterance(cell_named(row, ["denial"]))

    rows = read_utterances(path, lambda row: (row.get("part", part), convert(row)))
    return [row for own, row in rows if part in (None, own)]


def denial_quality(linker: PersonaLinkPipeline, rows: list[tuple[str, str, str]]) -> dict[str, float]:
    """Return the shares of the utterances, and of the denials, that match their own persona."""
    personas, *sides = zip(*rows, strict=True)
    index = linker.index(personas)
    own = range(len(rows)), [index.personas.index(persona) for persona in personas]
    report: dict[str, Any] = {}
    for name, said in zip(("affirmations_matched", "denials_matched"), sides, strict=True):
        report |= _matched(name, linker, list(zip(said, personas, strict=True)), linker.scores(said, index)[own])
    return report


def _matched(name: str, linker: PersonaLinkPipeline, pairs: list[Pair], scores: torch.Tensor) -> dict[str, Any]:
    """Return the share of the pairs that match, with the guard and without."""
    near = list(compress(pairs, (scores >= linker.model.config.match_threshold).tolist()))
    counts = {name: linker.denied(near).count(False), f"{name}_unguarded": len(near)}
    return {each: count / len(pairs) if pairs else None for each, count in counts.items()}
