"""The `peck` command. Each subcommand imports its job only when it runs, so that `--help` is instant."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from ..models.errors import InputError
from ..processes import process_count
from . import augment, chat, check, data, debias, demo, evaluate, expand, export, link, push, rank, train


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 1 for a contradiction that `check` found, 2 for a user's mistake."""
    parser = _Parser(prog="peck", description="Expand a persona with commonsense, without contradicting it.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (expand, check, link, augment, rank, chat, demo, data, train, debias, evaluate, export, push):
        command.add_parser(commands)
    try:
        args, extra = parser.parse_known_args(argv)
        if hasattr(args, "settings"):
            args.settings = extra
        elif hasattr(args, "sentences") and not any(re.match(r"-\S", word) for word in extra):
            args.sentences += extra  # argparse stops collecting them at the first option
        elif extra:
            parser.error(f"unrecognized arguments: {' '.join(extra)}")
        if process_count() > 1 and not getattr(args, "is_shared", False):
            raise InputError("this command runs in one process: start it without `accelerate launch`")
        return args.run(args) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"peck: error: {' '.join(str(error).split())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
