"""The models behind a chat: a generator, and what expands its persona and links its facts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from ..data.character_cards import card_name
from ..data.chats import brought_expansions
from ..data.dialogues import Dialogue
from ..data.replies import choice_at
from ..data.voice import expansions_in_first_person, in_first_person, origins
from ..models.judge import Judge
from ..models.pipeline_reply import PersonaReplyPipeline
from ..models.reply_prompts import Expansion, Situation
from .augment import load_augmenter
from .augmenter import Augmenter
from .kept import kept_linker
from .link import given_personas
from .loading import Source, load_pipeline, load_ranker, load_responder

# The likeliest few are the soundest, and a talk has no use for a hundred.
_PER_RELATION = 2
_MAX_REMEMBERED = 10_000


@dataclass
class Chatter:
    """Replies to dialogues.

    Attributes:
        expander: What loads it. None expands nothing.
        augmenter: What links new facts, if anything does.
    """

    responder: PersonaReplyPipeline
    expander: Callable[[], Any] | None
    augmenter: Augmenter | None = None
    guard: bool = True
    expanded: dict[tuple[str, ...], Sequence[Expansion]] = field(default_factory=dict)

    def with_options(self, personas: Any, expand: bool, guard: bool) -> Chatter:
        """Return one that shares the models and the expansions of this one."""
        augmenter = None
        if personas is not None:
            given, linker = (
                given_personas(personas),
                kept_linker(None, str(self.responder.device), self.responder.exact),
            )
            augmenter = load_augmenter(linker, given, 1, self.responder.guarding_judge())
        return replace(self, expander=self.expander if expand else None, augmenter=augmenter, guard=guard)

    def expansions(self, profiles: Sequence[Sequence[str]]) -> list[Sequence[Expansion]]:
        """Return each profile's expansions. A profile is expanded once, whatever the order of its sentences."""
        if not self.expander:
            return [()] * len(profiles)
        if len(self.expanded) > _MAX_REMEMBERED:
            self.expanded.clear()
        keys = [tuple(sorted(in_first_person(profile))) for profile in profiles]
        if new := [key for key in dict.fromkeys(keys) if key not in self.expanded]:
            results = self.expander()(new, per_relation=_PER_RELATION)
            self.expanded.update(zip(new, (result["expansions"] for result in results), strict=True))
        return [self.expanded[key] for key in keys]

    def with_links(self, dialogues: Sequence[Dialogue]) -> list[Dialogue]:
        """Return the dialogues with the new facts that the persona's own turns reveal."""
        if not self.augmenter:
            return list(dialogues)
        monologues = [
            Dialogue(list(_situation(each).persona), [], [turn for turn in each.turns if turn.speaker == "self"], [])
            for each in dialogues
        ]
        return [
            each._replace(linked=[*each.linked, *links])
            for each, links in zip(dialogues, self.augmenter(monologues), strict=True)
        ]

    def situations(self, dialogues: Sequence[Dialogue]) -> list[Situation]:
        """Return what each persona has in mind. Expansions that a record brings are used as they are."""
        brought = [brought_expansions(each.records[0]) if each.records else [] for each in dialogues]
        made = iter(self.expansions([each.persona for each, own in zip(dialogues, brought, strict=True) if not own]))
        return [
            _situation(
                each,
                expansions_in_first_person(own, each.persona, card_name(each.records[0])) * bool(self.expander)
                if own
                else next(made),
            )
            for each, own in zip(dialogues, brought, strict=True)
        ]

    def replies(self, dialogues: Sequence[Dialogue], seed: int) -> list[dict[str, str]]:
        """Return each dialogue's `reply` and `grounding`."""
        results = self.responder(self.situations(dialogues), guard=self.guard, seed=seed)
        written = [origins(in_first_person(each.persona), each.persona) for each in dialogues]
        return [
            {"reply": result["reply"], "grounding": own.get(result["grounding"], result["grounding"])}
            for result, own in zip(results, written, strict=True)
        ]

    def check(self, dialogue: Dialogue) -> None:
        """Refuse a dialogue whose persona and last turn the generator has no room for."""
        self.responder.writer.check(_situation(dialogue))


def _situation(dialogue: Dialogue, expansions: Sequence[Expansion] = ()) -> Situation:
    persona, history, _ = choice_at(dialogue, len(dialogue.turns), "self")
    return Situation(persona, expansions, history)


def load_chatter(
    model: Source, judge: Judge | Source, device: str | None, trust_remote_code: bool, exact: bool
) -> Chatter:
    """Load a generator and the bundled ranker. The judge and the bundled expander load when they are first needed."""
    responder = load_responder(model, judge, device, trust_remote_code, exact)
    responder.rank = load_ranker(guard=False, device=device).scores
    return Chatter(
        responder, cache(lambda: load_pipeline(judge=responder.guarding_judge(), device=device, exact=exact))
    )
