"""The parts of `peck evaluate` that prepare and score a study with human raters."""

import argparse
from collections.abc import Callable
from typing import Any

from ..models.errors import InputError
from . import common


def add_parsers(add: Callable[..., argparse.ArgumentParser]) -> None:
    """Add each through `add`, which gives it the usual options."""
    sheet = add("sheet", "write a blinded sheet for raters", _sheet, limit=100)
    sheet.add_argument("--input", required=True, nargs="+", metavar="FILE", help="each system's expansions or replies")
    sheet.add_argument("--folder", required=True, metavar="DIR", help="a new folder for the sheet and its key")
    sheet.add_argument("--ab", action="store_true", help="compare two systems, instead of rating each")
    sheet.add_argument("--seed", type=int, help="repeat a draw")
    ratings = add("ratings", "score filled sheets", _ratings)
    ratings.add_argument("--input", required=True, nargs="+", metavar="FILE", help="each rater's sheet")
    ratings.add_argument("--key", required=True, metavar="FILE", help="the sheet's key.json")
    for parser in (sheet, ratings):
        parser.add_argument("--json", action="store_true", help="print JSON")


def _sheet(args: argparse.Namespace) -> dict[str, Any]:
    from ..experiments.sheets import write_sheet

    return write_sheet(args.input, args.folder, args.limit, args.ab, args.seed)


def _ratings(args: argparse.Namespace) -> dict[str, Any]:
    with common.needing_extra("reports"):
        from ..experiments.ratings import score_sheets

    if args.limit:
        raise InputError("every item of a sheet is scored: leave out --limit")
    return score_sheets(args.key, args.input)
