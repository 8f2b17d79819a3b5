"""Write beside the target and swap at the end, so that a failure never leaves half a result."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .models.errors import InputError

_MANIFEST = ".peck-files"


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name[:100]}.")
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from None
    with scratch as folder:
        yield Path(folder)


@contextmanager
def staged_file(path: str | Path) -> Iterator[Path]:
    """Yield a path to write, which replaces `path` if the block succeeds."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder: name a file")
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a device or a pipe can only be written to
        return
    target = Path(path).resolve()
    with _scratch_beside(target) as scratch:
        yield scratch / target.name
        if target.exists():
            shutil.copymode(target, scratch / target.name)
        (scratch / target.name).replace(target)


@contextmanager
def staged_folder(path: str | Path, kind: str) -> Iterator[Path]:
    """Yield a folder to fill, whose contents move to `path` if the block succeeds.

    `path` may be new, empty but for hidden files such as `.git`, or hold an earlier result of the same `kind`. The
    files of that result are replaced, and all others are kept.
    """
    target = Path(path).resolve()
    if target.exists() and not target.is_dir():
        raise InputError(f"{path} is a file: name a folder")
    earlier_kind, *earlier = (target / _MANIFEST).read_text().splitlines() if (target / _MANIFEST).exists() else [""]
    if earlier_kind != kind and any(not entry.name.startswith(".") for entry in target.glob("*")):
        raise InputError(f"{path} is not empty, and holds no earlier {kind}: name a new folder")
    with _scratch_beside(target) as scratch:
        yield scratch
        # The card goes last, because it is what points readers at the other files.
        files = sorted(
            (file for file in scratch.rglob("*") if file.is_file()), key=lambda file: file.name == "README.md"
        )
        names = [file.relative_to(scratch).as_posix() for file in files]
        stale = [file for file in target.rglob("*") if file.relative_to(target).as_posix() in set(earlier) - set(names)]
        target.mkdir(exist_ok=True)
        (target / _MANIFEST).write_text("\n".join([kind, *earlier, *names]))
        for name in names:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(target / name)
        for file in stale:
            file.unlink()
        (target / _MANIFEST).write_text("\n".join([kind, *names]))
