"""Time generation and judging beside stock transformers, on the same weights and inputs."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import transformers

from ..models.beam_search import beam_search
from ..models.judge import Judge, Pair
from ..models.sentences import normalize
from ..models.tree_decoder import decoder_inputs

BEAMS = 12
_STOCK_BATCH_SIZES = (8, 32, 128)


def stock_search(model: Any, batch: Any) -> Any:
    """Return all beams of `generate`."""
    return model.generate(**batch.to(model.device), num_beams=BEAMS, num_return_sequences=BEAMS)


def stock_judge(judge: Judge) -> Callable[[Sequence[Pair], int], Any]:
    """Return what runs the `text-classification` pipeline on pairs, with a batch size."""
    device = judge.model.device
    classifier = transformers.pipeline("text-classification", judge.model, tokenizer=judge.tokenizer, device=device)
    return lambda pairs, batch_size: classifier(
        [{"text": first, "text_pair": second} for first, second in pairs], batch_size=batch_size
    )


def speed(pipeline: Any, profiles: list[list[str]]) -> dict[str, float]:
    """Return seconds per profile for each way, and the share of inputs on which the two searches agree."""
    model, processor, judge = pipeline.model, pipeline.processor, pipeline.judge
    batches = [processor(profile).to(model.device) for profile in profiles]
    pipeline(profiles[0][:1], per_relation=1)  # the first pass pages the weights in, and makes their int8 copies

    def timed(work: Callable[[], Any]) -> tuple[float, Any]:
        start = time.perf_counter()
        result = work()
        return (time.perf_counter() - start) / len(profiles), result

    ours, found = timed(lambda: [row for batch in batches for row in beam_search(model, batch, BEAMS)])
    stock, outputs = timed(lambda: [stock_search(model, batch) for batch in batches])
    tails = [
        processor.tokenizer.decode(row[decoder_inputs(batch)[0].shape[1] :], skip_special_tokens=True)
        for batch, output in zip(batches, outputs, strict=True)
        for row in output
    ]
    same = [
        [processor.tokenizer.decode(beam.tokens) for beam in beams] == tails[at * BEAMS : (at + 1) * BEAMS]
        for at, beams in enumerate(found)
    ]

    # What a user of stock parts would judge: every candidate of a profile against each of its sentences.
    pairs = [
        [(normalize(sentence), text) for sentence in profile for text in processor.batch_decode(output)]
        for profile, output in zip(profiles, outputs, strict=True)
    ]
    judge.forget()
    our_judge, _ = timed(lambda: [judge(own) for own in pairs])
    classify = partial(stock_judge(judge), [pair for own in pairs for pair in own])
    classified = min(timed(partial(classify, size))[0] for size in _STOCK_BATCH_SIZES)

    judge.forget()
    guarded, _ = timed(lambda: [pipeline(profile) for profile in profiles])
    return {
        "profiles": len(profiles),
        "search_seconds": ours,
        "stock_search_seconds": stock,
        "same_sequences": sum(same) / len(same),
        "judge_seconds": our_judge,
        "stock_judge_seconds": classified,
        "guarded_expansion_seconds": guarded,
        "stock_search_and_judge_seconds": stock + classified,
    }
