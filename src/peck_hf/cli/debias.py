"""`peck debias`."""

import argparse
import shlex
from pathlib import Path
from typing import Any

from . import common, data


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "train a linker on dialogues, augment them with it, and train a ranker on the result"
    parser = commands.add_parser("debias", help=summary, description=summary)
    parser.add_argument("--runs", required=True, metavar="FOLDER", help="where each stage's result goes")
    for name in ("linker", "ranker"):
        about = f"for `peck train {name}`, as in --{name}-options='--config paper'"
        parser.add_argument(f"--{name}-options", type=shlex.split, default=[], metavar="TEXT", help=about)
    data.add_link_options(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    from ..data.dialogues import read_training_dialogues
    from ..experiments.debiasing import Debiasing

    common.hide_loading_bars()
    dialogues, _ = read_training_dialogues(args.input)
    options = args.linker_options, args.ranker_options, Path(args.runs), args.device, args.exact
    free = ("run", "runs", "input", "json", "cache", "device", "linker_options", "ranker_options")
    settings = {name: value for name, value in vars(args).items() if name not in free}
    data.show(Debiasing(dialogues, lambda folder: data.build_links(args, folder), *options).run(settings), args.json)
