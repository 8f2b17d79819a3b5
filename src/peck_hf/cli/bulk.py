"""Run a job over many records, a step at a time: shared among processes, and going on where a stopped run was."""

import argparse
import hashlib
import json
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import __version__, processes
from ..jobs.calls import Record
from ..jobs.kept import last_change
from ..models.errors import InputError
from ..staging import staged_file
from . import common

#: The records of one step, and what gives the results for a slice of so many.
type Loaded = tuple[int, Callable[[slice], Iterable[Record]]]

# A result does not depend on these options, or only through the records.
_FREE_OPTIONS = ("run", "is_shared", "input", "sentences", "output", "json")


@dataclass
class Bulk:
    """One result for each record, in order.

    Attributes:
        load: Loads the models. It is called once the output is known to be writable.
        doing, unit, least: The words of the progress bar, and the fewest records that get one.
        note: Is shown each result, also those that a stopped run made.
    """

    args: argparse.Namespace
    records: Sequence[Record]
    load: Callable[[], Loaded]
    doing: str
    unit: str = "profile"
    least: int = 2
    note: Callable[[Record], object] = id

    def run(self, for_people: Callable[[Record], str], spaced: bool = True) -> None:
        """Print the results, or write them to `--output`, which is replaced only once all are done."""
        if processes.process_count() > 1 and "-" in (self.args.input, self._personas):
            raise InputError("several processes cannot share standard input: name a file")
        if not processes.is_main():
            deque(self._steps(self._start(), 0), 0)
        elif self.args.output in (None, "-"):
            common.emit(self.results(), self.args.output, self.args.json, for_people, spaced)
        else:
            with staged_file(self.args.output, self._name()) as path:
                self._write(path)

    @property
    def _personas(self) -> str | None:
        return getattr(self.args, "personas", None)

    def _start(self) -> Loaded:
        processes.join(self.args.device)
        common.hide_loading_bars()
        return self.load()

    def results(self) -> Iterator[Record]:
        """Yield each result as its step is done."""
        for results in self._steps(self._start(), 0):
            for result in results:
                self.note(result)
                yield result

    def _write(self, path: Path) -> None:
        loaded, is_file = self._start(), path.is_file() or not path.exists()
        done = self._kept(path, loaded[0]) if path.is_file() else 0
        if done:
            print(f"Going on after the {done} records of a stopped run.", file=sys.stderr)
        with path.open("a", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            for results in self._steps(loaded, done):
                for result in results:
                    self.note(result)
                    file.write(common.as_line(result))
                file.flush()
                if is_file:
                    os.fsync(file.fileno())

    def _kept(self, path: Path, step: int) -> int:
        """Cut a stopped run's file back to its whole steps, and return their number of records."""
        done, end, lines = 0, 0, []
        with path.open("rb+") as file:
            for line in file:
                lines += [line] * line.endswith(b"\n")
                if len(lines) == step:
                    for each in lines:
                        self.note(json.loads(each))
                    done, end, lines = done + step, end + sum(map(len, lines)), []
            file.truncate(end)
        return done

    def _steps(self, loaded: Loaded, done: int) -> Iterator[list[Record]]:
        from tqdm import tqdm

        (step, work), total, done = loaded, len(self.records), processes.gathered([done])[0]
        parts = (slice(start, start + step) for start in range(done, total, step))
        is_quiet = total < self.least or not processes.is_main()
        with tqdm(desc=self.doing, total=total, initial=done, unit=self.unit, disable=is_quiet) as bar:
            for results in processes.shared(parts, lambda part: list(work(part))):
                yield results
                bar.update(len(results))

    def _name(self) -> str | None:
        """Return a hash of all that the results depend on, if that can be known."""
        if self._personas and not Path(self._personas).is_file():
            return None
        options: dict[str, Any] = {name: each for name, each in vars(self.args).items() if name not in _FREE_OPTIONS}
        changes = [last_change(options.get(name)) for name in ("model", "judge")]
        changes += [Path(self._personas).stat().st_mtime] if self._personas else []
        digest = hashlib.sha256(ascii([__version__, self.doing, options, changes]).encode())
        for record in self.records:
            digest.update(ascii(record).encode())
        return digest.hexdigest()
