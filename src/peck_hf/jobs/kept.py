"""Models that stay in memory between calls, until their folders change."""

from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

lazy from ..models.judge import Judge
lazy from ..models.pipeline_link import PersonaLinkPipeline
lazy from .loading import Source, checked, load_judge, load_linker


def kept[Loaded](load: Callable[..., Loaded], *arguments: Any) -> Loaded:
    """Return what a loader gives. Each keeps its last two results."""
    return _keeping(load)(tuple(map(last_change, arguments)), *arguments)


def kept_judge(model: Judge | Source, device: str | None, trusted: bool, exact: bool) -> Judge:
    """Return the judge that is handed in, or named."""
    if isinstance(model, Judge):
        return checked(model, exact)
    return kept(load_judge, model, device, "float32", trusted, exact)


def kept_linker(model: PersonaLinkPipeline | Source, device: str | None, exact: bool) -> PersonaLinkPipeline:
    """Return the linker that is handed in, or named."""
    if isinstance(model, PersonaLinkPipeline):
        return checked(model, exact)
    return kept(load_linker, model, device, None, exact)


def last_change(source: Any) -> float:
    """Tell a folder from the same one trained again, which must be loaded again."""
    is_folder = isinstance(source, str | Path) and Path(source).is_dir()
    return max((file.stat().st_mtime for file in Path(source).glob("*.safetensors")), default=0) if is_folder else 0


@cache
def _keeping(load: Callable[..., Any]) -> Callable[..., Any]:
    return lru_cache(2)(lambda versions, *arguments: load(*arguments))
