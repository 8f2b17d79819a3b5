"""The error for a user's mistake."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message is one line that names the cause."""


def refuse_options(unknown: Iterable[str]) -> None:
    """Refuse the options that a pipeline does not know, but for those that transformers hands to every one."""
    if names := sorted(set(unknown) - {"local_files_only", "batch_size"}):
        raise InputError(f"unknown options: {', '.join(names)}")


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put a place, such as a file or a line, before the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Report a model that is missing or broken as an `InputError`. The libraries raise many types for that."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot load {name}: {type(error).__name__}: {cause}") from error
