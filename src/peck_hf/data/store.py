"""A model's answers, kept on disk so that a build resumes and a rebuild asks only what is new."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import batched
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.constants import HF_HOME
from tqdm.auto import tqdm

from ..processes import gathered, is_main, shared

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
        is_int8: Whether the model answers in int8. Those answers are kept apart.
    """

    def __init__(
        self,
        folder: str | Path | None,
        kind: str,
        model: Any,
        ask: Callable[[list[Question]], Sequence[Answer]],
        chunk: int,
        is_int8: bool = False,
    ) -> None:
        self.fingerprint = fingerprint(model)
        self.path = Path(folder or Path(HF_HOME, "peck"), f"{kind}-{self.fingerprint}{'-int8' * is_int8}.sqlite")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._kind, self._chunk = kind, chunk
        self._ask: Callable[[list[Question]], Sequence[Answer]] = ask

    def __call__(self, questions: Sequence[Question]) -> list[Answer]:
        with closing(sqlite3.connect(self.path, timeout=60)) as file:
            file.execute(
                f"CREATE TABLE IF NOT EXISTS {self._kind} (first TEXT, second TEXT, answer,"
                " PRIMARY KEY (first, second)) WITHOUT ROWID"
            )
            query = f"SELECT answer FROM {self._kind} WHERE first = ? AND second = ?"
            known = {question: row[0] for question in set(questions) for row in file.execute(query, question)}
            missing = [question for question in dict.fromkeys(questions) if question not in known]
            # Each process keeps all answers, since they may be on machines of their own.
            missing = list(dict.fromkeys(gathered(missing)))
            is_quiet = len(missing) < self._chunk or not is_main()
            with tqdm(total=len(missing), desc=self._kind.capitalize(), disable=is_quiet) as progress:
                for new in shared(batched(missing, self._chunk, strict=False), self._answers):
                    with file:
                        rows = [(first, second, answer) for (first, second), answer in new.items()]
                        file.executemany(f"REPLACE INTO {self._kind} VALUES (?, ?, ?)", rows)
                    known |= new
                    progress.update(len(new))
        return [known[question] for question in questions]

    def _answers(self, questions: Sequence[Question]) -> dict[Question, Answer]:
        return dict(zip(questions, self._ask(list(questions)), strict=True))
