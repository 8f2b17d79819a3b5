"""`peck link`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from ..data.utterances import as_utterance_record, read_utterances
from ..jobs.calls import each_numbered
from ..models.errors import InputError
from ..processes import is_main
from . import common
from .bulk import Bulk, Loaded


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "find the personas that an utterance reveals"
    parser = commands.add_parser("link", help=summary, description=summary)
    parser.add_argument("sentences", nargs="*", metavar="UTTERANCE", help="something that a person said")
    parser.add_argument("--input", metavar="FILE", help="utterances as text, JSON Lines or CSV; - is standard input")
    common.add_personas_option(parser)
    common.add_column_options(parser, "--personas")
    parser.add_argument("--top-k", type=common.positive, default=3, metavar="K", help="links for each (default: 3)")
    parser.add_argument("--save-personas", metavar="FILE.safetensors", help="save them embedded, for --personas")
    parser.add_argument("--no-guard", action="store_true", help="let a denial match, and load no judge")
    common.add_output_option(parser)
    common.add_model_option(parser, "a linker")
    common.add_runtime_options(parser, runs_judge=False)
    common.add_exact_option(parser)
    parser.set_defaults(run=_run, is_shared=True)


def _run(args: argparse.Namespace) -> None:
    if (args.sentences and args.input) or not (args.sentences or args.input or args.save_personas):
        raise InputError('give either utterances, such as "just back from a hike", or --input FILE')
    common.check_personas_option(args)
    if files := [each for each in args.sentences if common.looks_like_a_file(each) and Path(each).is_file()]:
        raise InputError(f"{files[0]} is a file: read it with --input")
    typed = each_numbered(args.sentences, as_utterance_record, "utterance")
    records = read_utterances(args.input) if args.input else typed

    def load() -> Loaded:
        from ..jobs.link import RECORDS_PER_CALL, link_records

        linker, index = _indexed(args)
        return RECORDS_PER_CALL, lambda part: link_records(records[part], linker, index, args.top_k, not args.no_guard)

    if records:
        Bulk(args, records, load, "Linking", "utterance", least=1000).run(_for_people)
    else:
        common.hide_loading_bars()
        _indexed(args)


def _indexed(args: argparse.Namespace) -> tuple[Any, Any]:
    from ..jobs.link import given_personas, index_personas
    from ..jobs.loading import load_linker

    personas = given_personas(common.with_column(args.personas, args))
    linker = load_linker(args.model, args.device, exact=args.exact)
    path = args.save_personas if is_main() else None
    index = index_personas(personas, path, model=linker)
    if path:
        print(f"Saved {len(index.personas)} personas to {path}", file=sys.stderr)
    return linker, index


def _for_people(record: dict[str, Any]) -> str:
    lines = [
        f"  {each['score']:5.2f}  {'match' if each['match'] else 'no match':<8}  {each['persona'].strip()}"
        for each in record["links"]
    ]
    return "\n".join([record["utterance"].strip(), *lines])
