"""`peck expand`."""

import argparse
import json
from itertools import count
from pathlib import Path
from typing import Any

from ..data.character_cards import is_card, write_png_card
from ..models.errors import InputError
from ..processes import is_main
from ..staging import staged_file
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

    bulk, suffix = Bulk(args, records, load, "Expanding"), Path(args.output or "").suffix.lower()
    if suffix == ".png" and Path(args.input or "").suffix.lower() != ".png":
        raise InputError("only a character card's picture can be copied to a PNG: name a .json or .jsonl file")
    if suffix in (".json", ".png") and len(records) == 1 and is_card(records[0]) and is_main():
        with staged_file(args.output) as path:
            [result] = bulk.results()
            _write_card(result, args.input, path, suffix)
    else:
        bulk.run(for_people)


def _write_card(result: dict[str, Any], source: str, path: Path, suffix: str) -> None:
    if suffix == ".png":
        write_png_card(source, path, result["expansions"])
    else:
        card = {name: cell for name, cell in result.items() if name not in ("persona", "expansions", "rejected")}
        path.write_text(json.dumps(card, indent=2, ensure_ascii=False) + "\n", "utf-8", "backslashreplace")


def _as_lines(record: dict[str, Any]) -> str:
    lines = {sentence: [sentence.strip()] for sentence in record["persona"]}
    for each in record["expansions"]:
        lines[each["anchor"]].append(f"  {each['relation']:<8}  {each['text']}")
    for each in record["rejected"]:
        lines[each["anchor"]].append(f"  rejected  {each['text']}  (contradicts: {each['conflicts_with'].strip()})")
    return "\n\n".join("\n".join(own) for own in lines.values())
