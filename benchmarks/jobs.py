"""What is timed: each job's inputs, and the ways to do it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from . import encoders, expansion, inputs


class Job(NamedTuple):
    """A job.

    Attributes:
        peers, ours: What loads each way to do it, given the folder of `encoders.prepare`.
        command: The arguments of `peck`, and what makes a record of an input.
    """

    unit: str
    inputs: Callable[[int], list[Any]]
    peers: dict[str, Callable[[Path], expansion.Work]]
    ours: dict[str, Callable[[Path], expansion.Work]]
    command: tuple[str, Callable[[Any], object]] | None = None


def _search(is_papers: bool) -> Job:
    ours = partial(expansion.search, is_papers=is_papers)
    peers: Any = {"generate": partial(expansion.generate, is_papers=is_papers)}
    return Job("profiles", inputs.profiles, peers, {"exact": partial(ours, exact=True), "default": ours})


def _link(count: int) -> Job:
    ours = partial(encoders.link, count=count)
    return Job(
        "utterances",
        inputs.utterances,
        {"sentence-transformers": partial(encoders.search, count=count)},
        {"exact, no guard": partial(ours, exact=True), "no guard": ours, "default": partial(ours, guard=True)},
        (f"link --personas {count}.safetensors", lambda text: {"utterance": text}),
    )


JOBS = {
    "search": _search(is_papers=False),
    "paper-search": _search(is_papers=True),
    "training": Job("inputs", inputs.examples, {"Seq2SeqTrainer": expansion.train_stock}, {"default": expansion.train}),
    "judge": Job(
        "pairs",
        inputs.pairs,
        {
            "pipeline": encoders.classify,
            "pipeline, batches of 8": partial(encoders.classify, batch_size=8),
            "CrossEncoder": encoders.cross_encode,
        },
        {"exact": partial(encoders.judge, exact=True), "default": encoders.judge},
        ("check", lambda pair: {"persona": pair[:1], "statement": pair[1]}),
    ),
    **{f"link-{count}": _link(count) for count in encoders.PERSONA_COUNTS},
    "rank": Job(
        "turns",
        inputs.turns,
        {"turn by turn": encoders.rank_each, "each text once": encoders.rank_all},
        {"no guard": encoders.rank, "default": partial(encoders.rank, guard=True)},
        ("rank", dict),
    ),
    "guarded": Job(
        "profiles",
        inputs.profiles,
        {"generate and pipeline": expansion.generate_and_classify},
        {"exact": partial(expansion.guarded, exact=True), "default": expansion.guarded},
        ("expand", lambda profile: {"persona": profile}),
    ),
}
