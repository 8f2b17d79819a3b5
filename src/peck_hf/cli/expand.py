"""`peck expand`."""

import argparse
import re
from collections.abc import Iterator
from typing import Any

from ..data.profiles import as_record, read_profiles
from ..models.errors import InputError
from . import common


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "add what each sentence of a profile implies that the person wants, needs, is and feels"
    parser = commands.add_parser("expand", help=summary, description=summary)
    parser.add_argument("sentences", nargs="*", metavar="SENTENCE", help="one profile, in the first person")
    parser.add_argument(
        "--input", metavar="FILE", help="profiles as text, JSON, JSON Lines or CSV; - is standard input"
    )
    common.add_output_option(parser)
    parser.add_argument("--no-guard", action="store_true", help="keep expansions that contradict the profile")
    parser.add_argument("--per-relation", type=int, default=5, metavar="N", help="expansions for each (default: 5)")
    common.add_model_option(parser, "an expander")
    common.add_judge_option(parser)
    common.add_runtime_options(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    if bool(args.sentences) == bool(args.input):
        raise InputError('give either sentences, as in `peck expand "I love hiking."`, or --input FILE')
    records = read_profiles(args.input) if args.input else [_typed_profile(args.sentences)]
    common.emit(_expanded(records, args), args.output, args.json, _for_people)


def _typed_profile(arguments: list[str]) -> dict[str, Any]:
    if files := [argument for argument in arguments if re.fullmatch(r"\S+\.[a-z]{2,7}", argument, re.IGNORECASE)]:
        raise InputError(f"{files[0]} looks like a file: read it with --input")
    if (
        len(arguments) > 1
        and all(len(argument.split()) == 1 for argument in arguments)
        and "i" in map(str.lower, arguments)
    ):
        raise InputError('put each sentence in quotes, as in `peck expand "I love hiking."`')
    return as_record("\n".join(arguments))


def _expanded(records: list[dict[str, Any]], args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    from tqdm import tqdm

    from ..jobs.expand import expand_records
    from ..jobs.loading import load_pipeline

    common.hide_loading_bars()
    pipeline = load_pipeline(args.model, args.judge, not args.no_guard, args.device, args.trust_remote_code)
    results = expand_records(records, pipeline, args.per_relation)
    yield from tqdm(results, "Expanding", len(records), unit="profile", disable=len(records) == 1)


def _for_people(record: dict[str, Any]) -> str:
    lines = {sentence: [sentence.strip()] for sentence in record["persona"]}
    for each in record["expansions"]:
        lines[each["anchor"]].append(f"  {each['relation']:<8}  {each['text']}")
    for each in record["rejected"]:
        lines[each["anchor"]].append(f"  rejected  {each['text']}  (contradicts: {each['conflicts_with'].strip()})")
    return "\n\n".join("\n".join(own) for own in lines.values())
