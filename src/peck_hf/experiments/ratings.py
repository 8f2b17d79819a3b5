"""Score the sheets that raters have filled."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from statsmodels.stats.inter_rater import fleiss_kappa

from ..data.fields import fields_named, plain_name
from ..data.tables import parse_named_table, read_text
from ..models.errors import InputError, located
from .sheets import KEY_FORMAT

_RATINGS = ("1", "2", "3", "4", "5")
_CHOICES = ("a", "b", "tie")

#: Each item's answer to each question.
type Answers = dict[str, dict[str, str]]


def score_sheets(key_path: str | Path, paths: Sequence[str]) -> dict[str, Any]:
    """Return, for each question, the systems' mean ratings or shares of wins, and the raters' Fleiss' kappa."""
    key = _read_key(key_path)
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise InputError("give each rater's sheet once")
    sheets, report = [_read_sheet(path, key) for path in paths], dict[str, Any]()
    relations = sorted({item["relation"] for item in key["items"].values()} - {""}) if key["is_ab"] else []
    for question in key["questions"]:
        for relation in (None, *relations):
            rows = [
                (item["systems"], [sheet[name][question] for sheet in sheets])
                for name, item in key["items"].items()
                if relation in (None, item["relation"])
            ]
            measures = _wins(rows, key["systems"]) if key["is_ab"] else _means(rows, key["systems"])
            label = f"{question}, {relation}" if relation else question
            report |= {f"{label}: {name}": value for name, value in measures.items()}
    return {"raters": len(sheets), "items": len(key["items"]), **report}


def _means(rows: list[tuple[list[str], list[str]]], systems: list[str]) -> dict[str, float | None]:
    means = {name: fmean(int(each) for own, given in rows if own == [name] for each in given) for name in systems}
    return {**means, "kappa": _kappa([given for _, given in rows], _RATINGS)}


def _wins(rows: list[tuple[list[str], list[str]]], systems: list[str]) -> dict[str, float | None]:
    """Agreement is on the system, and not on the side that chance put it on."""
    outcomes = [f"{name} wins" for name in systems] + ["tie"]
    winners = [
        ["tie" if each == "tie" else f"{own[_CHOICES.index(each)]} wins" for each in given] for own, given in rows
    ]
    shares = {name: fmean(each == name for own in winners for each in own) for name in outcomes}
    return {**shares, "kappa": _kappa(winners, outcomes)}


def _kappa(answers: list[list[str]], options: Sequence[str]) -> float | None:
    """It is undefined for one rater, and where all answers are the same."""
    if len(answers[0]) < 2 or len({each for own in answers for each in own}) < 2:
        return None
    return float(fleiss_kappa([[own.count(option) for option in options] for own in answers]))


def _read_key(path: str | Path) -> dict[str, Any]:
    try:
        key = json.loads(read_text(path))
    except json.JSONDecodeError:
        key = None
    match key:
        case {"format": int(version), "systems": list(), "is_ab": bool(), "questions": list(), "items": dict()}:
            if version > KEY_FORMAT:
                raise InputError(f"{path} was written by a newer peck_hf: upgrade to read it")
            return key
    raise InputError(f"{path} is not the key.json of a sheet")


def _read_sheet(path: str, key: dict[str, Any]) -> Answers:
    text, allowed, answers = read_text(path), _CHOICES if key["is_ab"] else _RATINGS, dict[str, dict[str, str]]()
    with located(path):
        for line, row in parse_named_table(text, ".csv", ["item"]) or ():
            cells = {name: _cell(row, name) for name in ("item", *key["questions"])}
            if (item := cells.pop("item")) not in key["items"] or item in answers:
                raise InputError(f"line {line}: the item {item!r} is not in this key, or stands twice")
            if wrong := [name for name, cell in cells.items() if cell not in allowed]:
                raise InputError(f"line {line}: {wrong[0]} is {cells[wrong[0]]!r}, not one of {', '.join(allowed)}")
            answers[item] = cells
        if missing := [item for item in key["items"] if item not in answers]:
            raise InputError(f"{len(missing)} items are missing, such as {missing[0]}")
    return answers


def _cell(row: dict[str, str], name: str) -> str:
    if not (fields := fields_named(row, [plain_name(name)])):
        raise InputError(f"no column is named {name!r}")
    return row[fields[0]].strip().lower().removesuffix(".0")
