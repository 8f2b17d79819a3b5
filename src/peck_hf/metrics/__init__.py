"""`evaluate` modules, one a file. `evaluate.load` copies such a file elsewhere, so it imports by absolute names."""

from pathlib import Path

from ..models.errors import InputError

METRICS = ("c_score", "contradict_at_1", "dist_n", "f_bert", "madotto_c_score")


def metric_path(name: str) -> str:
    """Return what `evaluate.load` and `evaluate.combine` take to load a metric."""
    if name not in METRICS:
        raise InputError(f"the metrics are {', '.join(METRICS)}, not {name!r}")
    return str(Path(__file__).with_name(f"{name}.py"))
