"""Synonyms from WordNet's database files, such as Debian's `wordnet-base` installs."""

import re
from collections import defaultdict
from pathlib import Path

from ..data.tables import read_text

_PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")


def read_synonyms(folder: str | Path) -> dict[str, list[str]]:
    """Return, for each single word, the others that share a sense with it."""
    synonyms: dict[str, set[str]] = defaultdict(set)
    for part in _PARTS_OF_SPEECH:
        for line in read_text(Path(folder, f"data.{part}")).splitlines():
            if line[:1].isdigit():  # the licence stands first, indented
                # After an offset, a file number and a type come the count of words, then each word with an id.
                count, *rest = line.split()[3:]
                words = {re.sub(r"\(\w+\)$", "", word).lower() for word in rest[: 2 * int(count, 16) : 2]}
                single = {word for word in words if "_" not in word}
                for word in single:
                    synonyms[word] |= single - {word}
    return {word: sorted(others) for word, others in synonyms.items() if others}
