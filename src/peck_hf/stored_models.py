"""Read a model's folder or Hub repository, be it a full model or a LoRA adapter. No remote code runs."""

import json
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.utils import cached_file

from .adapters import quiet_about_layouts
from .models.errors import InputError, loading
from .models.judge import Judge
from .models.modeling_comet import CometConfig, CometModel, CometProcessor
from .models.modeling_link import PersonaLinkConfig, PersonaLinkModel
from .models.modeling_peck import PeckConfig, PeckModel
from .models.modeling_rank import RANKER_SETTINGS, ReplyRankerConfig, ReplyRankerModel
from .models.modeling_reply import RESPONDER_SETTINGS, ResponderModel, ResponderModelConfig
from .models.processing_peck import PeckProcessor
from .models.weights import SAFE_WEIGHTS, base_options

EXPANDERS: dict[str, tuple[Any, Any]] = {
    PeckConfig.model_type: (PeckModel, PeckProcessor),
    CometConfig.model_type: (CometModel, CometProcessor),
}


def stored_judge(name: str, trust_remote_code: bool) -> tuple[Any, Any]:
    """Return an NLI model, with its adapter merged, and its tokenizer."""
    with loading(name):
        adapter = read_json(name, "adapter_config.json")
        base = adapter["base_model_name_or_path"] if adapter else name
        options = base_options(base) if adapter else {}
        judge = Judge.from_pretrained(base, **options | {"trust_remote_code": trust_remote_code})
        return merged(judge.model, name) if adapter else judge.model, judge.tokenizer


def stored_expander(name: str) -> tuple[Any, Any]:
    """Return a PECK or a COMET, with its adapter merged, and its processor."""
    with loading(name):
        config = read_own_config(name, "an expander", [PeckConfig, CometConfig])
        if read_json(name, "adapter_config.json"):
            model, processor = _untrained_expander(config)
            return merged(model, name), processor
        model_class, processor_class = EXPANDERS[config["model_type"]]
        model = model_class.from_pretrained(name, **SAFE_WEIGHTS)
        # Without the config, the tokenizers warn of a model type that they do not know.
        return model, processor_class.from_pretrained(name, config=model.config, trust_remote_code=False)


def _untrained_expander(config: dict[str, Any]) -> tuple[Any, Any]:
    if config["model_type"] == CometConfig.model_type:
        return CometModel.from_base(config["base_decoder"], config["reads_profile"])
    switches = config["prompted"], config["warm_cross_attention"]
    return PeckModel.from_bases(config["base_encoder"], config["base_decoder"], *switches)


def stored_linker(name: str) -> tuple[Any, Any]:
    """Return a linker, with its adapter merged, and its tokenizer."""
    with loading(name):
        config = read_own_config(name, "a linker", [PersonaLinkConfig])
        if read_json(name, "adapter_config.json"):
            model, tokenizer = PersonaLinkModel.from_base(config["base_encoder"], config["shared"], config["comet"])
            model.config.match_threshold = config["match_threshold"]
            return merged(model, name).eval(), tokenizer
        return _whole(PersonaLinkModel, name)


def stored_ranker(name: str) -> tuple[Any, Any]:
    """Return a ranker, with its adapter merged, and its tokenizer."""
    with loading(name):
        config = read_own_config(name, "a ranker", [ReplyRankerConfig])
        if read_json(name, "adapter_config.json"):
            settings = {each: config[each] for each in RANKER_SETTINGS}
            model, tokenizer = ReplyRankerModel.from_base(config["base_encoder"], **settings)
            return merged(model, name).eval(), tokenizer
        return _whole(ReplyRankerModel, name)


def stored_generator(name: str, trust_remote_code: bool = False) -> tuple[Any, Any]:
    """Return a responder, with its adapter merged, or else any model that writes text, and its tokenizer."""
    with loading(name):
        if read_json(name, "config.json").get("model_type", "") not in ("", ResponderModelConfig.model_type):
            options = {"trust_remote_code": trust_remote_code}
            is_seq2seq = AutoConfig.from_pretrained(name, **options).is_encoder_decoder
            kind: Any = AutoModelForSeq2SeqLM if is_seq2seq else AutoModelForCausalLM
            model, report = kind.from_pretrained(name, output_loading_info=True, **options, **SAFE_WEIGHTS)
            if report["missing_keys"]:
                raise InputError(f"{name} is not a model that writes text")
            return model, AutoTokenizer.from_pretrained(name, **options)
        config = read_own_config(name, "a responder", [ResponderModelConfig])
        if read_json(name, "adapter_config.json"):
            settings = {each: config[each] for each in RESPONDER_SETTINGS}
            model, tokenizer = ResponderModel.from_base(config["base_decoder"], **settings)
            return merged(model, name).eval(), tokenizer
        return _whole(ResponderModel, name, "decoder")


def _whole(model_class: Any, name: str, part: str = "encoder") -> tuple[Any, Any]:
    model = model_class.from_pretrained(name, **SAFE_WEIGHTS)
    return model, AutoTokenizer.from_pretrained(name, config=getattr(model.config, part), trust_remote_code=False)


def read_own_config(name: str, kind: str, classes: list[Any]) -> dict[str, Any]:
    """Return a model's config.json, if it is of one of these config classes in a format that we know."""
    config, known = read_json(name, "config.json"), {each.model_type: each for each in classes}
    if not config:
        raise InputError(f"{name} is not {kind}, or cannot be reached: no config.json was found there")
    if config.get("model_type") not in known:
        raise InputError(f"{name} is not {kind}: its config.json has no model_type {' or '.join(map(repr, known))}")
    if config.get("format_version", 1) > known[config["model_type"]].format_version:
        raise InputError(f"{name} was written by a newer peck_hf: upgrade to read it")
    return config


def read_json(name: str, filename: str) -> dict[str, Any]:
    """Return what one of a model's files holds, or nothing if it has no such file."""
    path = _file(name, filename)
    return json.loads(Path(path).read_text(encoding="utf-8")) if path else {}


def merged(base: Any, adapter: str) -> Any:
    """Return a base model with an adapter's changes in its weights."""
    from peft import PeftModel  # slow to import, and a full model needs none of it

    # Without this file, peft would unpickle adapter_model.bin.
    if not _file(adapter, "adapter_model.safetensors"):
        raise InputError(f"{adapter} has no adapter_model.safetensors")
    with quiet_about_layouts():
        return PeftModel.from_pretrained(base, adapter, torch_device="cpu").merge_and_unload()


def _file(name: str, filename: str) -> str | None:
    if not Path(name).is_dir() and (Path(name).exists() or name.startswith((".", "/", "~")) or name.count("/") > 1):
        raise InputError(f"{name} is not a folder or a Hub id")
    return cached_file(
        name, filename, _raise_exceptions_for_missing_entries=False, _raise_exceptions_for_connection_errors=False
    )
