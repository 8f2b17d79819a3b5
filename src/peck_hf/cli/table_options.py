"""The options of the measures that train a model for each row, or ask the scoring judge."""

import argparse
import sys
from typing import Any

from .common import positive


def add_training_options(parser: argparse.ArgumentParser, model: str, dialogues: int | None = None) -> None:
    """Add `--train`, `--train-limit`, `--runs`, `--minutes` and `--config`. Unknown options go to the trainers."""
    parser.add_argument("--train", required=True, nargs="+", metavar="FILE", help="training dialogues")
    about = f"use only the first N of them (default: {dialogues or 'all'})"
    parser.add_argument("--train-limit", type=positive, default=dialogues, metavar="N", help=about)
    parser.add_argument("--runs", required=True, metavar="FOLDER", help="where the models, rows and tables go")
    about = f"training time for each {model}; 0 leaves it to the recipe (default: 5)"
    parser.add_argument("--minutes", type=float, default=5, help=about)
    parser.add_argument("--config", default="cpu", help=f"the {model}'s recipe (default: cpu)")
    parser.epilog = f"Other options, such as --bf16, go to each {model}'s trainer."
    parser.set_defaults(settings=[])


def training_dialogues(args: argparse.Namespace, paths: list[str] | None = None) -> list[Any]:
    """Return the dialogues that those options name, or as many of other files."""
    from ..data.dialogues import read_training_dialogues

    dialogues, left_out = read_training_dialogues(paths or args.train)
    if left_out:
        print(f"{left_out} dialogues are marked as validation or test, and are not trained on", file=sys.stderr)
    return dialogues[: args.train_limit]


def add_scorer_option(parser: argparse.ArgumentParser) -> None:
    """Add `--scorer`."""
    parser.add_argument("--scorer", metavar="FOLDER_OR_HUB_ID", help="the judge that scores (default: the bundled one)")


def scorer(args: argparse.Namespace) -> Any:
    """Return the judge that this option names."""
    from ..jobs.loading import load_scoring_judge

    return load_scoring_judge(args.scorer, args.device, args.trust_remote_code)
