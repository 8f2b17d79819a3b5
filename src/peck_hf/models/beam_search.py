"""Beam search with the work that beams share done once. With no `diversity`, it finds what `generate` does.

All beams of an input lie in one row as a tree, told apart by the attention mask. So the prompt is decoded once, the
cross-attention keys are computed once, and the cache is never reordered. Finished inputs leave the batch.
"""

import heapq
from typing import Any, NamedTuple

import torch
from transformers import DynamicCache, EncoderDecoderCache

from .tree_decoder import Tensors, decoder_inputs

# Beams branch freely for this many tokens, which reach the verb of an infinitive.
_FREE_STEPS = 2


class Hypothesis(NamedTuple):
    """The tokens written after the prompt, ending with the stop, and their log-probability."""

    log_probability: float
    tokens: list[int]


@torch.inference_mode()
def beam_search(
    model: Any, inputs: Tensors, num_beams: int, diversity: float = 0.0, cache: Any = None
) -> list[list[Hypothesis]]:
    """Return up to `num_beams` hypotheses for each row of a processor's batch, best first.

    A beam that has not reached a full stop after `generation_config.max_new_tokens` is no sentence, and is left out.

    Args:
        diversity: The nats that a continuation loses, in the ranking alone, for each likelier one of the same beam
            (Li et al. 2016). Without it the beams fill with variants of one beginning.
        cache: The keys and values of the prompts' first columns, if they are known.
    """
    inputs = {name: tensor.to(model.device) for name, tensor in inputs.items()}
    stop_id, memory = model.generation_config.eos_token_id, model.encode(inputs)
    if cache is None:
        cache = EncoderDecoderCache(DynamicCache(), DynamicCache()) if memory else DynamicCache()

    prompts, prompt_mask, positions = decoder_inputs(inputs)
    itself = torch.eye(prompts.shape[1], dtype=torch.bool, device=model.device)
    visible = (prompt_mask.bool()[:, None] & torch.ones_like(itself).tril()) | itself
    known = cache.get_seq_length()
    states = model.decode_tree(prompts[:, known:], visible[:, known:], positions[:, known:], memory, cache)[:, -1:]
    visible, positions = visible[:, -1:], positions[:, -1:]

    finished: list[list[tuple[float, Hypothesis]]] = [[] for _ in prompts]
    rows = torch.arange(len(prompts), device=model.device)
    scores = torch.zeros(len(rows), 1, device=model.device)
    lost = torch.zeros_like(scores)
    written = prompts.new_empty(len(rows), 1, 0)
    for step in range(1, model.generation_config.max_new_tokens + 1):
        log_probabilities = model.next_token_logits(states.flatten(0, 1)).log_softmax(-1).unflatten(0, scores.shape)
        # Each beam can stop in only one way, so twice the beams leave enough that go on.
        best, options = log_probabilities.topk(width := min(2 * num_beams, log_probabilities.shape[-1]))
        penalties = torch.arange(width, device=model.device) * (diversity if step > _FREE_STEPS else 0.0)
        totals = (best - penalties + scores[..., None]).flatten(1)
        scores, chosen = totals.topk(min(2 * num_beams, totals.shape[1]))
        parents, tokens = chosen // width, options.flatten(1).gather(1, chosen)
        lost = lost.gather(1, parents) + penalties[chosen % width]
        written = torch.cat([_pick(written, parents), tokens[..., None]], dim=-1)

        stopped = tokens == stop_id
        at, rank = stopped[:, :num_beams].nonzero(as_tuple=True)
        ended = (rows[at], scores[at, rank], lost[at, rank], written[at, rank])
        for row, score, penalty, ids in zip(*(tensor.tolist() for tensor in ended), strict=True):
            finished[row] = heapq.nlargest(num_beams, [*finished[row], (score, Hypothesis(score + penalty, ids))])
        scores, going = scores.masked_fill(stopped, -torch.inf).topk(min(num_beams, scores.shape[1]))
        written, visible, lost = _pick(written, going), _pick(visible, parents.gather(1, going)), lost.gather(1, going)

        # Scores only fall, so an input is done once its best beam is below its worst full set of results.
        floors = [finished[row][-1][0] if len(finished[row]) == num_beams else -torch.inf for row in rows.tolist()]
        keep = (scores[:, 0] > scores.new_tensor(floors)).nonzero()[:, 0]
        if not len(keep) or step == model.generation_config.max_new_tokens:
            break
        if len(keep) < len(rows):
            cache.batch_select_indices(keep)
            live = (rows, scores, lost, written, visible, positions)
            rows, scores, lost, written, visible, positions = (tensor[keep] for tensor in live)
            memory = {name: tensor[keep] for name, tensor in memory.items()}

        itself = torch.eye(scores.shape[1], dtype=torch.bool, device=model.device)
        visible = torch.cat([visible, itself.expand(len(rows), -1, -1)], dim=-1)
        positions = positions + 1
        states = model.decode_tree(written[..., -1], visible, positions.expand_as(scores), memory, cache)
    return [[hypothesis for _, hypothesis in own] for own in finished]


def _pick(beams: torch.Tensor, indices: torch.Tensor) -> torch.Tensor:
    return torch.take_along_dim(beams, indices[..., None], dim=1)
