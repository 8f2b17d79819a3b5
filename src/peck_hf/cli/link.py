"""`peck link`."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..data.utterances import as_utterance_record, read_utterances
from ..jobs.calls import each_numbered
from ..models.errors import InputError
from . import common


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "find the personas that an utterance reveals"
    parser = commands.add_parser("link", help=summary, description=summary)
    parser.add_argument("sentences", nargs="*", metavar="UTTERANCE", help="something that a person said")
    parser.add_argument("--input", metavar="FILE", help="utterances as text, JSON Lines or CSV; - is standard input")
    common.add_personas_option(parser)
    parser.add_argument("--top-k", type=common.positive, default=3, metavar="K", help="links for each (default: 3)")
    parser.add_argument("--save-personas", metavar="FILE.safetensors", help="save them embedded, for --personas")
    parser.add_argument("--no-guard", action="store_true", help="let a denial match, and load no judge")
    common.add_output_option(parser)
    common.add_model_option(parser, "a linker")
    common.add_runtime_options(parser, runs_judge=False)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    if (args.sentences and args.input) or not (args.sentences or args.input or args.save_personas):
        raise InputError('give either utterances, such as "just back from a hike", or --input FILE')
    common.check_personas_option(args)
    if files := [each for each in args.sentences if common.looks_like_a_file(each) and Path(each).is_file()]:
        raise InputError(f"{files[0]} is a file: read it with --input")
    typed = each_numbered(args.sentences, as_utterance_record, "utterance")
    records = read_utterances(args.input) if args.input else typed
    if records:
        common.emit(_linked(records, args), args.output, args.json, _for_people)
    else:
        _indexed(args)


def _indexed(args: argparse.Namespace) -> tuple[Any, Any]:
    from ..jobs.link import given_personas, index_personas
    from ..jobs.loading import load_linker

    common.hide_loading_bars()
    personas, linker = given_personas(args.personas), load_linker(args.model, args.device)
    index = index_personas(personas, args.save_personas, model=linker)
    if args.save_personas:
        print(f"Saved {len(index.personas)} personas to {args.save_personas}", file=sys.stderr)
    return linker, index


def _linked(records: list[dict[str, Any]], args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    from ..jobs.link import link_records

    results = link_records(records, *_indexed(args), args.top_k, not args.no_guard)
    yield from common.with_progress(results, "Linking", len(records), "utterance", least=1000)


def _for_people(record: dict[str, Any]) -> str:
    lines = [
        f"  {each['score']:5.2f}  {'match' if each['match'] else 'no match':<8}  {each['persona'].strip()}"
        for each in record["links"]
    ]
    return "\n".join([record["utterance"].strip(), *lines])
