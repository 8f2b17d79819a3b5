"""Time generation and judging beside stock transformers, on the same weights and inputs."""

import time
from collections.abc import Callable
from typing import Any

import transformers

from ..models.beam_search import beam_search
from ..models.judge import Judge
from ..models.sentences import normalize
from ..models.tree_decoder import decoder_inputs

_BEAMS = 12
_STOCK_BATCH_SIZES = (8, 32, 128)


def speed(pipeline: Any, profiles: list[list[str]]) -> dict[str, float]:
    """Return seconds per profile for each way, and the share of inputs on which the two searches agree."""
    model, processor, judge = pipeline.model, pipeline.processor, pipeline.judge
    batches = [processor(profile).to(model.device) for profile in profiles]
    beam_search(model, batches[0], 1)  # the first pass pages the weights in

    def timed(work: Callable[[], Any]) -> tuple[float, Any]:
        start = time.perf_counter()
        result = work()
        return (time.perf_counter() - start) / len(profiles), result

    ours, found = timed(lambda: [row for batch in batches for row in beam_search(model, batch, _BEAMS)])
    stock, outputs = timed(
        lambda: [model.generate(**batch, num_beams=_BEAMS, num_return_sequences=_BEAMS) for batch in batches]
    )
    tails = [
        processor.tokenizer.decode(row[decoder_inputs(batch)[0].shape[1] :], skip_special_tokens=True)
        for batch, output in zip(batches, outputs, strict=True)
        for row in output
    ]
    same = [
        [processor.tokenizer.decode(beam.tokens) for beam in beams] == tails[at * _BEAMS : (at + 1) * _BEAMS]
        for at, beams in enumerate(found)
    ]

    # What a user of stock parts would judge: every candidate of a profile against each of its sentences.
    pairs = [
        [(normalize(sentence), text) for sentence in profile for text in processor.batch_decode(output)]
        for profile, output in zip(profiles, outputs, strict=True)
    ]
    fresh = Judge(judge.model, judge.tokenizer)
    our_judge, _ = timed(lambda: [fresh(own) for own in pairs])
    classifier = transformers.pipeline(
        "text-classification", judge.model, tokenizer=judge.tokenizer, device=model.device
    )
    rows = [{"text": first, "text_pair": second} for own in pairs for first, second in own]
    stock_judge = min(timed(lambda size=size: classifier(rows, batch_size=size))[0] for size in _STOCK_BATCH_SIZES)  # type: ignore[misc]

    pipeline.judge = Judge(judge.model, judge.tokenizer)
    guarded, _ = timed(lambda: [pipeline(profile) for profile in profiles])
    return {
        "profiles": len(profiles),
        "search_seconds": ours,
        "stock_search_seconds": stock,
        "same_sequences": sum(same) / len(same),
        "judge_seconds": our_judge,
        "stock_judge_seconds": stock_judge,
        "guarded_expansion_seconds": guarded,
        "stock_search_and_judge_seconds": stock + stock_judge,
    }
