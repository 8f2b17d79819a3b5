"""Draft replies with a responder, or with any instruction-tuned model."""

import random
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import torch
from jinja2 import TemplateError

from .batching import by_length, token_budget
from .choices import Line
from .int8 import PROBE, in_int8, runs_in_int8
from .modeling_reply import NO_TOKEN, real_tokens
from .reply_prompts import REPLY_TOKENS, ReplyPrompts, Situation, too_long
from .sampling import NUCLEUS, TEMPERATURE, drawn, sample
from .token_tree import TokenTree

_INSTRUCTION = (
    "You are a person chatting with a new friend. Answer as that person, in one or two short sentences. "
    "This is how you describe yourself: "
)
_INSTRUCTED_TOKENS = 64
# Models that state no limit, or a huge one, still read no more than this: time grows with it at every turn.
_INSTRUCTED_CONTEXT = 16_384
_INSTRUCTED_TURNS = 40


class Draft(NamedTuple):
    """A reply, whether the generator ended it itself, and the persona's sentences that it was given."""

    text: str
    is_whole: bool
    given: Sequence[str]


class Request(NamedTuple):
    """A situation, its own source of chance and, if the caller chooses it, the sentence to rest the reply on."""

    situation: Situation
    rng: random.Random
    sentence: str | None = None


class ResponderWriter:
    """Samples from a `ResponderModel`. COMPAC draws each draft's sentence from its prior."""

    def __init__(self, model: Any, prompts: ReplyPrompts, max_tokens: int = REPLY_TOKENS, exact: bool = True) -> None:
        self.model, self.prompts, self.max_tokens, self.exact = model, prompts, max_tokens, exact
        self.reads_everything = model.config.kind != "compac"
        tokenizer = prompts.tokenizer
        self._is_end = cache(lambda token: token == tokenizer.eos_token_id or "\n" in tokenizer.decode([token]))

    @torch.inference_mode()
    def __call__(self, requests: Sequence[Request], count: int) -> list[list[Draft]]:
        """Return so many drafts for each request."""
        inputs = self.prompts.inputs([each.situation for each in requests])
        steps = 1 + self.max_tokens
        draws = torch.tensor([[[each.rng.random() for _ in range(steps)] for _ in range(count)] for each in requests])
        chosen = self._chosen(requests, inputs, draws[..., 0])
        prompts = [
            [context + lead for lead in real_tokens(leads[own])]
            for context, leads, own in zip(real_tokens(inputs["input_ids"]), inputs["lead_ids"], chosen, strict=True)
        ]
        sizes = (inputs["input_ids"] != NO_TOKEN).sum(1) + count * self.max_tokens
        found: dict[int, list[list[int]]] = {}
        model = in_int8(self.model, self._probe) if runs_in_int8(self.model, self.exact) else self.model
        for rows in by_length(sizes.tolist(), 8 * token_budget(self.model.device)):
            written = sample(model, [prompts[row] for row in rows], draws[rows, :, 1:], self._is_end)
            found.update(zip(rows, written, strict=True))
        return [
            [self._draft(tokens, each.situation, at) for tokens, at in zip(found[row], chosen[row], strict=True)]
            for row, each in enumerate(requests)
        ]

    def check(self, situation: Situation) -> None:
        """Refuse a situation that there is no room for."""
        self.prompts.token_inputs([situation], ())

    def _probe(self, copy: Any) -> None:
        tree = TokenTree()
        tree.add(self.prompts.tokenizer("\n".join(PROBE), add_special_tokens=False)["input_ids"])
        copy.next_token_logits(copy.read([tree])[0][0])

    def _chosen(self, requests: Sequence[Request], inputs: dict[str, Any], draws: torch.Tensor) -> list[list[int]]:
        if self.reads_everything:
            return torch.zeros_like(draws).long().tolist()
        prior = self.model.choose(**{name: tensor.to(self.model.device) for name, tensor in inputs.items()})
        return [
            own if each.sentence is None else [each.situation.sentences.index(each.sentence)] * len(own)
            for each, own in zip(requests, drawn(prior.exp().cpu(), draws).tolist(), strict=True)
        ]

    def _draft(self, tokens: list[int], situation: Situation, chosen: int) -> Draft:
        text = self.prompts.tokenizer.decode(tokens, skip_special_tokens=True).partition("\n")[0].strip()
        given = situation.sentences if self.reads_everything else situation.sentences[chosen : chosen + 1]
        return Draft(text, self._is_end(tokens[-1]), given)


class InstructedWriter:
    """Asks an instruction-tuned model to be the persona, through its chat template if it has one."""

    reads_everything = True

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer
        stated = getattr(model.config.get_text_config(), "max_position_embeddings", None) or tokenizer.model_max_length
        self._limit = min(stated, _INSTRUCTED_CONTEXT)
        marks = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        self._mark = re.compile("|".join(map(re.escape, marks)) or "(?!)")

    def __call__(self, requests: Sequence[Request], count: int) -> list[list[Draft]]:
        """Return so many drafts for each request."""
        return [self._drafts(each, count) for each in requests]

    def check(self, situation: Situation) -> None:
        """Refuse a situation that there is no room for."""
        self._fitted(situation)

    def _drafts(self, request: Request, count: int) -> list[Draft]:
        ids = torch.tensor([self._fitted(request.situation)], device=self.model.device)
        options = {"do_sample": True, "temperature": TEMPERATURE, "top_p": NUCLEUS, "top_k": 0, "num_beams": 1}
        options |= {"max_new_tokens": _INSTRUCTED_TOKENS, "num_return_sequences": count}
        with torch.random.fork_rng([] if ids.is_cpu else [ids.device], device_type=ids.device.type):
            torch.manual_seed(request.rng.getrandbits(63))
            rows = self.model.generate(input_ids=ids, attention_mask=torch.ones_like(ids), **options)
        drafts = []
        for row in rows[:, 1 if self.model.config.is_encoder_decoder else ids.shape[1] :]:
            text = self.tokenizer.decode(row, skip_special_tokens=True).strip()
            is_whole = int(row[-1]) in self.tokenizer.all_special_ids
            if "\n" in text:  # what follows is the next speaker's line, or an essay
                text, is_whole = text.partition("\n")[0].strip(), True
            drafts.append(Draft(text, is_whole, request.situation.sentences))
        return drafts

    def _fitted(self, situation: Situation) -> list[int]:
        """Return the prompt with as many of the last turns as fit."""
        history = situation.history[-_INSTRUCTED_TURNS:]
        instruction = self._as_text(_INSTRUCTION + " ".join(situation.sentences))
        lines = [Line(is_own, self._as_text(text)) for is_own, text in history]
        for start in range(max(len(lines), 1)):
            if len(ids := self._prompt(instruction, lines[start:])) + _INSTRUCTED_TOKENS <= self._limit:
                return ids
        raise too_long(situation, self._limit)

    def _as_text(self, text: str) -> str:
        """Break up what the tokenizer would read as a mark of its template."""
        return self._mark.sub(lambda mark: f"{mark[0][0]} {mark[0][1:]}", text)

    def _prompt(self, instruction: str, history: list[Line]) -> list[int]:
        if not self.tokenizer.chat_template:
            lines = [f"{'You' if is_own else 'Friend'}: {' '.join(text.split())}" for is_own, text in history]
            return self.tokenizer("\n".join([instruction, *lines, "You:"]), verbose=False)["input_ids"]
        # Many templates insist that the user speaks first and last, and that the speakers alternate.
        opening = [Line(False, "Hello.")] * (not history or history[0].is_own)
        closing = [Line(False, "Go on.")] * bool(history and history[-1].is_own)
        messages = [
            {"role": "assistant" if is_own else "user", "content": " ".join(line.text for line in lines)}
            for is_own, lines in groupby([*opening, *history, *closing], lambda line: line.is_own)
        ]
        with suppress(TemplateError):  # some have no system message
            return self._templated([{"role": "system", "content": instruction}, *messages])
        messages[0]["content"] = f"{instruction}\n\n{messages[0]['content']}"
        return self._templated(messages)

    def _templated(self, messages: list[dict[str, str]]) -> list[int]:
        options = {"add_generation_prompt": True, "enable_thinking": False, "tokenize": False}
        text = self.tokenizer.apply_chat_template(messages, **options)
        return self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
