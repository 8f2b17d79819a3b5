"""`peck data`."""

import argparse
import json
from pathlib import Path
from typing import Any

from ..data.archives import ARCHIVES, fetch
from . import common


def add_parser(commands: Any) -> None:
    """Add the command."""
    sets = commands.add_parser("data", help="fetch or build a data set").add_subparsers(metavar="JOB", required=True)
    _add_fetch(sets)
    _add_silver(sets)


def _add_fetch(sets: Any) -> None:
    summary = "download, verify and unpack a public data set"
    parser = sets.add_parser("fetch", help=summary, description=summary)
    parser.add_argument("name", type=str.lower, choices=ARCHIVES)
    parser.add_argument("--input", metavar="FILE", help="its archive, if you have downloaded it")
    parser.add_argument("--output", metavar="DIR", help="the folder to unpack into (default: data/NAME)")
    parser.set_defaults(run=_run_fetch)


def _run_fetch(args: argparse.Namespace) -> None:
    folder = args.output or Path("data", args.name)
    fetch(args.name, folder, args.input)
    print(folder)


def _add_silver(sets: Any) -> None:
    summary = "build the silver profile data set from ANION"
    parser = sets.add_parser("silver", help=summary, description=summary)
    parser.add_argument("--input", "--anion", required=True, metavar="DIR", help="ANION, in its official layout")
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder to write, for load_dataset")
    parser.add_argument("--configs", nargs="+", choices=["anchors", "profiles"], default=["anchors", "profiles"])
    parser.add_argument(
        "--judge", "--model", metavar="FOLDER_OR_HUB_ID", help="an NLI model (default: the bundled judge)"
    )
    parser.add_argument("--blockers", action="store_true", help="also find sentences that rule out an anchor's tails")
    parser.add_argument("--dtype", choices=["float32", "bfloat16", "float16"], default="float32", help="the judge's")
    parser.add_argument("--cache", metavar="DIR", help="where verdicts are kept (default: the Hugging Face cache)")
    common.add_runtime_options(parser)
    parser.set_defaults(run=_run_silver)


def _run_silver(args: argparse.Namespace) -> None:
    from ..data.silver_statistics import statistics_markdown
    from ..jobs.loading import load_judge
    from ..jobs.silver import build_silver
    from ..models.embedder import Embedder

    common.hide_loading_bars()
    judge = load_judge(args.judge, args.device, args.dtype, args.trust_remote_code)
    embedder = Embedder.from_pretrained() if args.blockers else None
    statistics = build_silver(args.input, args.output, judge, args.configs, args.cache, embedder)
    print(json.dumps(statistics) if args.json else statistics_markdown(statistics))
