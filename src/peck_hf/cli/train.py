"""`peck train`. Its options are the fields of each model's config, so the trainer parses them."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from typing import Any


def add_parser(commands: Any) -> None:
    """Add the command."""
    models = commands.add_parser("train", help="train a model").add_subparsers(metavar="MODEL", required=True)
    trained_on = {
        "judge": "Dialogue NLI",
        "expander": "silver profiles",
        "linker": "links",
        "ranker": "dialogues",
        "responder": "dialogues",
    }
    for name, data in trained_on.items():
        parser = models.add_parser(name, help=f"train the {name} on {data}", add_help=False)
        parser.set_defaults(run=_run, trained=name, settings=[], is_shared=True)


def _run(args: argparse.Namespace) -> None:
    from ..training.expander_trainer import ExpanderConfig, train_expander
    from ..training.judge_trainer import JudgeConfig, train_judge
    from ..training.linker_trainer import LinkerConfig, train_linker
    from ..training.ranker_trainer import RankerConfig, train_ranker
    from ..training.recipes import parse_recipe
    from ..training.responder_trainer import ResponderConfig, train_responder

    trainers: dict[str, Any] = {
        "judge": (JudgeConfig, train_judge),
        "expander": (ExpanderConfig, train_expander),
        "linker": (LinkerConfig, train_linker),
        "ranker": (RankerConfig, train_ranker),
        "responder": (ResponderConfig, train_responder),
    }
    config_class, train = trainers[args.trained]
    config = parse_recipe(config_class, args.trained, args.settings)
    with redirect_stdout(sys.stderr):
        metrics = train(config)
    if config.should_save:
        print(json.dumps({"output_dir": config.output_dir, **metrics}))
