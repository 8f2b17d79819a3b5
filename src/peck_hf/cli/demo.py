"""`peck demo`."""

import argparse
from typing import Any

from . import common


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "try a persona in the browser, on this computer only"
    parser = commands.add_parser("demo", help=summary, description=summary)
    parser.add_argument("--port", type=common.positive, help="(default: the first free one from 7860)")
    common.add_personas_option(parser, required=False)
    common.add_model_option(parser, "an expander")
    common.add_device_option(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    with common.needing_extra("demo"):
        from ..demo.app import launch

    common.hide_loading_bars()
    launch(args.personas, args.model, args.device, server_name="127.0.0.1", server_port=args.port)
