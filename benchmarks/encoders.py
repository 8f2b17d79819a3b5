"""Judging, linking and ranking, beside transformers' pipeline and sentence-transformers on the same weights."""

from functools import partial
from pathlib import Path
from typing import Any

import torch

import peck_hf
from peck_hf.experiments.speed import stock_judge

from . import inputs
from .expansion import BATCH, Work

PERSONA_COUNTS = (6_000, 100_000)


def prepare(folder: Path) -> None:
    """Write the bundled models as the peers load them."""
    peck_hf.load_judge().save_pretrained(folder / "judge")
    linker = peck_hf.load_linker()
    for name, pipeline in (("linker", linker), ("ranker", peck_hf.load_ranker(guard=False))):
        for part in (pipeline.model.encoder, pipeline.tokenizer):
            part.save_pretrained(folder / name)


def prepare_personas(folder: Path) -> None:
    """Save the personas. Past the smaller count their vectors are random: as slow to search, but never a match."""
    known = peck_hf.load_linker().index(inputs.sentences(real := min(PERSONA_COUNTS)))
    for count in PERSONA_COUNTS:
        more = torch.nn.functional.normalize(torch.randn(count - real, known.vectors.shape[1]))
        texts = [known.personas[at % real] for at in range(count)]
        peck_hf.PersonaIndex(texts, torch.cat([known.vectors.cpu(), more])).save(folder / f"{count}.safetensors")


def judge(folder: Path, exact: bool = False) -> Work:
    """What `load_judge` returns."""
    return peck_hf.load_judge(exact=exact)


def classify(folder: Path, batch_size: int = BATCH) -> Work:
    """The `text-classification` pipeline."""
    classifier = stock_judge(peck_hf.load_judge(folder / "judge"))
    return lambda pairs: classifier(pairs, batch_size)


def cross_encode(folder: Path) -> Work:
    """`CrossEncoder.predict`."""
    from sentence_transformers import CrossEncoder

    return partial(CrossEncoder(str(folder / "judge")).predict, batch_size=BATCH)


def link(folder: Path, count: int, guard: bool = False, exact: bool = False) -> Work:
    """`peck_hf.link` on saved personas."""
    return lambda utterances: peck_hf.link(utterances, folder / f"{count}.safetensors", guard=guard, exact=exact)


def search(folder: Path, count: int) -> Work:
    """`encode` and `semantic_search`."""
    from sentence_transformers import SentenceTransformer, util

    model = SentenceTransformer(str(folder / "linker"))
    personas = peck_hf.PersonaIndex.load(folder / f"{count}.safetensors").vectors.to(model.device)
    encode: Any = partial(model.encode, batch_size=BATCH, convert_to_tensor=True, normalize_embeddings=True)
    return lambda utterances: util.semantic_search(encode(utterances), personas, top_k=3, score_function=util.dot_score)


def rank(folder: Path, guard: bool = False) -> Work:
    """`peck_hf.rank`."""
    return partial(peck_hf.rank, guard=guard)


def rank_each(folder: Path) -> Work:
    """Encode each turn's context and candidates, and sort by cosine."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(folder / "ranker"))

    def ranking(turn: dict[str, Any]) -> torch.Tensor:
        context = model.encode([" ".join(turn["persona"] + turn["history"])])
        return model.similarity(context, model.encode(turn["candidates"])).argsort(descending=True)

    return lambda turns: list(map(ranking, turns))


def rank_all(folder: Path) -> Work:
    """The same, but with each distinct text encoded once, and all in one call."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(folder / "ranker"))

    def rankings(turns: list[dict[str, Any]]) -> object:
        groups = [[" ".join(turn["persona"] + turn["history"]), *turn["candidates"]] for turn in turns]
        rows = {text: row for row, text in enumerate({text for group in groups for text in group})}
        vectors = model.encode(list(rows), batch_size=BATCH, convert_to_tensor=True, normalize_embeddings=True)
        own = (vectors[[rows[text] for text in group]] for group in groups)
        return [(each[1:] @ each[0]).argsort(descending=True) for each in own]

    return rankings
