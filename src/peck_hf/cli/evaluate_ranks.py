"""The measures of `peck evaluate` that concern reply ranking."""

import argparse
import shlex
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..models.errors import InputError
from . import common, table_options


def add_parsers(add: Callable[..., argparse.ArgumentParser]) -> None:
    """Add each measure through `add`, which gives it the usual options."""
    data = "dialogues with candidates"
    one = add("ranking", "recall and contradictions of a ranker", _ranking, "a ranker", data)
    one.add_argument("--cases", nargs="+", default=[], metavar="FILE", help="Dialogue NLI's ranking cases")
    one.add_argument("--no-guard", action="store_true", help="measure the model alone")
    common.add_judge_option(one)
    common.add_exact_option(one)
    tables = [
        add("rankers", "rankers trained and tested with each kind of linking", _table, "the ready linker", data),
        add(
            "missing",
            "what linking restores when part of the profile is missing",
            _table,
            "the ready linker",
            data,
        ),
    ]
    for table in tables:
        _add_table_options(table)
    for parser in (one, *tables):
        table_options.add_scorer_option(parser)
        parser.add_argument("--judged", type=common.positive, default=500, metavar="N", help="its turns (default: 500)")


def _add_table_options(table: argparse.ArgumentParser) -> None:
    table_options.add_training_options(table, "ranker")
    table.add_argument("--revised", nargs="+", metavar="FILE", help="those and --input again, with revised personas")
    table.add_argument("--dataset", required=True, metavar="FOLDER", help="from `peck data link`")
    for name, default, kind, about in (
        ("cross-config", "cross", str, "the cross-encoder ranker's recipe"),
        ("cross-minutes", None, float, "its time to train, if not --minutes"),
        ("cross-turns", 500, common.positive, "how many turns that one ranks"),
        ("cross-encoder", "cross-encoder/ms-marco-MiniLM-L6-v2", str, "what the cross-encoder linker starts from"),
        ("paraphraser", "google/flan-t5-base", str, "an instruction-tuned sequence-to-sequence model"),
    ):
        table.add_argument(f"--{name}", type=kind, default=default, help=f"{about} (default: %(default)s)")
    about = "for `peck train linker`, as in --linker-options='--config paper'"
    table.add_argument(
        "--linker-options", dest="linker_training", type=shlex.split, default=[], metavar="TEXT", help=about
    )
    table.epilog = f"{table.epilog} --limit counts the test's dialogues."
    table.set_defaults(for_people=_as_markdown)


def _ranking(args: argparse.Namespace) -> dict[str, Any]:
    from ..data.dialogues import read_dialogues
    from ..experiments.rank_quality import rank_quality, rank_test, read_cases
    from ..jobs.loading import load_ranker

    dialogues, cases = read_dialogues(args.input), [case for path in args.cases for case in read_cases(path)]
    test, scorer = rank_test(dialogues, dialogues, limit=args.limit), table_options.scorer(args)
    ranker = load_ranker(args.model, args.judge, not args.no_guard, *common.runtime(args))
    return {"scorer": scorer.name} | rank_quality(ranker, test, cases, scorer, args.judged, not args.no_guard)


def _table(args: argparse.Namespace) -> dict[str, Any]:
    from ..data.dialogues import read_dialogues

    with common.needing_extra("baselines"):
        from ..experiments.rank_comparison import RankComparison, RankSettings

    train, test = table_options.training_dialogues(args), read_dialogues(args.input)[: args.limit]
    revised = None
    if args.revised:
        if len(args.revised) != len(args.train) + 1:
            raise InputError("--revised takes a file for each of --train, and then one for --input")
        revised = table_options.training_dialogues(args, args.revised[:-1])
        revised += read_dialogues(args.revised[-1])[: args.limit]
    given = vars(args) | {"training": args.settings}
    settings = RankSettings(**{each.name: given[each.name] for each in fields(RankSettings)})
    comparison = RankComparison(
        train, test, revised, settings, table_options.scorer(args), Path(args.runs), args.device
    )
    return comparison.white_box() if args.name == "rankers" else comparison.black_box()


def _as_markdown(report: dict[str, Any]) -> str:
    from ..experiments.rank_comparison import as_markdown

    return as_markdown(report)
