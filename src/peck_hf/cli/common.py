"""Options and output that several commands share."""

import argparse
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from ..data.profiles import as_record, read_profiles
from ..data.sources import Column
from ..models.errors import InputError
from ..staging import staged_file


def add_profile_options(parser: argparse.ArgumentParser) -> None:
    """Add the sentences of one profile, and `--input`."""
    parser.add_argument("sentences", nargs="*", metavar="SENTENCE", help="one profile")
    parser.add_argument(
        "--input",
        metavar="FILE",
        help="profiles as text, JSON, CSV, Parquet or a card; - is standard input",
    )
    add_column_options(parser, "--input")


def add_column_options(parser: argparse.ArgumentParser, option: str) -> None:
    """Add what `with_column` reads."""
    about = f"the column of {option} that holds the profiles; with it, that can be a data set's Hub id or folder"
    parser.add_argument("--column", metavar="NAME", help=about)
    parser.add_argument("--split", metavar="NAME", help="that data set's split (default: all)")
    parser.add_argument("--subset", metavar="NAME", help="its config")


def with_column(path: str, args: argparse.Namespace) -> Any:
    """Return a source for the readers."""
    if (args.split or args.subset) and not args.column:
        raise InputError("--split and --subset need --column")
    return Column(path, args.column, args.split, args.subset) if args.column else path


def profiles(args: argparse.Namespace, option: str = "--input") -> list[dict[str, Any]]:
    """Return the records that those options name."""
    if bool(args.sentences) == bool(args.input):
        raise InputError('give either sentences, such as "I love hiking.", or --input FILE')
    return read_profiles(with_column(args.input, args)) if args.input else [_typed_profile(args.sentences, option)]


def _typed_profile(arguments: list[str], option: str) -> dict[str, Any]:
    if files := [argument for argument in arguments if looks_like_a_file(argument)]:
        raise InputError(f"{files[0]} looks like a file: read it with {option}")
    if (
        len(arguments) > 1
        and all(len(argument.split()) == 1 for argument in arguments)
        and "i" in map(str.lower, arguments)
    ):
        raise InputError('put each sentence in quotes, as in "I love hiking."')
    return as_record("\n\n".join(arguments))


def looks_like_a_file(argument: str) -> bool:
    """Tell whether a typed sentence is one word with a file's ending."""
    return bool(re.fullmatch(r"\S+\.[a-z]{2,7}", argument, re.IGNORECASE))


def positive(text: str) -> int:
    """Parse a count."""
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def add_model_option(parser: argparse.ArgumentParser, what: str) -> None:
    """Add `--model`."""
    parser.add_argument("--model", metavar="FOLDER_OR_HUB_ID", help=f"{what} (default: the bundled one)")


def add_personas_option(parser: argparse.ArgumentParser, required: bool = True) -> None:
    """Add `--personas`."""
    forms = "one a line, any profile or dialogue file, or saved personas"
    parser.add_argument("--personas", required=required, metavar="FILE", help=forms)


def check_personas_option(args: argparse.Namespace) -> None:
    """Refuse personas that could not be read, or would be lost."""
    if args.input == args.personas == "-":
        raise InputError("--input and --personas cannot both be standard input")
    if args.output and Path(args.output).resolve() == Path(args.personas).resolve():
        raise InputError(f"the output would replace the personas in {args.personas}: name another file")


def add_judge_option(parser: argparse.ArgumentParser) -> None:
    """Add `--judge`."""
    parser.add_argument("--judge", metavar="FOLDER_OR_HUB_ID", help="any NLI model (default: the bundled judge)")


def add_judge_cache_options(parser: argparse.ArgumentParser) -> None:
    """Add `--dtype` and `--cache`, for a build that asks a judge many times."""
    parser.add_argument("--dtype", choices=["float32", "bfloat16", "float16"], default="float32", help="the judge's")
    parser.add_argument("--cache", metavar="DIR", help="where answers are kept (default: the Hugging Face cache)")


def add_device_option(parser: argparse.ArgumentParser) -> None:
    """Add `--device`."""
    parser.add_argument("--device", help="cpu, cuda, cuda:1, mps, ... (default: the accelerator, if there is one)")


def add_runtime_options(parser: argparse.ArgumentParser, runs_judge: bool = True) -> None:
    """Add `--device`, `--json` and, for a judge, `--trust-remote-code`."""
    add_device_option(parser)
    if runs_judge:
        parser.add_argument(
            "--trust-remote-code", action="store_true", help="let a judge, or a chat's generator, run its own code"
        )
    parser.add_argument("--json", action="store_true", help="print JSON Lines")


def add_exact_option(parser: argparse.ArgumentParser) -> None:
    """Add `--exact`."""
    parser.add_argument("--exact", action="store_true", help="compute in fp32, and not in the faster int8")


def runtime(args: argparse.Namespace) -> tuple[str | None, bool, bool]:
    """Return the last arguments of the loaders: the device, whether remote code is trusted, and `--exact`."""
    return args.device, args.trust_remote_code, args.exact


def add_output_option(parser: argparse.ArgumentParser) -> None:
    """Add `--output`."""
    parser.add_argument("--output", metavar="FILE", help="write JSON Lines to this file")


@contextmanager
def needing_extra(name: str) -> Iterator[None]:
    """Name the extra to install, if an import misses one of its libraries."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f'this needs {error.name}: pip install "peck_hf[{name}]"') from None


def add_plot_option(parser: argparse.ArgumentParser, what: str) -> None:
    """Add `--plot`."""
    parser.add_argument("--plot", type=_figure_path, metavar="FILE", help=f"draw {what} as a PNG, SVG or PDF")


def _figure_path(text: str) -> str:
    if Path(text).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise argparse.ArgumentTypeError(f"{text!r} does not end with .png, .svg or .pdf")
    return text


def plots(args: argparse.Namespace) -> Any:
    """Return the module that draws, if `--plot` is given. Ask before the work, since its libraries may be missing."""
    with needing_extra("reports"):
        return import_module("peck_hf.experiments.plots") if args.plot else None


def hide_loading_bars() -> None:
    """Turn off transformers' bar for each model that it reads from disk. Downloads still show theirs."""
    from transformers.utils import logging

    logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **{**kwargs, "disable": True}))


def as_line(record: Any) -> str:
    """Return a record as a line of an output file."""
    return json.dumps(record, ensure_ascii=False) + "\n"


def emit(
    records: Iterable[Any], output: str | None, as_json: bool, for_people: Callable[[Any], str], spaced: bool = True
) -> None:
    """Print each record as it comes, or write them all to `output`, which is replaced only once all are done."""
    if output and output != "-":
        with staged_file(output) as path, path.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(map(as_line, records))
        return
    for number, record in enumerate(records):
        text = json.dumps(record) if as_json or output else "\n" * bool(number and spaced) + for_people(record)
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
