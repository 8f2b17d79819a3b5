"""JSON and JSON Lines."""

import json
import re
from typing import Any

from ..models.errors import InputError

_SPACE = re.compile(r"\s*")


def parse_json_values(text: str) -> list[tuple[int, Any]]:
    """Return each top-level JSON value with the line that it starts on, be there one value or one a line."""
    decoder = json.JSONDecoder()
    values = []
    position, line = 0, 1
    while (start := position + len(_SPACE.match(text, position)[0])) < len(text):  # type: ignore[index]
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
        except RecursionError, ValueError:
            raise InputError(f"line {line}: the JSON is nested too deeply, or a number is too long") from None
        values.append((line, value))
        line += text.count("\n", start, position)
    return values
