"""Text files and tables as people save them."""

import csv
import io
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..models.errors import InputError
from .fields import plain_name

MAX_FILE_BYTES = 2**30

# "I value looks, personality, and humor." is no header, though one of its parts names a column.
_PROSE = re.compile(r"^\W*[Ii][ '\u2019]|[a-z] [a-z]+ ?[.!]\s*$")
_FENCED = re.compile(r"```\w*(\n.*\n)```\s*", re.DOTALL)


def source_name(path: str | Path) -> str:
    """Return what an error calls a path."""
    return "standard input" if str(path) == "-" else str(path)


def read_bytes(path: str | Path) -> bytes:
    """Read a file, or standard input for "-"."""
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        else:
            data = Path(path).read_bytes() if Path(path).stat().st_size <= MAX_FILE_BYTES else None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if data is None or len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than {MAX_FILE_BYTES // 2**30} GiB: split it")
    return data


def read_text(path: str | Path) -> str:
    """Read a UTF-8 file, or standard input for "-". The lines of a Markdown fence around it are left blank."""
    try:
        text = io.TextIOWrapper(io.BytesIO(read_bytes(path)), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    return fenced[1] if (fenced := _FENCED.fullmatch(text)) else text


def parse_table(
    text: str, is_key_column: Callable[[str], bool], may_be_prose: bool = False, lone_separator: str = ","
) -> list[tuple[int, dict[str, str]]] | None:
    """Return the line number and cells of each row below the header, or None if there is no header.

    The header is the first row with a key column, under whichever separator gives it one. Titles above it and empty
    rows are passed over.

    Args:
        may_be_prose: Then one word is a title, and "call, text, anything" a header only if all rows are as wide.
        lone_separator: What to assume where the header has one cell.
    """
    csv.field_size_limit(MAX_FILE_BYTES)  # the default refuses a cell that holds a long dialogue
    found = _find_header(text, is_key_column)
    if found is None:
        return None
    separator, header_line = found
    lines = io.StringIO(text).readlines()[header_line:]
    if separator not in lines[0]:
        if may_be_prose:
            return None
        separator = lone_separator
    if may_be_prose and f"{separator} " in lines[0]:
        widths = [len(cells) for cells in csv.reader(lines, delimiter=separator) if "".join(cells).strip()]
        if len(widths) == 1 or len(set(widths)) > 1:
            return None
    reader = csv.reader(lines, delimiter=separator, strict=True)
    rows = []
    try:
        header = [name.strip() for name in next(reader)]
        if repeated := [name for name in header if name and header.count(name) > 1]:
            raise InputError(f"line {header_line + 1}: two columns are named {repeated[0]!r}")
        for cells in reader:
            line = header_line + reader.line_num
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(f"line {line}: more cells than the header has; quote cells that hold {separator!r}")
            if any(cell.strip() for cell in cells):
                padded = cells + [""] * (len(header) - len(cells))
                named = enumerate(zip(header, padded, strict=False), start=1)
                rows.append((line, {name or f"column {at}": cell for at, (name, cell) in named if name or cell}))
    except csv.Error as error:
        raise InputError(f"line {header_line + reader.line_num}: broken table: {error}") from None
    return rows


def parse_named_table(text: str, suffix: str, usual: Sequence[str]) -> list[tuple[int, Any]] | None:
    """Return the rows of a table with a column of one of these plain names, or None if the file is plain text."""
    is_table = suffix in (".csv", ".tsv")
    rows = parse_table(text, lambda name: plain_name(name) in usual, not is_table, "\t" if suffix == ".tsv" else ",")
    if is_table:
        if rows is None:
            raise InputError(f"no column is named {usual[0]!r}")
        return list(rows)
    return list(rows) if rows and len(rows[0][1]) > 1 else None


def without_title(text: str, usual: Sequence[str]) -> str:
    """Return plain text with its first line blank, if that only says what follows, as "Persona" does."""
    first = text.lstrip().partition("\n")[0]
    return text.replace(first, "", 1) if plain_name(first.strip("#: ")) in usual else text


def _find_header(text: str, is_key_column: Callable[[str], bool]) -> tuple[str, int] | None:
    lines = text.split("\n", 20)[:20]
    headers = [
        (len(cells) > 1, -number, separator)
        for number, line in enumerate(lines)
        if not _PROSE.search(line)
        for separator in ",;\t|"
        for cells in [next(csv.reader([line], delimiter=separator), [])]
        if any(is_key_column(cell.strip()) for cell in cells)
    ]
    # A row of several columns beats a title that happens to be a column's name.
    best = max(headers, key=lambda header: header[:2], default=None)
    return None if best is None else (best[2], -best[1])
