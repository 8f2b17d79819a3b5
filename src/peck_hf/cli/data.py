"""`peck data`."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .. import processes
from ..data.archives import ARCHIVES, fetch
from . import common, matching, push

_LINK_CONFIGS = ("seed", "commonsense", "pkb")


def add_parser(commands: Any) -> None:
    """Add the command."""
    sets = commands.add_parser("data", help="fetch or build a data set").add_subparsers(metavar="JOB", required=True)
    _add_fetch(sets)
    _add_silver(sets)
    _add_link(sets)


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
    common.add_judge_cache_options(parser)
    common.add_runtime_options(parser)
    push.add_options(parser)
    parser.set_defaults(run=_run_silver, is_shared=True)


def _run_silver(args: argparse.Namespace) -> None:
    from ..data.silver_statistics import statistics_markdown
    from ..jobs.loading import load_judge
    from ..jobs.silver import build_silver
    from ..models.embedder import Embedder

    processes.join(args.device)
    common.hide_loading_bars()
    judge = load_judge(args.judge, args.device, args.dtype, args.trust_remote_code, exact=True)
    embedder = Embedder.from_pretrained() if args.blockers else None
    statistics = build_silver(args.input, args.output, judge, args.configs, args.cache, embedder)
    if processes.is_main():
        print(json.dumps(statistics) if args.json else statistics_markdown(statistics))
    push.push(args.output, args)


def _add_link(sets: Any) -> None:
    summary = "build the Persona-Link data set from dialogues"
    parser = sets.add_parser("link", help=summary, description=summary)
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder to write, for load_dataset")
    parser.add_argument("--configs", nargs="+", choices=_LINK_CONFIGS, default=_LINK_CONFIGS)
    add_link_options(parser)
    push.add_options(parser)
    parser.set_defaults(run=_run_link, is_shared=True)


def _run_link(args: argparse.Namespace) -> None:
    show(build_links(args, args.output, args.configs), args.json)
    push.push(args.output, args)


def add_link_options(parser: argparse.ArgumentParser) -> None:
    """Add what `build_links` reads."""
    parser.add_argument("--limit", type=common.positive, metavar="N", help="match a random N of the utterances")
    parser.add_argument("--comet", metavar="FOLDER_OR_HUB_ID", help="ours or a published one (default: bundled)")
    parser.add_argument("--tails", type=common.positive, default=1, metavar="N", help="for each relation (default: 1)")
    matching.add_options(parser)
    common.add_exact_option(parser)


def build_links(args: argparse.Namespace, output: str | Path, configs: Sequence[str] = _LINK_CONFIGS) -> dict[str, Any]:
    """Build the link data set that the options describe, and return its statistics."""
    from ..jobs import link_data
    from ..jobs.loading import load_commonsense

    processes.join(args.device)
    corpus, settings, retriever, verifier = matching.from_options(args)
    wanted = "commonsense" in configs
    commonsense = load_commonsense(args.comet, args.device, args.tails, args.cache, args.exact) if wanted else None
    return link_data.build_links(
        corpus, output, verifier, retriever, settings, commonsense, configs, args.limit, args.cache
    )


def show(values: dict[str, Any], as_json: bool) -> None:
    """Print a job's named results."""
    if processes.is_main():
        print(json.dumps(values) if as_json else "\n".join(f"{name}: {value}" for name, value in values.items()))
