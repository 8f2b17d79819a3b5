"""`peck export`."""

import argparse
import sys
from typing import Any

from . import common


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "write a model as a complete Hub repository, which works without peck_hf"
    parser = commands.add_parser("export", help=summary, description=summary)
    parser.add_argument("kind", choices=["expander", "judge", "linker", "ranker", "responder"])
    parser.add_argument("folder", metavar="DIR", help="a new folder, or an earlier export")
    common.add_model_option(parser, "the model to export")
    common.add_judge_option(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    from ..jobs import export

    common.hide_loading_bars()
    if args.kind == "judge":
        export.export_judge(args.folder, args.model or args.judge)
    else:
        getattr(export, f"export_{args.kind}")(args.folder, args.model, args.judge)
    print(f"Wrote the {args.kind} to {args.folder}", file=sys.stderr)
