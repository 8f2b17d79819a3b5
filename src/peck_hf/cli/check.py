"""`peck check`."""

import argparse
from typing import Any

from ..data.profiles import with_statement
from ..jobs.calls import each_numbered
from . import common
from .bulk import Bulk, Loaded


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "find the sentences of a profile that contradict each other, or a new statement"
    parser = commands.add_parser("check", help=summary, description=f"{summary}; exit status 1 if there are any")
    common.add_profile_options(parser)
    parser.add_argument("--statement", metavar="S", help="compare this with each sentence, instead of all pairs")
    common.add_output_option(parser)
    common.add_model_option(parser, "any NLI model")
    common.add_runtime_options(parser)
    common.add_exact_option(parser)
    parser.set_defaults(run=_run, is_shared=True)


def _run(args: argparse.Namespace) -> int:
    records = each_numbered(common.profiles(args), lambda record: with_statement(record, args.statement))
    verdicts: list[bool] = []

    def load() -> Loaded:
        from ..jobs.check import RECORDS_PER_CALL, check_records
        from ..jobs.loading import load_judge

        judge = load_judge(args.model, args.device, trust_remote_code=args.trust_remote_code, exact=args.exact)
        return RECORDS_PER_CALL, lambda part: check_records(records[part], judge)

    def for_people(result: dict[str, Any]) -> str:
        heading = f"Profile {len(verdicts)}: " * (len(records) > 1)
        lines = [
            f'  {each["probability"]:.2f}  "{each["first"].strip()}" contradicts "{each["second"].strip()}"'
            for each in result["conflicts"]
        ]
        return "\n".join([heading + ("Consistent." if result["consistent"] else "Not consistent:"), *lines])

    Bulk(args, records, load, "Checking", note=lambda result: verdicts.append(result["consistent"])).run(for_people)
    return int(not all(verdicts))
