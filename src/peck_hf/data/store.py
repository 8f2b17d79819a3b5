"""A model's answers, kept on disk so that a build resumes and a rebuild asks only what is new."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.constants import HF_HOME
from tqdm.auto import tqdm

type Question = tuple[str, str]


def fingerprint(model: Any) -> str:
    """Hash a model's labels and weights: its name would stay the same when it is trained again."""
    digest = hashlib.sha256(repr(sorted(model.config.id2label.items())).encode())
    for tensor in model.state_dict().values():
        digest.update(tensor.detach().cpu().flatten().contiguous().view(torch.uint8).numpy())
    return digest.hexdigest()[:16]


class Store[Answer: (float, str)]:
    """Answers questions from a file in `folder`, and hands those that it lacks to `ask`.

    Args:
        folder: By default, `peck` in the Hugging Face cache.
        kind: What the answers are, as one word.
        chunk: How many are asked for between two writes.
    """

    def __init__(
        self,
        folder: str | Path | None,
        kind: str,
        model: Any,
        ask: Callable[[list[Question]], Sequence[Answer]],
        chunk: int,
    ) -> None:
        self.fingerprint = fingerprint(model)
        self.path = Path(folder or Path(HF_HOME, "peck"), f"{kind}-{self.fingerprint}.sqlite")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._kind, self._chunk = kind, chunk
        self._ask: Callable[[list[Question]], Sequence[Answer]] = ask

    def __call__(self, questions: Sequence[Question]) -> list[Answer]:
        with closing(sqlite3.connect(self.path, timeout=60)) as file:
            file.execute(
                f"CREATE TABLE IF NOT EXISTS {self._kind} (first TEXT, second TEXT, answer,"
                " PRIMARY KEY (first, second)) WITHOUT ROWID"
            )
            known = {(first, second): answer for first, second, answer in file.execute(f"SELECT * FROM {self._kind}")}
            missing = [question for question in dict.fromkeys(questions) if question not in known]
            with tqdm(total=len(missing), desc=self._kind.capitalize(), disable=len(missing) < self._chunk) as progress:
                for start in range(0, len(missing), self._chunk):
                    chunk = missing[start : start + self._chunk]
                    new = dict(zip(chunk, self._ask(chunk), strict=True))
                    with file:
                        rows = [(first, second, answer) for (first, second), answer in new.items()]
                        file.executemany(f"REPLACE INTO {self._kind} VALUES (?, ?, ?)", rows)
                    known |= new
                    progress.update(len(chunk))
        return [known[question] for question in questions]
