"""`peck expand`."""

import argparse
from itertools import count
from typing import Any

from . import common
from .bulk import Bulk, Loaded


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "add what each sentence of a profile implies that the person wants, needs, is and feels"
    parser = commands.add_parser("expand", help=summary, description=summary)
    common.add_profile_options(parser)
    common.add_output_option(parser)
    parser.add_argument("--no-guard", action="store_true", help="keep expansions that contradict the profile")
    parser.add_argument("--per-relation", type=int, default=5, metavar="N", help="expansions for each (default: 5)")
    common.add_model_option(parser, "an expander")
    common.add_judge_option(parser)
    common.add_runtime_options(parser)
    common.add_exact_option(parser)
    parser.set_defaults(run=_run, is_shared=True)


def _run(args: argparse.Namespace) -> None:
    records, numbers = common.profiles(args), count(1)

    def for_people(record: dict[str, Any]) -> str:
        return f"Profile {next(numbers)}:\n\n" * (len(records) > 1) + _as_lines(record)

    def load() -> Loaded:
        from ..jobs.expand import RECORDS_PER_CALL, expand_records
        from ..jobs.loading import load_pipeline

        pipeline = load_pipeline(args.model, args.judge, not args.no_guard, *common.runtime(args))
        return RECORDS_PER_CALL, lambda part: expand_records(records[part], pipeline, args.per_relation)

    Bulk(args, records, load, "Expanding").run(for_people)


def _as_lines(record: dict[str, Any]) -> str:
    lines = {sentence: [sentence.strip()] for sentence in record["persona"]}
    for each in record["expansions"]:
        lines[each["anchor"]].append(f"  {each['relation']:<8}  {each['text']}")
    for each in record["rejected"]:
        lines[each["anchor"]].append(f"  rejected  {each['text']}  (contradicts: {each['conflicts_with'].strip()})")
    return "\n\n".join("\n".join(own) for own in lines.values())
