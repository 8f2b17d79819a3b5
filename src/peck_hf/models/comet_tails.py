"""Ask a COMET, ours or a published one, for the likeliest tails of a sentence."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer, DynamicCache

from .batching import by_length, pad, position_ids, token_budget
from .beam_search import beam_search
from .errors import InputError, loading
from .int8 import PROBE, in_int8, runs_in_int8
from .sentences import MARKERS
from .tails import MAX_TAIL_TOKENS, Query, text_ids
from .weights import SAFE_WEIGHTS


@torch.inference_mode()
def own_tails(
    model: Any, processor: Any, sentences: Sequence[str], count: int, exact: bool = True
) -> list[dict[str, list[str]]]:
    """Return up to `count` tails of each relation for each sentence, which is decoded once for all nine."""
    if set(processor.openings) != set(MARKERS):
        raise InputError("attributes need a COMET that knows all nine relations, such as `--config comet` trains")
    if unread := [sentence for sentence in sentences if not all(processor.fits(Query(sentence, r)) for r in MARKERS)]:
        raise InputError(f"{unread[0][:40]!r}... has more tokens than COMET reads")
    heads = [[processor.start_id, *text_ids(processor.tokenizer, sentence)] for sentence in sentences]
    openings = [text_ids(processor.tokenizer, f" {processor.openings[relation]}") for relation in MARKERS]
    found: list[dict[str, list[str]]] = [{} for _ in sentences]
    if is_int8 := runs_in_int8(model, exact):
        model = in_int8(model, lambda copy: own_tails(copy, processor, PROBE[:2], 1))
    for rows in by_length([len(head) * count for head in heads], token_budget(model.device) // 3, not is_int8):
        ids, mask = (each.to(model.device) for each in pad([heads[row] for row in rows], processor.start_id, left=True))
        cache = DynamicCache()
        model.transformer(ids, cache, attention_mask=mask, position_ids=position_ids(mask), use_cache=True)
        cache.batch_repeat_interleave(len(openings))
        ids, mask = (
            torch.cat([head.repeat_interleave(len(openings), 0), opening.repeat(len(rows), 1).to(model.device)], 1)
            for head, opening in zip((ids, mask), pad(openings, processor.start_id, left=True), strict=True)
        )
        inputs = {"input_ids": ids, "attention_mask": mask, "position_ids": position_ids(mask)}
        searched = iter(beam_search(model, inputs, count, cache=cache))
        for row in rows:
            for relation in MARKERS:
                found[row][relation] = [processor.tokenizer.decode(beam.tokens[:-1]).strip() for beam in next(searched)]
    return found


def load_published(name: str) -> tuple[Any, Any]:
    """Load a COMET-2020 checkpoint (Hwang et al. 2021), BART or GPT-2, and its tokenizer. No remote code runs."""
    with loading(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        kind: Any = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
        model = kind.from_pretrained(name, trust_remote_code=False, **SAFE_WEIGHTS)
        return model, AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def published_tails(model: Any, tokenizer: Any, queries: Sequence[Query], count: int) -> list[list[tuple[str, float]]]:
    """Return `count` tails for each query, with their log-probabilities. Greedy search, for one, gives none: 0."""
    prompts = [f"{query.anchor.removesuffix('.')} {query.relation} [GEN]" for query in queries]
    is_decoder = not model.config.is_encoder_decoder
    ids, mask = pad(tokenizer(prompts)["input_ids"], tokenizer.eos_token_id, left=is_decoder)
    found = model.generate(
        input_ids=ids.to(model.device),
        attention_mask=mask.to(model.device),
        num_beams=count,
        num_return_sequences=count,
        do_sample=False,
        min_length=0,
        max_new_tokens=MAX_TAIL_TOKENS,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.eos_token_id,
        return_dict_in_generate=True,
        **({"length_penalty": 0.0, "output_scores": True} if count > 1 else {}),
    )
    tails = tokenizer.batch_decode(found.sequences[:, ids.shape[1] * is_decoder :], skip_special_tokens=True)
    scored = list(zip(tails, found.sequences_scores.tolist() if count > 1 else [0.0] * len(tails), strict=True))
    return [scored[start : start + count] for start in range(0, len(scored), count)]
