"""What training and loading a LoRA adapter have in common."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quiet_about_layouts() -> Iterator[None]:
    """Hide peft's warning that BERT and GPT-2 store weights transposed to each other: it handles each correctly."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="fan_in_fan_out is set to")
        yield
