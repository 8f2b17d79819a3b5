"""Blinded sheets for the PECK paper's human studies: ratings from 1 to 5, and A/B tests."""

import csv
import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..data.dialogues import heard_so_far
from ..data.profiles import as_record, parse_profiles
from ..data.records import convert_each
from ..data.sources import read_values
from ..models.errors import InputError
from ..models.profile import as_expansions
from ..staging import has_visible_files, staged_folder

KEY_FORMAT = 1

_QUESTIONS = {
    "expansions": ["engagement", "relevance", "intra-consistency", "inter-consistency"],
    "replies": ["engagement", "diversity", "relevance", "consistency"],
}


class Prompt(NamedTuple):
    """What every system was given: a profile, and an anchor with its relation or else a talk."""

    profile: str
    context: str
    relation: str


def write_sheet(paths: Sequence[str], folder: str | Path, count: int, is_ab: bool, seed: int | None) -> dict[str, int]:
    """Write `sheet.csv` for the raters, and `key.json`, which alone says whose each text is.

    Args:
        paths: Each system's output of `peck expand` or `peck chat`, for the same inputs.
        count: How many of those inputs to draw.
    """
    if len(set(paths)) < len(paths) or (is_ab and len(paths) != 2):
        raise InputError("give each system's file once, and two for an A/B test")
    if Path(folder).is_dir() and has_visible_files(Path(folder)):
        raise InputError(f"{folder} is not empty, and a sheet cannot be scored without its own key: name a new folder")
    systems, rng = {path: _texts(path) for path in paths}, random.Random(seed)
    if not (common := sorted(set.intersection(*map(set, systems.values())))):
        raise InputError("the files have no input in common")
    prompts = rng.sample(common, min(count, len(common)))
    questions = _QUESTIONS["expansions" if prompts[0].relation else "replies"]
    questions = [each for each in questions if "consistency" in each or not is_ab]
    sides = (
        [(each, rng.sample(paths, 2)) for each in prompts]
        if is_ab
        else [(each, [one]) for each in prompts for one in paths]
    )
    rng.shuffle(sides)
    items = {f"item-{rng.getrandbits(48):012x}": each for each in sides}
    with staged_folder(folder, "sheet") as staged:
        with (staged / "sheet.csv").open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            sheet = csv.writer(file)
            sheet.writerow(["item", "profile", "context", *(["A", "B"] if is_ab else ["text"]), *questions])
            for name, (prompt, own) in items.items():
                cells = [prompt.profile, prompt.context, *(rng.choice(systems[each][prompt]) for each in own)]
                sheet.writerow([name, *map(_as_text, cells), *[""] * len(questions)])
        listed = {name: {"systems": own, "relation": prompt.relation} for name, (prompt, own) in items.items()}
        key = {"format": KEY_FORMAT, "systems": list(paths), "is_ab": is_ab, "questions": questions, "items": listed}
        (staged / "key.json").write_text(json.dumps(key, indent=2))
    return {"rows": len(items)}


def _texts(path: str) -> dict[Prompt, list[str]]:
    found: dict[Prompt, list[str]] = {}
    name, values = read_values(path, parse_profiles)
    for own in convert_each(values, name, "record", _written):
        for prompt, text in own:
            found.setdefault(prompt, []).append(text)
    return found


def _written(value: Any) -> list[tuple[Prompt, str]]:
    if isinstance(value, dict) and isinstance(value.get("reply"), str):
        talk = heard_so_far(value)
        return [(Prompt("\n".join(talk.persona), "\n".join(turn.text for turn in talk.turns), ""), value["reply"])]
    record = as_record(value)
    return [
        (Prompt("\n".join(record["persona"]), each["anchor"], each["relation"]), each["text"])
        for each in as_expansions(record.get("expansions"))
    ]


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from reading a cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
