"""The PECK paper's table 4: each generator with no expansion, COMET's and PECK's."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ..data.dialogues import Dialogue
from ..data.expansions import Expansions, ProfileKey, profile_key, situations
from ..data.store import Store
from ..jobs.loading import bundled, load_judge, load_pipeline, load_responder
from ..models.errors import InputError
from ..models.judge import Judge
from ..models.pipeline_peck import MAX_PER_RELATION
from ..models.reply_prompts import most_entailed
from ..training.responder_trainer import ResponderConfig, train_responder
from .intervals import evenly_spaced
from .reply_quality import first_samples, perplexity, sample_quality
from .tables import claim, kept_row, markdown, row_config, row_stem, train_once, with_interval, write_table

GENERATORS = {"GPT-2": "gpt2", "COMPAC": "compac"}

_PROFILES_PER_WRITE = 4


@dataclass(frozen=True)
class ReplySettings:
    """What the rows share, beside their data.

    Attributes:
        model, comet: PECK and COMET, if not the bundled ones.
        config, training: The recipe of each generator, and more options for its trainer.
        minutes: Each one's time to train. 0 leaves it to the recipe.
        limit: How many turns are scored.
        terms: How many of the prior's likeliest sentences COMPAC's perplexity sums over.
    """

    model: str | None
    comet: str | None
    config: str
    training: list[str]
    minutes: float
    limit: int
    per_relation: int
    terms: int


@dataclass
class ReplyComparison:
    """Trains and tests the rows in one folder, and keeps the expansions and the rows that are finished.

    As in the paper, only the first speaker has a persona, and no judge guards the expansions or the replies.
    """

    train: list[Dialogue]
    test: list[Dialogue]
    settings: ReplySettings
    scorer: Judge
    folder: Path
    device: str | None

    def run(self) -> dict[str, Any]:
        """Return the table, and write it to the folder."""
        self.train, self.test = (
            [each._replace(partner_persona=[]) for each in own if each.persona] for own in (self.train, self.test)
        )
        self.test = _with_turns(self.test, self.settings.limit)
        if not (self.train and self.test):
            raise InputError("both the training and the test dialogues need personas")
        self._config("check", "gpt2")
        # A wrong option must not wait for its row.
        if self.settings.per_relation > MAX_PER_RELATION:
            raise InputError(f"expansions per relation must be from 1 to {MAX_PER_RELATION}")
        load = partial(load_pipeline, guard=False, device=self.device)
        comet, peck = load(self.settings.comet or bundled("comet")), load(self.settings.model)
        claim(self.folder, vars(self.settings) | {"judge": self.scorer.name}, (self.train, self.test))
        rows = {}
        for generator, kind in GENERATORS.items():
            for expansion, expander in (("no expansion", None), ("COMET", comet), ("PECK", peck)):
                name = f"{generator}, {expansion}"
                rows[name] = kept_row(self.folder, name, partial(self._row, name, kind, expander))
        method = {"training_dialogues": len(self.train), "judge": self.scorer.name, **vars(self.settings)}
        table = {"method": method, "rows": rows}
        write_table(self.folder, table, as_markdown(table))
        return table

    def _row(self, name: str, kind: str, expander: Any) -> dict[str, Any]:
        expansions, config = self._expansions(expander), self._config(name, kind)
        if kind == "gpt2":
            expansions = {profile: most_entailed(own, self._judge) for profile, own in expansions.items()}
        folder = train_once(config, lambda config: train_responder(config, self.train, expansions))
        responder = load_responder(folder, device=self.device)
        turns = [turn for dialogue in self.test for turn in situations(dialogue, expansions, config.history_turns)]
        turns = evenly_spaced(turns, self.settings.limit)
        asked = [situation for situation, _ in turns]
        quality = sample_quality(first_samples(responder, asked), [each.persona for each in asked], self.scorer)
        return quality | perplexity(responder, turns, self.settings.terms)

    @cached_property
    def _judge(self) -> Judge:
        return load_judge(device=self.device)

    def _config(self, name: str, kind: str) -> ResponderConfig:
        shared = [*[f"--minutes={self.settings.minutes}"] * bool(self.settings.minutes), *self.settings.training]
        own = f"--config={self.settings.config}", f"--kind={kind}"
        return row_config(ResponderConfig, "responder", row_stem(self.folder, name), self.device, shared, own)

    def _expansions(self, expander: Any) -> Expansions:
        if expander is None:
            return {}
        profiles = {profile_key(each.persona) for each in self.train + self.test}
        return stored_expansions(expander, sorted(profiles), self.settings.per_relation, self.folder)


def stored_expansions(pipeline: Any, profiles: Sequence[ProfileKey], per_relation: int, folder: Path) -> Expansions:
    """Expand those profiles that the folder does not hold yet, and return all."""

    def ask(questions: list[tuple[str, str]]) -> list[str]:
        results = pipeline([json.loads(profile) for profile, _ in questions], per_relation=per_relation)
        return [json.dumps(result["expansions"]) for result in results]

    store = Store(folder, "expansions", pipeline.model, ask, _PROFILES_PER_WRITE, pipeline.is_int8)
    answers = store([(json.dumps(profile), str(per_relation)) for profile in profiles])
    return dict(zip(profiles, map(json.loads, answers), strict=True))


def _with_turns(dialogues: list[Dialogue], turns: int) -> list[Dialogue]:
    """Return a sample of whole dialogues that has about so many replies: each one costs a profile's expansions."""
    total = sum(turn.speaker == "self" for each in dialogues for turn in each.turns)
    return evenly_spaced(dialogues, math.ceil(1.05 * turns * len(dialogues) / total)) if total else []


def as_markdown(table: dict[str, Any]) -> str:
    """Return the table, and its settings."""
    lines = [["", "turns", "perplexity", "prior summed", "Dist-1", "Dist-2", "C.Score", "Madotto's"]]
    for name, row in table["rows"].items():
        cells = [str(row["turns"]), f"{row['perplexity']:.2f}"]
        cells += [f"{row[measure]:.3f}" for measure in ("prior_summed", "dist_1", "dist_2")]
        lines.append([name, *cells, with_interval(row["c_score"]), with_interval(row["madotto_c_score"])])
    return f"{markdown(lines)}\n\n    {json.dumps(table['method'])}"
