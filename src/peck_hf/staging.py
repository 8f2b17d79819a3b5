"""Write beside the target and swap at the end, so that a failure never leaves half a result."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .models.errors import InputError
from .processes import is_main

_MANIFEST = ".peck-files"
_PARTIAL = ".peck-partial-"


@contextmanager
def _scratch(folder: Path, name: str, target: str | Path) -> Iterator[Path]:
    """Yield a hidden folder on the target's own disk, from where a move is atomic, and keep other runs out of it.

    It holds whatever a stopped run left there, and is removed once it is empty.
    """
    from filelock import FileLock, Timeout  # `peck --help` does not wait for it

    home = folder / f"{_PARTIAL}{hashlib.sha256(os.fsencode(name)).hexdigest()[:12]}"
    scratch, lock = home / "work", FileLock(home / "lock", timeout=0)
    try:
        home.mkdir(0o700, parents=True, exist_ok=True)
        lock.acquire()
        scratch.mkdir(exist_ok=True)
    except Timeout:
        raise InputError(f"another run is writing {target}") from None
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from None
    try:
        yield scratch
    finally:
        if not any(scratch.iterdir()):
            shutil.rmtree(home, ignore_errors=True)
        lock.release()


@contextmanager
def emptied_scratch(folder: Path, target: str | Path) -> Iterator[Path]:
    """Yield an empty hidden folder inside `folder`, and remove it afterwards."""
    with _scratch(folder, "", target) as scratch:
        _clear(scratch)
        try:
            yield scratch
        finally:
            _clear(scratch)


@contextmanager
def staged_file(path: str | Path, job: str | None = None) -> Iterator[Path]:
    """Yield a path to write, which replaces `path` if the block succeeds.

    Args:
        job: A name for all that the contents depend on. With it, what a stopped run of that job wrote is there already.
    """
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder: name a file")
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a device or a pipe can only be written to
        return
    target = Path(path).resolve()
    with _scratch(target.parent, target.name, path) as scratch:
        staged = scratch / (job or target.name)
        if not job:
            _clear(scratch)
        try:
            yield staged
            _flush(staged)
            if target.exists():
                shutil.copymode(target, staged)
            staged.replace(target)
            _clear(scratch)
        finally:
            if staged.exists() and not (job and staged.stat().st_size):
                staged.unlink()


def write_text(path: Path, text: str) -> None:
    """Write a file whole, or not at all."""
    with staged_file(path) as staged:
        staged.write_text(text, encoding="utf-8")


def move_files(scratch: Path, target: Path, kind: str) -> None:
    """Move a result of some `kind` into `target`, in place of the files of an earlier one, and list its own there."""
    # The card goes last, because it is what points readers at the other files.
    names = sorted(_file_names(scratch), key=lambda name: (name == "README.md", name))
    stale = (_file_names(target) & set(written_files(target)[1])) - set(names)
    for name in names:
        _flush(scratch / name)
        (target / name).parent.mkdir(parents=True, exist_ok=True)
    write_text(target / _MANIFEST, "\n".join([kind, *stale, *names]))
    for name in names:
        (scratch / name).replace(target / name)
    for name in stale:
        (target / name).unlink()
    write_text(target / _MANIFEST, "\n".join([kind, *names]))


@contextmanager
def staged_folder(path: str | Path, kind: str) -> Iterator[Path]:
    """Yield a folder to fill, whose contents move to `path` if the block succeeds.

    `path` may be new, hold nothing visible, or hold an earlier result of the same `kind`. The files of that result are
    replaced, and all others are kept. Of several processes, only the main one's files count.
    """
    if not is_main():
        with tempfile.TemporaryDirectory() as unused:
            yield Path(unused)
        return
    target, is_new = Path(path), not Path(path).exists()
    if not is_new and not target.is_dir():
        raise InputError(f"{path} is a file: name a folder")
    if written_files(target)[0] != kind and has_visible_files(target):
        raise InputError(f"{path} is not empty, and holds no earlier {kind}: name a new folder")
    try:
        with emptied_scratch(target, path) as scratch:
            yield scratch
            move_files(scratch, target, kind)
    finally:
        if is_new and target.is_dir() and not any(target.iterdir()):
            target.rmdir()


def written_files(folder: Path) -> tuple[str, list[str]]:
    """Return the kind of result that `move_files` left in a folder, if any, and the names of its files."""
    kind, *names = (folder / _MANIFEST).read_text().split("\n") if (folder / _MANIFEST).exists() else [""]
    return kind, names


def has_visible_files(folder: Path) -> bool:
    """Tell whether a folder holds more than the likes of `.git`."""
    return any(not entry.name.startswith(".") for entry in folder.glob("*"))


def _file_names(folder: Path) -> set[str]:
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


def _flush(path: Path) -> None:
    """Some disks say only now that they are full."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _clear(folder: Path) -> None:
    shutil.rmtree(folder)
    folder.mkdir()
