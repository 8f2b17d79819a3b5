"""Options and output that several commands share."""

import argparse
import json
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any

from ..data.profiles import as_record, read_profiles
from ..models.errors import InputError
from ..staging import staged_file


def add_profile_options(parser: argparse.ArgumentParser) -> None:
    """Add the sentences of one profile, and `--input`."""
    parser.add_argument("sentences", nargs="*", metavar="SENTENCE", help="one profile, in the first person")
    parser.add_argument(
        "--input", metavar="FILE", help="profiles as text, JSON, JSON Lines or CSV; - is standard input"
    )


def profiles(args: argparse.Namespace) -> list[dict[str, Any]]:
    """Return the records that those options name."""
    if bool(args.sentences) == bool(args.input):
        raise InputError('give either sentences, such as "I love hiking.", or --input FILE')
    return read_profiles(args.input) if args.input else [_typed_profile(args.sentences)]


def _typed_profile(arguments: list[str]) -> dict[str, Any]:
    if files := [argument for argument in arguments if re.fullmatch(r"\S+\.[a-z]{2,7}", argument, re.IGNORECASE)]:
        raise InputError(f"{files[0]} looks like a file: read it with --input")
    if (
        len(arguments) > 1
        and all(len(argument.split()) == 1 for argument in arguments)
        and "i" in map(str.lower, arguments)
    ):
        raise InputError('put each sentence in quotes, as in "I love hiking."')
    return as_record("\n\n".join(arguments))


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


def with_progress(results: Iterable[Any], doing: str, total: int) -> Iterable[Any]:
    """Show a bar while the results for several profiles arrive."""
    from tqdm import tqdm

    return tqdm(results, doing, total, unit="profile", disable=total == 1)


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
