"""Load models: the bundled adapters, a user's adapter or full model, or one from the Hub."""

from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch

from ..adapters import lasting_name
from ..data.attributes import Commonsense
from ..data.voice import each_in_first_person
from ..models.comet_tails import load_published
from ..models.devices import choose_device
from ..models.embedder import Embedder
from ..models.errors import InputError, loading
from ..models.judge import Judge
from ..models.modeling_comet import CometModel, CometProcessor
from ..models.pipeline_link import PersonaLinkPipeline
from ..models.pipeline_peck import PersonaExpansionPipeline
from ..models.pipeline_rank import ReplyRankingPipeline
from ..models.pipeline_reply import PersonaReplyPipeline
from ..stored_models import (
    EXPANDERS,
    read_json,
    stored_expander,
    stored_generator,
    stored_judge,
    stored_linker,
    stored_ranker,
)

Source = str | Path | None

_BUNDLED_COMET = "bundled"


def bundled(name: str) -> Path:
    """Return the folder of a bundled adapter."""
    return Path(str(files("peck_hf"))) / "checkpoints" / name


def load_judge(
    name: Source = None,
    device: str | None = None,
    dtype: str = "float32",
    trust_remote_code: bool = False,
    exact: bool = False,
) -> Judge:
    """Load the bundled judge, or any NLI model or LoRA adapter by folder or Hub id. `exact` rules out int8."""
    target, name = choose_device(device), str(name or bundled("judge"))
    judge = Judge(*stored_judge(name, trust_remote_code), exact=exact)
    judge.model.to(target, getattr(torch, dtype))
    judge.name = f"bundled {Path(name).name} on {judge.name}" if Path(name).parent == bundled("") else name
    return judge


def load_scoring_judge(
    name: Judge | Source = None, device: str | None = None, trust_remote_code: bool = False
) -> Judge:
    """Load the bundled judge that only scores, and never filters or guards, unless another is named or handed in."""
    if isinstance(name, Judge):
        return name
    return load_judge(name or bundled("scorer"), device, trust_remote_code=trust_remote_code, exact=True)


def load_expander(name: Source = None, device: str | None = None) -> tuple[Any, Any]:
    """Load the bundled expander and its processor, or a PECK or COMET, full or LoRA, by folder or Hub id.

    No remote code runs.
    """
    target, name = choose_device(device), str(name or bundled("expander"))
    model, processor = stored_expander(name)
    return model.to(target).eval(), processor


def load_comet(device: str | None = None) -> tuple[CometModel, CometProcessor]:
    """Load the bundled COMET, which knows ATOMIC's nine relations, and its processor."""
    return load_expander(bundled("comet"), device)


def load_pipeline(
    model: Source = None,
    judge: Judge | Source = None,
    guard: bool = True,
    device: str | None = None,
    trust_remote_code: bool = False,
    exact: bool = False,
) -> PersonaExpansionPipeline:
    """Load an expander with its helpers: those that it was exported with, or else the bundled ones.

    Args:
        judge: Another judge, loaded or by name.
        guard: False loads no judge.
        trust_remote_code: Lets a judge from the Hub run its own code.
        exact: Keeps to fp32. Otherwise the models run in int8 where that is faster.
    """
    expander, processor = load_expander(model, device)
    name = str(model or bundled("expander"))
    return PersonaExpansionPipeline(
        expander,
        processor=processor,
        embedder=_embedder(name),
        judge=_guarding_judge(name, judge, device, trust_remote_code, exact) if guard else None,
        guard=guard,
        exact=exact,
        device=expander.device,
    )


def load_linker(
    name: Source = None, device: str | None = None, judge: Judge | Source = None, exact: bool = False
) -> PersonaLinkPipeline:
    """Load the bundled linker, or another, full or LoRA, by folder or Hub id. No remote code runs.

    One that reads commonsense attributes comes with the COMET that wrote those of its training data. The
    judge loads at the first match.
    """
    target, name = choose_device(device), str(name or bundled("linker"))
    model, tokenizer = stored_linker(name)
    expand = load_commonsense(model.config.comet, device, exact=exact).expand if model.config.comet else None
    linker = PersonaLinkPipeline(model.to(target), tokenizer, expand, device=target, exact=exact)
    linker.retell = each_in_first_person
    linker.load_judge = partial(_guarding_judge, name, judge, device, False, exact)
    return linker


def load_ranker(
    model: Source = None,
    judge: Judge | Source = None,
    guard: bool = True,
    device: str | None = None,
    trust_remote_code: bool = False,
    exact: bool = False,
) -> ReplyRankingPipeline:
    """Load the bundled ranker, or another, full or LoRA, by folder or Hub id. The arguments are `load_pipeline`'s."""
    target, name = choose_device(device), str(model or bundled("ranker"))
    ranker, tokenizer = stored_ranker(name)
    guarding = _guarding_judge(name, judge, device, trust_remote_code, exact) if guard else None
    return ReplyRankingPipeline(ranker.to(target), tokenizer, guarding, guard=guard, device=target, exact=exact)


def load_responder(
    model: Source = None,
    judge: Judge | Source = None,
    device: str | None = None,
    trust_remote_code: bool = False,
    exact: bool = False,
) -> PersonaReplyPipeline:
    """Load the bundled responder, another, or any instruction-tuned model. The judge loads when it is first needed."""
    target, name = choose_device(device), str(model or bundled("responder"))
    generator, tokenizer = stored_generator(name, trust_remote_code)
    responder = PersonaReplyPipeline(generator.to(target), tokenizer, _embedder(name), device=target, exact=exact)
    responder.load_judge = partial(_guarding_judge, name, judge, device, trust_remote_code, exact)
    return responder


def checked[Loaded: (Judge, PersonaLinkPipeline, ReplyRankingPipeline)](given: Loaded, exact: bool) -> Loaded:
    """Return a model that the caller has loaded, unless it would make a call that must be exact inexact."""
    if exact and not given.exact:
        raise InputError("for an exact call, load the model that you hand in with exact=True too")
    return given


def _embedder(name: str) -> Embedder:
    """Return the embedder that a model was exported with, or else the default."""
    with loading(name):
        exported = read_json(name, "embedder/config.json")
        return Embedder.from_pretrained(name, subfolder="embedder") if exported else Embedder.from_pretrained()


def _guarding_judge(
    name: str, judge: Judge | Source, device: str | None, trust_remote_code: bool, exact: bool
) -> Judge:
    """Return the judge that is asked for, or else the one that a model was exported with, or else the bundled one."""
    with loading(name):
        if judge is None and read_json(name, "judge/config.json"):
            judge = Judge.from_pretrained(name, subfolder="judge")
            judge.model.to(choose_device(device))
            judge.exact = exact
    return (
        checked(judge, exact)
        if isinstance(judge, Judge)
        else load_judge(judge, device, "float32", trust_remote_code, exact)
    )


def load_commonsense(
    name: Source = None,
    device: str | None = None,
    tails: int = 1,
    cache: str | Path | bool | None = False,
    exact: bool = False,
) -> Commonsense:
    """Load what writes attributes: the bundled COMET, or one of ours or a published one by folder or Hub id."""
    if name in (None, _BUNDLED_COMET):
        return Commonsense(*load_comet(device), _BUNDLED_COMET, tails, cache, exact)
    with loading(str(name)):
        is_ours = read_json(str(name), "config.json").get("model_type") in EXPANDERS
    model, processor = load_expander(name, device) if is_ours else load_published(str(name))
    return Commonsense(model.to(choose_device(device)), processor, lasting_name(str(name)), tails, cache, exact)
