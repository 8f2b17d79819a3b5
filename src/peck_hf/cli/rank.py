"""`peck rank`."""

import argparse
from typing import Any

from . import common
from .bulk import Bulk, Loaded


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "order candidate replies by how well they fit a persona and the talk so far"
    parser = commands.add_parser("rank", help=summary, description=summary)
    data = "records with 'persona', 'history' and 'candidates', or dialogues with candidates; - is standard input"
    parser.add_argument("--input", required=True, metavar="FILE", help=data)
    common.add_column_options(parser, "--input")
    parser.add_argument("--no-guard", action="store_true", help="let a reply that contradicts the persona come first")
    common.add_output_option(parser)
    common.add_model_option(parser, "a ranker")
    common.add_judge_option(parser)
    common.add_runtime_options(parser)
    common.add_exact_option(parser)
    parser.set_defaults(run=_run, is_shared=True)


def _run(args: argparse.Namespace) -> None:
    from ..data.dialogues import read_dialogue_records
    from ..data.replies import record_choices

    records = read_dialogue_records(common.with_column(args.input, args), record_choices)

    def load() -> Loaded:
        from ..jobs.loading import load_ranker
        from ..jobs.rank import RECORDS_PER_CALL, rank_records

        ranker = load_ranker(args.model, args.judge, not args.no_guard, *common.runtime(args))
        return RECORDS_PER_CALL, lambda part: rank_records(records[part], ranker, not args.no_guard)

    Bulk(args, records, load, "Ranking", "record", least=100).run(_for_people)


def _for_people(record: dict[str, Any]) -> str:
    from ..data.dialogues import offers_next_reply
    from ..data.replies import record_choices

    results = [[record[name]] if offers_next_reply(record) else record[name] for name in ("ranking", "scores")]
    lines = []
    for choice, ranking, scores in zip(record_choices(record), *results, strict=True):
        lines.append(choice.history[-1].text if choice.history else "(the first turn)")
        lines += [f"  {scores[at]:6.2f}  {choice.candidates[at].strip()}" for at in ranking]
    return "\n".join(lines)
