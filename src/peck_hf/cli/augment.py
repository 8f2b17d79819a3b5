"""`peck augment`."""

import argparse
from itertools import count
from typing import Any

from . import common
from .bulk import Bulk, Loaded


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "add to dialogues the personas that their utterances reveal"
    parser = commands.add_parser("augment", help=summary, description=summary)
    parser.add_argument("--input", required=True, metavar="FILE", help="dialogues in any form; - is standard input")
    common.add_personas_option(parser)
    common.add_column_options(parser, "--personas")
    parser.add_argument(
        "--top-k", type=common.positive, default=1, metavar="K", help="links to try for each (default: 1)"
    )
    parser.add_argument("--no-guard", action="store_true", help="keep links that are unsaid or contradictory")
    common.add_output_option(parser)
    common.add_model_option(parser, "a linker")
    common.add_judge_option(parser)
    common.add_runtime_options(parser)
    common.add_exact_option(parser)
    parser.set_defaults(run=_run, is_shared=True)


def _run(args: argparse.Namespace) -> None:
    from ..data.dialogues import heard_so_far
    from ..jobs.augment import RECORDS_PER_CALL, augment_records, load_augmenter, read_to_augment

    common.check_personas_option(args)
    records, numbers = read_to_augment(args.input), count(1)

    def for_people(record: dict[str, Any]) -> str:
        lines = [[f"{turn.speaker + ':':<8} {turn.text}"] for turn in heard_so_far(record).turns]
        for link in record["linked"]:
            lines[link["turn"]].append(f"         + {link['persona'].strip()}  ({link['score']:.2f})")
        return f"Dialogue {next(numbers)}:\n" * (len(records) > 1) + "\n".join(line for own in lines for line in own)

    def load() -> Loaded:
        from ..jobs.link import given_personas
        from ..jobs.loading import load_judge, load_linker

        personas = given_personas(common.with_column(args.personas, args))
        linker = load_linker(args.model, args.device, exact=args.exact)
        options = {"trust_remote_code": args.trust_remote_code, "exact": args.exact}
        judge = None if args.no_guard else load_judge(args.judge, args.device, **options)
        augmenter = load_augmenter(linker, personas, args.top_k, judge)
        return RECORDS_PER_CALL, lambda part: augment_records(records[part], augmenter)

    Bulk(args, records, load, "Augmenting", "dialogue", least=50).run(for_people)
