"""Phase 2 of Persona-Link: commonsense attributes of a sentence, and the text that holds them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..models.comet_tails import own_tails, published_tails
from ..models.errors import InputError
from ..models.int8 import runs_in_int8
from ..models.modeling_comet import CometModel
from ..models.sentences import MARKERS, is_harmful, normalize
from ..models.tails import Query
from .store import Question, Store

type Attributes = dict[str, list[str]]

_SENTENCES_PER_WRITE = 128


class Commonsense:
    """Writes attributes with a COMET, each sentence's once: they are kept on disk.

    Args:
        model: Our COMET or a published one.
        processor: Its processor or tokenizer.
        name: What loads it again.
        tails: How many of each relation. One is found greedily, and more by beam search.
        cache: The folder to keep them in, or False for none.
        exact: False runs our COMET in int8 where that is faster.
    """

    def __init__(
        self,
        model: Any,
        processor: Any,
        name: str,
        tails: int = 1,
        cache: str | Path | bool | None = None,
        exact: bool = True,
    ) -> None:
        if tails < 1:
            raise InputError(f"a relation needs 1 or more tails, not {tails}")
        self.model, self.processor, self.name, self.tails = model, processor, name, tails
        self._is_int8 = isinstance(model, CometModel) and runs_in_int8(model, exact)
        self._answer: Any = self._write
        if not isinstance(cache, bool):
            self._answer = Store(cache, "attributes", model, self._write, _SENTENCES_PER_WRITE, self._is_int8)

    def __call__(self, sentences: Sequence[str]) -> list[Attributes]:
        """Return each sentence's tails by relation."""
        questions = [(normalize(sentence), str(self.tails)) for sentence in sentences]
        distinct = sorted(set(questions), key=lambda question: (len(question[0]), question))
        answers = dict(zip(distinct, self._answer(distinct), strict=True))
        return [json.loads(answers[question]) for question in questions]

    def expand(self, sentences: Sequence[str]) -> list[str]:
        """Return each sentence followed by its attributes."""
        return list(map(with_attributes, sentences, self(sentences), strict=True))

    def _write(self, questions: list[Question]) -> list[str]:
        sentences = [sentence for sentence, _ in questions]
        if isinstance(self.model, CometModel):
            found = own_tails(self.model, self.processor, sentences, self.tails, not self._is_int8)
        else:
            found = [self._published(sentence) for sentence in sentences]
        return [json.dumps({name: list(filter(_is_usable, own)) for name, own in each.items()}) for each in found]

    def _published(self, sentence: str) -> Attributes:
        queries = [Query(sentence, relation) for relation in MARKERS]
        found = published_tails(self.model, self.processor, queries, self.tails)
        return {relation: [tail.strip() for tail, _ in own] for relation, own in zip(MARKERS, found, strict=True)}


def with_attributes(sentence: str, attributes: Attributes) -> str:
    """Return what a commonsense linker reads: each relation's tails stand between its marker and the next.

    >>> with_attributes("i'm a NURSE", {"xAttr": ["caring", "busy"], "xWant": [], "oReact": ["grateful"]})
    'I am a nurse. [xAttr] caring, busy [oReact] grateful'
    """
    parts = [f"{MARKERS[relation]} {', '.join(tails).lower()}" for relation, tails in attributes.items() if tails]
    return " ".join([normalize(sentence), *parts])


def _is_usable(tail: str) -> bool:
    return tail.lower().strip(". ") not in ("", "none") and not is_harmful(tail)
