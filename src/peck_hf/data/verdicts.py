"""The judge's verdicts, kept on disk so that a build resumes and a rebuild asks only what is new."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import torch
from tqdm.auto import tqdm

from ..models.judge import Judge, Pair

_CHUNK = 4096


def fingerprint(judge: Judge) -> str:
    """Hash a judge's labels and weights: its name would stay the same when it is trained again."""
    digest = hashlib.sha256(repr(sorted(judge.model.config.id2label.items())).encode())
    for tensor in judge.model.state_dict().values():
        digest.update(tensor.detach().cpu().flatten().contiguous().view(torch.uint8).numpy())
    return digest.hexdigest()[:16]


class StoredVerdicts:
    """Tells which pairs are contradictions, asking the judge only about those that `folder` lacks."""

    def __init__(self, judge: Judge, folder: str | Path) -> None:
        self.judge = judge
        self.fingerprint = fingerprint(judge)
        self.path = Path(folder, f"verdicts-{self.fingerprint}.sqlite")
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def __call__(self, pairs: Sequence[Pair]) -> list[bool]:
        with closing(sqlite3.connect(self.path, timeout=60)) as store:
            store.execute(
                "CREATE TABLE IF NOT EXISTS verdicts (premise TEXT, hypothesis TEXT, contradiction REAL,"
                " PRIMARY KEY (premise, hypothesis)) WITHOUT ROWID"
            )
            known = {
                (premise, hypothesis): value for premise, hypothesis, value in store.execute("SELECT * FROM verdicts")
            }
            missing = sorted(set(pairs) - set(known))
            with tqdm(total=len(missing), desc="Judging", unit="pair", disable=len(missing) < _CHUNK) as progress:
                for start in range(0, len(missing), _CHUNK):
                    chunk = missing[start : start + _CHUNK]
                    new = {pair: verdict.contradiction for pair, verdict in zip(chunk, self.judge(chunk), strict=True)}
                    with store:
                        store.executemany(
                            "REPLACE INTO verdicts VALUES (?, ?, ?)", [(*pair, new[pair]) for pair in new]
                        )
                    known |= new
                    progress.update(len(chunk))
        return [known[pair] >= self.judge.threshold for pair in pairs]
