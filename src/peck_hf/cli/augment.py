"""`peck augment`."""

import argparse
from collections.abc import Iterator
from itertools import count
from typing import Any

from . import common


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "add to dialogues the personas that their utterances reveal"
    parser = commands.add_parser("augment", help=summary, description=summary)
    parser.add_argument("--input", required=True, metavar="FILE", help="dialogues in any form; - is standard input")
    common.add_personas_option(parser)
    parser.add_argument(
        "--top-k", type=common.positive, default=1, metavar="K", help="links to try for each (default: 1)"
    )
    parser.add_argument("--no-guard", action="store_true", help="keep links that are unsaid or contradictory")
    common.add_output_option(parser)
    common.add_model_option(parser, "a linker")
    common.add_judge_option(parser)
    common.add_runtime_options(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    from ..data.dialogues import heard_so_far
    from ..jobs.augment import read_to_augment

    common.check_personas_option(args)
    records, numbers = read_to_augment(args.input), count(1)

    def for_people(record: dict[str, Any]) -> str:
        lines = [[f"{turn.speaker + ':':<8} {turn.text}"] for turn in heard_so_far(record).turns]
        for link in record["linked"]:
            lines[link["turn"]].append(f"         + {link['persona'].strip()}  ({link['score']:.2f})")
        return f"Dialogue {next(numbers)}:\n" * (len(records) > 1) + "\n".join(line for own in lines for line in own)

    common.emit(_augmented(records, args), args.output, args.json, for_people)


def _augmented(records: list[dict[str, Any]], args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    from ..jobs.augment import augment_records, load_augmenter
    from ..jobs.link import given_personas
    from ..jobs.loading import load_judge, load_linker

    common.hide_loading_bars()
    personas, linker = given_personas(args.personas), load_linker(args.model, args.device)
    judge = None if args.no_guard else load_judge(args.judge, args.device, trust_remote_code=args.trust_remote_code)
    results = augment_records(records, load_augmenter(linker, personas, args.top_k, judge))
    yield from common.with_progress(results, "Augmenting", len(records), "dialogue", least=50)
