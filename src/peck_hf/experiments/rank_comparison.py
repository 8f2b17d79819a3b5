"""The Persona-Link paper's tables 1 and 2: reply rankers with and without linked personas."""

import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import batched
from pathlib import Path
from typing import Any

from ..baselines.augmenting import paraphrases
from ..data.dialogues import Dialogue
from ..data.replies import Protocol
from ..data.store import fingerprint
from ..jobs.augment import load_augmenter, repeat_finder
from ..jobs.augmenter import Augmenter
from ..jobs.loading import load_linker, load_ranker
from ..models.devices import choose_device
from ..models.errors import InputError
from ..models.judge import Judge
from ..models.sentences import key_words, normalize
from ..training.checkpoints import digest
from ..training.ranker_trainer import RankerConfig, train_ranker
from .link_training import LinkerRuns
from .rank_linkers import BI_ENCODER, CROSS_ENCODER, LARGE_PKB, READY, SMALL_PKB, Proposals
from .rank_quality import rank_test, reply_quality
from .tables import claim, kept_row, markdown, row_config, row_stem, train_once, with_interval, write_table

NO_LINKING = "no linking"
#: The best PKB that there could be, which shows how much linking can give at most.
HIDDEN_PROFILE = "ready linker, to the hidden profile"
KEPT_SHARES = (0.0, 0.8, 1.0)

type Change = Callable[[Sequence[Dialogue]], list[Dialogue]]

_DIALOGUES_PER_STEP = 512


@dataclass(frozen=True)
class RankSettings:
    """What the rows share, beside their data.

    Attributes:
        model: The linker of the rows that train none. By default, the bundled one.
        config, cross_config: The recipes of the bi-encoder and the cross-encoder that rank replies.
        minutes: Each ranker's time to train. None leaves it to the recipe.
        training, linker_training: More options for each `peck train ranker`, and for `peck train linker`.
        cross_minutes: The cross-encoder's own time to train, since an epoch takes it ten times as long.
        cross_turns: How many turns the cross-encoder ranks.
        judged: How many turns Contradict@1 is measured on.
    """

    dataset: str
    model: str | None
    config: str
    cross_config: str
    minutes: float | None
    training: list[str]
    linker_training: list[str]
    cross_encoder: str
    paraphraser: str
    cross_minutes: float | None
    cross_turns: int
    judged: int


@dataclass
class RankComparison:
    """Trains and tests the rows of both tables in one folder, and keeps those that are finished.

    As in the paper, no judge guards the links or the replies.

    Attributes:
        revised: The training and test dialogues again, with revised personas.
    """

    train: list[Dialogue]
    test: list[Dialogue]
    revised: list[Dialogue] | None
    settings: RankSettings
    scorer: Judge
    folder: Path
    device: str | None

    def __post_init__(self) -> None:
        self.train, self.test = ([each._replace(linked=()) for each in own] for own in (self.train, self.test))
        self._ranker = lru_cache(1)(partial(load_ranker, guard=False, device=self.device))
        rank_test(self.test, self.test)
        if self.revised and _words(self.revised) != _words(self._all):
            raise InputError("the revised files must hold the same dialogues as the original ones, in the same order")
        for recipe in (self.settings.config, self.settings.cross_config):
            self._config(NO_LINKING, recipe, "history")
        models = {"judge": self.scorer.name, "linker": fingerprint(self._proposals.ready.model)}
        claim(self.folder, vars(self.settings) | models, (self.train, self.test, self._proposals.runs.links))

    def white_box(self) -> dict[str, Any]:
        """Return table 1, whose rankers are trained as they are tested."""
        rows = {
            NO_LINKING: self._row(NO_LINKING, list),
            "no linking, cross-encoder ranker": self._row("cross ranker", list, recipe=self.settings.cross_config),
            "paraphrased personas": self._row("paraphrased", self._paraphrased),
        }
        if self.revised:
            rows["revised personas"] = self._row(f"revised {digest(self.revised)[:8]}", self._with_revised)
        for name in (BI_ENCODER, CROSS_ENCODER, SMALL_PKB, LARGE_PKB, READY):
            rows[name] = self._row(name, partial(self._augmented, name))
        for name in (BI_ENCODER, LARGE_PKB):
            rows[f"{name}, whole dialogue"] = self._row(f"{name} whole", partial(self._augmented, name), "whole")
        return self._table("table-1", rows)

    def black_box(self) -> dict[str, Any]:
        """Return table 2, whose ranker never saw a link, and is given only a share of each profile.

        The last two rows have rankers of their own, to tell whether it gains nothing because links are new to it.
        """
        rows = {}
        for share in KEPT_SHARES:
            left = with_share(self.test, share)
            for name in (NO_LINKING, BI_ENCODER, LARGE_PKB, READY, *[HIDDEN_PROFILE] * (share == 0)):
                protocols = ["history"] if name == NO_LINKING else ["history", "whole"]
                change: Change = list if name == NO_LINKING else partial(self._augmented, name)
                shown = cache(partial(change, left))
                for protocol in protocols:
                    row = f"{share:.0%} of the profile, {name}" + ", whole dialogue" * (protocol == "whole")
                    rows[row] = kept_row(self.folder, row, partial(self._tested, NO_LINKING, list, shown, protocol))
        for name in (NO_LINKING, READY):
            row = f"0% of the profile, {name}, trained so"
            rows[row] = self._row(row, partial(self._without_profiles, name))
        return self._table("table-2", rows)

    @property
    def _all(self) -> list[Dialogue]:
        return self.train + self.test

    @cached_property
    def _proposals(self) -> Proposals:
        # In the test only one speaker's replies are ranked, so the other's links would be read by nobody.
        tested = {turn.text for dialogue in self.test for turn in dialogue.turns if turn.speaker == "self"}
        utterances = sorted(tested | {turn.text for dialogue in self.train for turn in dialogue.turns})
        runs = LinkerRuns(self.settings.dataset, self.folder, self.settings.linker_training, self.device, exact=False)
        return Proposals(
            utterances, runs.pkb, runs, load_linker(self.settings.model, self.device), self.settings.cross_encoder
        )

    def _row(self, name: str, change: Change, protocol: Protocol = "history", recipe: str | None = None) -> Any:
        return kept_row(
            self.folder,
            name,
            partial(self._tested, name, change, partial(change, self.test), protocol, protocol, recipe),
        )

    def _tested(
        self,
        name: str,
        change: Change,
        shown: Callable[[], list[Dialogue]],
        protocol: Protocol,
        trained_as: Protocol = "history",
        recipe: str | None = None,
    ) -> dict[str, Any]:
        """Test the ranker of this name on what is `shown`. If there is none, train it on the changed dialogues."""
        config = self._config(name, recipe or self.settings.config, trained_as)
        folder = train_once(config, lambda config: train_ranker(config, change(self.train)))
        ranker, dialogues = self._ranker(folder), shown()
        test = rank_test(dialogues, self.test, protocol, self.settings.cross_turns if config.kind == "cross" else None)
        scores = ranker.scores([reply.choice for reply in test.replies])
        personas = sum(len(reply.choice.persona) for reply in test.replies) / len(test.replies)
        return reply_quality(test, scores, self.scorer, self.settings.judged) | {"personas_a_turn": personas}

    def _config(self, name: str, recipe: str, protocol: Protocol) -> RankerConfig:
        minutes = (recipe == self.settings.cross_config and self.settings.cross_minutes) or self.settings.minutes
        shared = [*[f"--minutes={minutes}"] * bool(minutes), *self.settings.training]
        own = f"--config={recipe}", f"--protocol={protocol}"
        return row_config(RankerConfig, "ranker", row_stem(self.folder, f"ranker {name}"), self.device, shared, own)

    def _augmented(self, name: str, dialogues: Sequence[Dialogue]) -> list[Dialogue]:
        if name == HIDDEN_PROFILE:
            return [self._with_own(each, true.persona) for each, true in zip(dialogues, self.test, strict=True)]
        augment = Augmenter(self._proposals(name), repeat_finder(str(choose_device(self.device))), None)
        return [
            dialogue._replace(linked=links)
            for some in batched(dialogues, _DIALOGUES_PER_STEP, strict=False)
            for dialogue, links in zip(some, augment(some), strict=True)
        ]

    def _without_profiles(self, name: str, dialogues: Sequence[Dialogue]) -> list[Dialogue]:
        left = with_share(dialogues, 0)
        return left if name == NO_LINKING else self._augmented(name, left)

    def _with_own(self, dialogue: Dialogue, profile: list[str]) -> Dialogue:
        if not profile:
            return dialogue
        return dialogue._replace(linked=load_augmenter(self._proposals.ready, profile, 1, None)([dialogue])[0])

    def _paraphrased(self, dialogues: Sequence[Dialogue]) -> list[Dialogue]:
        texts = sorted({text for each in dialogues for text in (*each.persona, *each.partner_persona)})
        new = dict(zip(texts, paraphrases(texts, self.settings.paraphraser, choose_device(self.device)), strict=True))
        return [_extended(each, *([new[text] for text in own] for own in each[:2])) for each in dialogues]

    def _with_revised(self, dialogues: Sequence[Dialogue]) -> list[Dialogue]:
        revised = dict(zip(map(id, self._all), self.revised or (), strict=True))
        return [_extended(each, *revised[id(each)][:2]) for each in dialogues]

    def _table(self, name: str, rows: dict[str, Any]) -> dict[str, Any]:
        method = {"training_dialogues": len(self.train), "judge": self.scorer.name, **vars(self.settings)}
        table = {"method": method, "rows": rows}
        write_table(self.folder, table, as_markdown(table), name)
        return table


def with_share(dialogues: Sequence[Dialogue], share: float) -> list[Dialogue]:
    """Return the dialogues with a random share of each profile's sentences, rounded to whole ones."""
    rng = random.Random(0)

    def kept(profile: list[str]) -> list[str]:
        return rng.sample(profile, round(share * len(profile)))

    return [each._replace(persona=kept(each.persona), partner_persona=kept(each.partner_persona)) for each in dialogues]


def _words(dialogues: Sequence[Dialogue]) -> list[list[tuple[str, ...]]]:
    return [[key_words(normalize(turn.text)) for turn in dialogue.turns] for dialogue in dialogues]


def _extended(dialogue: Dialogue, own: list[str], partners: list[str]) -> Dialogue:
    return dialogue._replace(persona=dialogue.persona + own, partner_persona=dialogue.partner_persona + partners)


def as_markdown(table: dict[str, Any]) -> str:
    """Return either table, and its settings."""
    lines = [["", "turns", "personas a turn", "R@1", "R@5", "MRR", "Contradict@1"]]
    for name, row in table["rows"].items():
        cells = [str(row["turns"]), f"{row['personas_a_turn']:.1f}", with_interval(row["r_at_1"])]
        lines.append([name, *cells, f"{row['r_at_5']:.3f}", f"{row['mrr']:.3f}", with_interval(row["contradict_at_1"])])
    return f"{markdown(lines)}\n\n    {json.dumps(table['method'])}"
