"""Talk as a persona."""

import random
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import Any

from ..data.character_cards import card_name
from ..data.chats import as_chat, brought_expansions, read_chats
from ..data.dialogues import Dialogue
from ..data.profiles import as_record
from ..data.sources import Column
from ..data.turns import Turn
from ..data.voice import expansions_in_first_person, in_first_person, origins
from ..models.judge import Judge
from ..models.profile import MAX_TURNS, as_utterance
from .calls import DIALOGUES, Record, each_numbered, run_job
from .chatter import Chatter, load_chatter
from .kept import kept
from .loading import Source

RECORDS_PER_CALL = 16
_ADDED = {"reply": None, "grounding": None}


def chat(
    records: Any,
    personas: Any = None,
    *,
    seed: int | None = None,
    expand: bool = True,
    guard: bool = True,
    model: Source = None,
    judge: Judge | Source = None,
    device: str | None = None,
    trust_remote_code: bool = False,
    exact: bool = False,
) -> Any:
    """Say the next line of each conversation, as its persona.

    The models load on the first call and stay in memory, with the expansions of the personas.

    Args:
        records: A record with `persona` and `history`, or any other dialogue; a list of them, a row or batch from
            `Dataset.map`, or a file's path.
        personas: What `link` takes. Those that the speaker's earlier turns reveal join the persona.
        seed: Makes a call repeatable.
        expand: False uses the persona's own sentences alone, and loads no expander.
        guard: False lets a reply contradict the persona.
        model: The folder or Hub id of a responder or of any instruction-tuned model, instead of the bundled one.
        judge: An NLI model's folder or Hub id, or a `Judge`, instead of the bundled one.
        device: By default the accelerator, if there is one.
        trust_remote_code: Lets that judge or generator run its own code.
        exact: Computes in fp32. Otherwise the models run in int8 where that is faster.

    Returns:
        Each record with its `reply` and its `grounding`: the sentence that the reply rests on, or "" if none.

    Raises:
        InputError: If a record is malformed or past the limits.
    """

    def job(given: list[Record]) -> Iterator[Record]:
        dialogues = each_numbered(given, as_chat, DIALOGUES.kind)
        chatter = kept(load_chatter, model, judge, device, trust_remote_code, exact).with_options(
            personas, expand, guard
        )
        each_numbered(dialogues, chatter.check, DIALOGUES.kind)
        return chat_records(dialogues, chatter, seed)

    is_file = isinstance(records, str | Path | Column)
    return run_job([each.records[0] for each in read_chats(records)] if is_file else records, job, _ADDED, DIALOGUES)


def chat_records(dialogues: Sequence[Dialogue], chatter: Chatter, seed: int | None, first: int = 0) -> Iterator[Record]:
    """Yield each dialogue's record with a reply, in order, some at a time.

    Args:
        first: The place of the first dialogue, if these are only a part of the job.
    """
    rng = random.Random(seed)
    for _ in range(0, first, RECORDS_PER_CALL):
        rng.getrandbits(63)  # what the earlier parts drew
    for some in batched(dialogues, RECORDS_PER_CALL, strict=False):
        results = chatter.replies(chatter.with_links(some), rng.getrandbits(63))
        yield from (dialogue.records[0] | result for dialogue, result in zip(some, results, strict=True))


class Conversation:
    """A talk with one persona, which remembers what was said. The arguments are those of `chat`.

    Attributes:
        persona: The sentences that were given.
        facts: Those of `personas` that its replies have revealed.
        grounding: The sentence that the last reply rests on, or "".
    """

    def __init__(
        self,
        persona: str | Sequence[str] | Record,
        personas: Any = None,
        *,
        seed: int | None = None,
        expand: bool = True,
        guard: bool = True,
        model: Source = None,
        judge: Judge | Source = None,
        device: str | None = None,
        trust_remote_code: bool = False,
        exact: bool = False,
    ) -> None:
        record = as_record(persona)
        self.persona = record["persona"]
        said = in_first_person(self.persona, card_name(record))
        self._written = origins(said, self.persona)
        self.facts: list[str] = []
        self.grounding = ""
        brought = expansions_in_first_person(brought_expansions(record), self.persona, card_name(record))
        self._dialogue = Dialogue(said, [], [], [{"expansions": brought}])
        self._rng = random.Random(seed)
        self._chatter = kept(load_chatter, model, judge, device, trust_remote_code, exact).with_options(
            personas, expand, guard
        )
        self._chatter.situations([self._dialogue])  # the wait for the expansions comes before the talk

    def say(self, text: str) -> str:
        """Return the persona's reply. If the text is refused, the conversation is as it was."""
        turns = [*self._dialogue.turns[2 - MAX_TURNS :], Turn("partner", as_utterance(text))]
        heard = self._dialogue._replace(turns=turns, linked=[each._replace(turn=0) for each in self._dialogue.linked])
        [result] = self._chatter.replies([heard], self._rng.getrandbits(63))
        reply = Turn("self", result["reply"])
        [known] = self._chatter.with_links([heard._replace(turns=[reply])])
        self._dialogue = known._replace(turns=[*turns, reply])
        self.facts = [link.persona for link in known.linked]
        self.grounding = self._written.get(result["grounding"], result["grounding"])
        return reply.text
