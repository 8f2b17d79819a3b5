"""The counts of the PECK paper's tables 6 and 7, for our build."""

from typing import Any

from ..models.sentences import RELATIONS
from .anchors import Anchor, Tally
from .silver_builder import profile_count


def silver_statistics(splits: dict[str, list[Anchor]], tally: Tally) -> dict[str, Any]:
    """Return the counts of a build. As in the paper, "positive" anchors are affirmative and "negative" ones negated."""
    anchors = [anchor for split in splits.values() for anchor in split]
    groups = {
        "positive": [anchor for anchor in anchors if anchor.kind == "original"],
        "negative": [anchor for anchor in anchors if anchor.kind != "original"],
        "all": anchors,
    }
    return {
        "fates": {name: dict((+counts).most_common()) for name, counts in vars(tally).items()},
        "splits": {name: _counts(split) for name, split in splits.items()},
        "polarity": {name: _counts(group) for name, group in groups.items()},
    }


def _counts(anchors: list[Anchor]) -> dict[str, Any]:
    profiles = sum(map(profile_count, anchors))
    # A profile spends one tail of each relation on its sub-persona. The rest are its expandable personas.
    expandable = {relation: sum(len(anchor.positives[relation][1:]) for anchor in anchors) for relation in RELATIONS}
    return {
        "anchors": len(anchors),
        "profiles": profiles,
        "profiles_per_anchor": profiles / max(len(anchors), 1),
        "expandable_per_profile": {relation: count / max(len(anchors), 1) for relation, count in expandable.items()},
    }


def statistics_markdown(statistics: dict[str, Any]) -> str:
    """Return the statistics as Markdown tables."""
    fates = [
        [name, fate, f"{count:,}"] for name, counts in statistics["fates"].items() for fate, count in counts.items()
    ]
    groups = statistics["polarity"] | statistics["splits"]
    sizes = [
        [name, f"{group['anchors']:,}", f"{group['profiles']:,}", f"{group['profiles_per_anchor']:.2f}"]
        for name, group in groups.items()
    ]
    expandable = [
        [name, *(f"{mean:.2f}" for mean in group["expandable_per_profile"].values())]
        for name, group in statistics["polarity"].items()
    ]
    return "\n\n".join(
        [
            "What was kept, and why the rest went:",
            _table(["of", "fate", "count"], fates),
            "Anchors and silver profiles (the paper's table 6):",
            _table(["", "anchors", "profiles", "profiles per anchor"], sizes),
            "Expandable personas per profile, averaged over anchors (the paper's table 7):",
            _table(["", *RELATIONS], expandable),
        ]
    )


def _table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths, strict=True)) + " |" for line in lines)
