"""Load models: the bundled adapters, a user's adapter or full model, or one from the Hub."""

from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch

from ..adapters import lasting_name
from ..data.attributes import Commonsense
from ..models.comet_tails import load_published
from ..models.devices import choose_device
from ..models.embedder import Embedder
from ..models.errors import loading
from ..models.judge import Judge
from ..models.modeling_comet import CometConfig, CometModel, CometProcessor
from ..models.modeling_peck import PeckConfig, PeckModel
from ..models.pipeline_link import PersonaLinkPipeline
from ..models.pipeline_peck import PersonaExpansionPipeline
from ..models.pipeline_rank import ReplyRankingPipeline
from ..models.pipeline_reply import PersonaReplyPipeline
from ..models.processing_peck import PeckProcessor
from ..models.weights import SAFE_WEIGHTS
from ..stored_models import merged, read_json, read_own_config, stored_generator, stored_linker, stored_ranker

Source = str | Path | None

_BUNDLED_COMET = "bundled"
_EXPANDERS: dict[str, tuple[Any, Any]] = {
    PeckConfig.model_type: (PeckModel, PeckProcessor),
    CometConfig.model_type: (CometModel, CometProcessor),
}


def bundled(name: str) -> Path:
    """Return the folder of a bundled adapter."""
    return Path(str(files("peck_hf"))) / "checkpoints" / name


def load_judge(
    name: Source = None, device: str | None = None, dtype: str = "float32", trust_remote_code: bool = False
) -> Judge:
    """Load the bundled judge, or any NLI model or LoRA adapter by folder or Hub id."""
    target, name = choose_device(device), str(name or bundled("judge"))
    with loading(name):
        if adapter := read_json(name, "adapter_config.json"):
            base = Judge.from_pretrained(adapter["base_model_name_or_path"], trust_remote_code)
            judge = Judge(merged(base.model, name), base.tokenizer)
        else:
            judge = Judge.from_pretrained(name, trust_remote_code)
    judge.model.to(target, getattr(torch, dtype))
    judge.name = f"bundled {Path(name).name} on {judge.name}" if Path(name).parent == bundled("") else name
    return judge


def load_scoring_judge(
    name: Judge | Source = None, device: str | None = None, trust_remote_code: bool = False
) -> Judge:
    """Load the bundled judge that only scores, and never filters or guards, unless another is named or handed in."""
    return (
        name if isinstance(name, Judge) else load_judge(name or bundled("scorer"), device, "float32", trust_remote_code)
    )


def load_expander(name: Source = None, device: str | None = None) -> tuple[Any, Any]:
    """Load the bundled expander and its processor, or a PECK or COMET, full or LoRA, by folder or Hub id.

    No remote code runs.
    """
    target, name = choose_device(device), str(name or bundled("expander"))
    with loading(name):
        config = read_own_config(name, "an expander", [PeckConfig, CometConfig])
        model_class, processor_class = _EXPANDERS[config["model_type"]]
        if read_json(name, "adapter_config.json"):
            model, processor = _untrained(config)
            model = merged(model, name)
        else:
            model = model_class.from_pretrained(name, **SAFE_WEIGHTS)
            # Without the config, the tokenizers warn of a model type that they do not know.
            processor = processor_class.from_pretrained(name, config=model.config, trust_remote_code=False)
    return model.to(target).eval(), processor


def load_comet(device: str | None = None) -> tuple[CometModel, CometProcessor]:
    """Load the bundled COMET, which knows ATOMIC's nine relations, and its processor."""
    return load_expander(bundled("comet"), device)


def _untrained(config: dict[str, Any]) -> tuple[Any, Any]:
    if config["model_type"] == CometConfig.model_type:
        return CometModel.from_base(config["base_decoder"], config["reads_profile"])
    switches = config["prompted"], config["warm_cross_attention"]
    return PeckModel.from_bases(config["base_encoder"], config["base_decoder"], *switches)


def load_pipeline(
    model: Source = None,
    judge: Judge | Source = None,
    guard: bool = True,
    device: str | None = None,
    trust_remote_code: bool = False,
) -> PersonaExpansionPipeline:
    """Load an expander with its helpers: those that it was exported with, or else the bundled ones.

    Args:
        judge: Another judge, loaded or by name.
        guard: False loads no judge.
        trust_remote_code: Lets a judge from the Hub run its own code.
    """
    expander, processor = load_expander(model, device)
    name = str(model or bundled("expander"))
    return PersonaExpansionPipeline(
        expander,
        processor=processor,
        embedder=_embedder(name),
        judge=_guarding_judge(name, judge, device, trust_remote_code) if guard else None,
        guard=guard,
        device=expander.device,
    )


def load_linker(name: Source = None, device: str | None = None, judge: Judge | Source = None) -> PersonaLinkPipeline:
    """Load the bundled linker, or another, full or LoRA, by folder or Hub id. No remote code runs.

    One that reads commonsense attributes comes with the COMET that wrote those of its training data. The
    judge loads at the first match.
    """
    target, name = choose_device(device), str(name or bundled("linker"))
    model, tokenizer = stored_linker(name)
    expand = load_commonsense(model.config.comet, device).expand if model.config.comet else None
    linker = PersonaLinkPipeline(model, tokenizer, expand, device=target)
    linker.load_judge = partial(_guarding_judge, name, judge, device, False)
    return linker


def load_ranker(
    model: Source = None,
    judge: Judge | Source = None,
    guard: bool = True,
    device: str | None = None,
    trust_remote_code: bool = False,
) -> ReplyRankingPipeline:
    """Load the bundled ranker, or another, full or LoRA, by folder or Hub id. The arguments are `load_pipeline`'s."""
    target, name = choose_device(device), str(model or bundled("ranker"))
    ranker, tokenizer = stored_ranker(name)
    guarding = _guarding_judge(name, judge, device, trust_remote_code) if guard else None
    return ReplyRankingPipeline(ranker, tokenizer, guarding, guard=guard, device=target)


def load_responder(
    model: Source = None, judge: Judge | Source = None, device: str | None = None, trust_remote_code: bool = False
) -> PersonaReplyPipeline:
    """Load the bundled responder, another, or any instruction-tuned model. The judge loads when it is first needed."""
    target, name = choose_device(device), str(model or bundled("responder"))
    generator, tokenizer = stored_generator(name, trust_remote_code)
    responder = PersonaReplyPipeline(generator, tokenizer, _embedder(name), device=target)
    responder.load_judge = partial(_guarding_judge, name, judge, device, trust_remote_code)
    return responder


def _embedder(name: str) -> Embedder:
    """Return the embedder that a model was exported with, or else the default."""
    with loading(name):
        exported = read_json(name, "embedder/config.json")
        return Embedder.from_pretrained(name, subfolder="embedder") if exported else Embedder.from_pretrained()


def _guarding_judge(name: str, judge: Judge | Source, device: str | None, trust_remote_code: bool) -> Judge:
    """Return the judge that is asked for, or else the one that a model was exported with, or else the bundled one."""
    with loading(name):
        if judge is None and read_json(name, "judge/config.json"):
            judge = Judge.from_pretrained(name, subfolder="judge")
            judge.model.to(choose_device(device))
    return judge if isinstance(judge, Judge) else load_judge(judge, device, trust_remote_code=trust_remote_code)


def load_commonsense(
    name: Source = None, device: str | None = None, tails: int = 1, cache: str | Path | bool | None = False
) -> Commonsense:
    """Load what writes attributes: the bundled COMET, or one of ours or a published one by folder or Hub id."""
    if name in (None, _BUNDLED_COMET):
        return Commonsense(*load_comet(device), _BUNDLED_COMET, tails, cache)
    with loading(str(name)):
        is_ours = read_json(str(name), "config.json").get("model_type") in _EXPANDERS
    model, processor = load_expander(name, device) if is_ours else load_published(str(name))
    return Commonsense(model.to(choose_device(device)), processor, lasting_name(str(name)), tails, cache)
