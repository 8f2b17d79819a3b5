"""The PECK paper's table 2: train each model for the same time, then expand and score the same profiles with each."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..baselines.published_comet import PublishedComet
from ..jobs.expand import expand_records
from ..jobs.loading import load_pipeline
from ..models.devices import choose_device
from ..staging import write_text
from ..training.expander_trainer import ExpanderConfig, silver_rows, train_expander
from ..training.recipes import parse_recipe
from .expansion_quality import sample_to_read
from .intervals import relative_with_interval
from .tables import claim, markdown, row_stem, with_interval, write_table

_SAMPLE = 200

_COLUMNS = {
    "expansions_per_sentence": "per sentence",
    "c_score": "C.Score",
    "c_score_intra": "intra",
    "c_score_inter": "inter",
    "contradiction_rate": "contradiction rate",
    "relative_rate": "over the first row's",
    "dist_1": "Dist-1",
    "dist_2": "Dist-2",
    "f_bert": "F-BERT",
    "anchor_recovery": "anchor recovery",
    "restatement": "restatement",
}


class Row(NamedTuple):
    """A model to train from a recipe with some settings changed, or else the bundled one."""

    name: str
    training: Sequence[str] = ()
    guard: bool = False


BASELINE = Row("COMET on ATOMIC", ["--config=comet"])
PECK = Row("PECK, UL", ["--config=cpu"])
ROWS = [
    BASELINE,
    Row("COMET on silver, no UL", ["--config=cpu", "--architecture=comet", "--ul_weight=0"]),
    Row("COMET on silver, UL", ["--config=cpu", "--architecture=comet"]),
    Row("PECK, no UL", ["--config=cpu", "--ul_weight=0"]),
    PECK,
    Row("PECK, paper's architecture", ["--config=paper", "--load_best_model_at_end=false"]),
    Row("bundled, no guard"),
    Row("bundled, guard", guard=True),
]


@dataclass
class Comparison:
    """What the rows share.

    Attributes:
        minutes: The training time of each row.
        baseline: A published COMET, to stand in for ours on ATOMIC.
        training: More options for every trainer.
        scoring_judge: The name of the judge that scores.
    """

    profiles: list[list[str]]
    anion: str
    dataset: str
    minutes: float
    baseline: str | None
    training: list[str]
    device: str | None
    scoring_judge: str

    def run(self, folder: Path, score: Callable[..., dict[str, Any]]) -> dict[str, Any]:
        """Return the table, and write it to the folder with each row's model and output. Finished rows are kept."""
        # The data is read as a later row will read it, so a wrong path or option does not wait for the first row.
        claim(folder, asdict(self), silver_rows(self._config(PECK, folder)))
        rows = {}
        for row in ROWS:
            stem = row_stem(folder, row.name)
            scores = stem.with_suffix(".json")
            if not scores.exists():
                print(f"== {row.name}", file=sys.stderr)
                pipeline, steps = self._pipeline(row, stem)
                records = list(expand_records([{"persona": profile} for profile in self.profiles], pipeline))
                write_text(stem.with_suffix(".jsonl"), "".join(json.dumps(record) + "\n" for record in records))
                write_text(stem.with_suffix(".txt"), "".join(f"{line}\n" for line in sample_to_read(records, _SAMPLE)))
                write_text(scores, json.dumps({"steps": steps} | score(records, by_profile=True)))
            name = "published COMET" if row == BASELINE and self.baseline else row.name
            rows[name] = json.loads(scores.read_text(encoding="utf-8"))
        counts = [own.pop("contradictions_by_profile") for own in rows.values()]
        for own, found in zip(rows.values(), counts, strict=True):
            own["relative_rate"] = relative_with_interval(found, counts[0])
        table = {"minutes": self.minutes, "baseline": self.baseline, "rows": rows}
        write_table(folder, table, as_markdown(table))
        return table

    def _pipeline(self, row: Row, output: Path) -> tuple[Any, float | None]:
        """Return a row's pipeline, and how many steps it was trained for here."""
        if row == BASELINE and self.baseline:
            return PublishedComet.from_pretrained(self.baseline, self.device), None
        if not row.training:
            return load_pipeline(guard=row.guard, device=self.device, exact=True), None
        with redirect_stdout(sys.stderr):
            metrics = train_expander(self._config(row, output))
        return load_pipeline(output, guard=False, device=self.device, exact=True), metrics["steps"]

    def _config(self, row: Row, output: Path) -> ExpanderConfig:
        options = [
            f"--atomic={self.anion}" if row == BASELINE else f"--dataset={self.dataset}",
            f"--output_dir={output}",
            f"--minutes={self.minutes}",
            f"--use_cpu={choose_device(self.device).type == 'cpu'}",
            *("--eval_strategy=no", "--held_out_anchors=0", "--save_total_limit=1"),
        ]
        # What makes a row comes last, so that no option turns it into another.
        return parse_recipe(ExpanderConfig, "expander", [*options, *self.training, *row.training])


def as_markdown(table: dict[str, Any]) -> str:
    """Return a table with each measure's 95% interval."""
    first = next(iter(table["rows"].values()))
    lines = [["model", "steps", *_COLUMNS.values()]] + [
        [name, str(row["steps"] or "-"), *(with_interval(row[measure]) for measure in _COLUMNS)]
        for name, row in table["rows"].items()
    ]
    method = {name: first[name] for name in ("profiles", "judge", "encoder", "f_bert_backbone")}
    return "\n".join(
        [
            markdown(lines),
            f"\nThe judge's rate within the profiles themselves is {with_interval(first['rate_within_profiles'])}.",
            f"\n    {json.dumps(method | {name: table[name] for name in ('minutes', 'baseline')})}",
        ]
    )
