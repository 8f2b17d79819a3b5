"""`peck push`, and the `--push` of the commands that write a repository."""

import argparse
import sys
from typing import Any

from ..processes import is_main


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "upload an export, a data set or a trained model to the Hub, privately"
    parser = commands.add_parser("push", help=summary, description=summary)
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument("push", metavar="REPO", help="as in owner/name")
    _add_public_option(parser)
    parser.set_defaults(run=lambda args: push(args.folder, args))


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add what `push` reads."""
    parser.add_argument("--push", metavar="REPO", help="then upload it to this Hub repository, privately")
    _add_public_option(parser)


def _add_public_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--public", action="store_true", help="let everyone see the upload")


def push(folder: str, args: argparse.Namespace) -> None:
    """Upload a folder, if the options ask for that."""
    if args.push and is_main():
        from ..jobs.publish import push_to_hub

        print(f"Uploaded to {push_to_hub(folder, args.push, private=not args.public)}", file=sys.stderr)
