"""`peck check`."""

import argparse
from collections.abc import Iterator
from typing import Any

from ..data.profiles import with_statement
from ..jobs.calls import each_numbered
from . import common


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "find the sentences of a profile that contradict each other, or a new statement"
    parser = commands.add_parser("check", help=summary, description=f"{summary}; exit status 1 if there are any")
    common.add_profile_options(parser)
    parser.add_argument("--statement", metavar="S", help="compare this with each sentence, instead of all pairs")
    common.add_output_option(parser)
    common.add_model_option(parser, "any NLI model")
    common.add_runtime_options(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    records = each_numbered(common.profiles(args), lambda record: with_statement(record, args.statement))
    verdicts = []

    def checked() -> Iterator[dict[str, Any]]:
        from ..jobs.check import check_records
        from ..jobs.loading import load_judge

        common.hide_loading_bars()
        judge = load_judge(args.model, args.device, trust_remote_code=args.trust_remote_code)
        for result in common.with_progress(check_records(records, judge), "Checking", len(records)):
            verdicts.append(result["consistent"])
            yield result

    def for_people(result: dict[str, Any]) -> str:
        heading = f"Profile {len(verdicts)}: " * (len(records) > 1)
        lines = [
            f'  {each["probability"]:.2f}  "{each["first"].strip()}" contradicts "{each["second"].strip()}"'
            for each in result["conflicts"]
        ]
        return "\n".join([heading + ("Consistent." if result["consistent"] else "Not consistent:"), *lines])

    common.emit(checked(), args.output, args.json, for_people)
    return int(not all(verdicts))
