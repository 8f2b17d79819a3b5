"""Write beside the target and swap at the end, so that a failure never leaves half a result."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .models.errors import InputError

_MANIFEST = ".peck-files"


def _scratch_in(folder: Path, target: str | Path) -> tempfile.TemporaryDirectory[str]:
    """Make a hidden folder on the target's own disk, from where a move is atomic."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(dir=folder, prefix=".peck-partial-")
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from None


@contextmanager
def staged_file(path: str | Path) -> Iterator[Path]:
    """Yield a path to write, which replaces `path` if the block succeeds."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder: name a file")
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a device or a pipe can only be written to
        return
    target = Path(path).resolve()
    with _scratch_in(target.parent, path) as scratch:
        staged = Path(scratch, target.name)
        yield staged
        if target.exists():
            shutil.copymode(target, staged)
        staged.replace(target)


@contextmanager
def staged_folder(path: str | Path, kind: str) -> Iterator[Path]:
    """Yield a folder to fill, whose contents move to `path` if the block succeeds.

    `path` may be new, hold nothing visible, or hold an earlier result of the same `kind`. The files of that result are
    replaced, and all others are kept.
    """
    target, is_new = Path(path), not Path(path).exists()
    if not is_new and not target.is_dir():
        raise InputError(f"{path} is a file: name a folder")
    manifest = target / _MANIFEST
    earlier_kind, *earlier = manifest.read_text().split("\n") if manifest.exists() else [""]
    if earlier_kind != kind and has_visible_files(target):
        raise InputError(f"{path} is not empty, and holds no earlier {kind}: name a new folder")
    try:
        with _scratch_in(target, path) as scratch:
            yield Path(scratch)
            # The card goes last, because it is what points readers at the other files.
            names = sorted(_file_names(Path(scratch)), key=lambda name: name == "README.md")
            stale = (_file_names(target) & set(earlier)) - set(names)
            manifest.write_text("\n".join([kind, *stale, *names]))
            for name in names:
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).replace(target / name)
            for name in stale:
                (target / name).unlink()
            manifest.write_text("\n".join([kind, *names]))
    finally:
        if is_new and target.is_dir() and not any(target.iterdir()):
            target.rmdir()


def has_visible_files(folder: Path) -> bool:
    """Tell whether a folder holds more than the likes of `.git`."""
    return any(not entry.name.startswith(".") for entry in folder.glob("*"))


def _file_names(folder: Path) -> set[str]:
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}
