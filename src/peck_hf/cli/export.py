"""`peck export`."""

import argparse
import sys
from typing import Any

from ..metrics import METRICS
from ..models.errors import InputError
from . import common, push

_MODELS = ("expander", "judge", "linker", "ranker", "responder")


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "write a complete Hub repository: a model that works without peck_hf, the demo, or a metric"
    parser = commands.add_parser("export", help=summary, description=summary)
    parser.add_argument("kind", choices=[*_MODELS, "demo", *METRICS])
    parser.add_argument("folder", metavar="DIR", help="a new folder, or an earlier export")
    common.add_model_option(parser, "the model to export")
    common.add_judge_option(parser)
    push.add_options(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    if args.kind in _MODELS:
        _export_model(args)
    elif args.model or args.judge:
        raise InputError(f"--model and --judge do not apply to the {args.kind}")
    else:
        from ..jobs.spaces import export_demo, export_metric

        with common.needing_extra("demo"):
            export_demo(args.folder) if args.kind == "demo" else export_metric(args.folder, args.kind)
    print(f"Wrote the {args.kind} to {args.folder}", file=sys.stderr)
    push.push(args.folder, args)


def _export_model(args: argparse.Namespace) -> None:
    from ..jobs import export

    common.hide_loading_bars()
    if args.kind == "judge":
        export.export_judge(args.folder, args.model or args.judge)
    else:
        getattr(export, f"export_{args.kind}")(args.folder, args.model, args.judge)
