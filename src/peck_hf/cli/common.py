"""Options and output that several commands share."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable
from typing import Any

from ..staging import staged_file


def add_model_option(parser: argparse.ArgumentParser, what: str) -> None:
    """Add `--model`."""
    parser.add_argument("--model", metavar="FOLDER_OR_HUB_ID", help=f"{what} (default: the bundled one)")


def add_judge_option(parser: argparse.ArgumentParser) -> None:
    """Add `--judge`."""
    parser.add_argument("--judge", metavar="FOLDER_OR_HUB_ID", help="any NLI model (default: the bundled judge)")


def add_runtime_options(parser: argparse.ArgumentParser) -> None:
    """Add `--device`, `--trust-remote-code` and `--json`."""
    parser.add_argument("--device", help="cpu, cuda, cuda:1, mps, ... (default: the accelerator, if there is one)")
    parser.add_argument("--trust-remote-code", action="store_true", help="let a judge from the Hub run its own code")
    parser.add_argument("--json", action="store_true", help="print JSON Lines")


def add_output_option(parser: argparse.ArgumentParser) -> None:
    """Add `--output`."""
    parser.add_argument("--output", metavar="FILE", help="write JSON Lines to this file")


def hide_loading_bars() -> None:
    """Turn off transformers' bar for each model that it reads from disk. Downloads still show theirs."""
    from transformers.utils import logging

    logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **{**kwargs, "disable": True}))


def emit(records: Iterable[Any], output: str | None, as_json: bool, for_people: Callable[[Any], str]) -> None:
    """Print each record as it comes, or write them all to `output`, which is replaced only once all are done."""
    if output and output != "-":
        with staged_file(output) as path, path.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        return
    for number, record in enumerate(records):
        text = json.dumps(record) if as_json or output else "\n" * bool(number) + for_people(record)
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
