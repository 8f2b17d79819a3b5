"""Write complete Hub repositories, with merged weights, that work where peck_hf is not installed."""

import json
import shutil
from pathlib import Path
from typing import Any

from transformers.dynamic_module_utils import get_relative_import_files

from ..cards import write_card
from ..models import (
    modeling_link,
    modeling_peck,
    modeling_rank,
    modeling_reply,
    pipeline_link,
    pipeline_peck,
    pipeline_rank,
    pipeline_reply,
)
from ..models.errors import InputError
from ..models.judge import Judge
from ..staging import staged_folder
from .loading import Source, load_judge, load_linker, load_pipeline, load_ranker, load_responder

_MODEL = "modeling_peck.PeckModel"
_PROCESSOR = {"AutoProcessor": "processing_peck.PeckProcessor"}
_AUTO_MAP = {
    "AutoConfig": "modeling_peck.PeckConfig",
    "AutoModel": _MODEL,
    "AutoModelForSeq2SeqLM": _MODEL,
    **_PROCESSOR,
}
_PIPELINES = {pipeline_peck.TASK: {"impl": "pipeline_peck.PersonaExpansionPipeline", "pt": ["AutoModel"]}}
_LINKER_AUTO_MAP = {"AutoConfig": "modeling_link.PersonaLinkConfig", "AutoModel": "modeling_link.PersonaLinkModel"}
_LINKER_PIPELINES = {pipeline_link.TASK: {"impl": "pipeline_link.PersonaLinkPipeline", "pt": ["AutoModel"]}}
_RANKER_AUTO_MAP = {"AutoConfig": "modeling_rank.ReplyRankerConfig", "AutoModel": "modeling_rank.ReplyRankerModel"}
_RANKER_PIPELINES = {pipeline_rank.TASK: {"impl": "pipeline_rank.ReplyRankingPipeline", "pt": ["AutoModel"]}}
_RESPONDER_AUTO_MAP = {
    "AutoConfig": "modeling_reply.ResponderModelConfig",
    "AutoModel": "modeling_reply.ResponderModel",
}
_RESPONDER_PIPELINES = {pipeline_reply.TASK: {"impl": "pipeline_reply.PersonaReplyPipeline", "pt": ["AutoModel"]}}


def export_expander(folder: str | Path, model: Source = None, judge: Judge | Source = None) -> None:
    """Write an expander (the bundled one by default) with its code, processor, judge and embedder."""
    with staged_folder(folder, "exported expander") as staged:
        pipeline = load_pipeline(model, judge, device="cpu")
        if not isinstance(pipeline.model, modeling_peck.PeckModel):
            raise InputError(f"{model} is a COMET, and only PECK can be exported")
        pipeline.save_pretrained(staged)
        _copy_code(staged, modeling_peck, pipeline_peck)
        _add_to_json(staged / "config.json", auto_map=_AUTO_MAP, custom_pipelines=_PIPELINES)
        _add_to_json(staged / "processor_config.json", auto_map=_PROCESSOR)
        config = pipeline.model.config
        _write_card("expander", staged, [config.base_encoder, config.base_decoder], bundled=not (model or judge))


def export_judge(folder: str | Path, model: Source = None) -> None:
    """Write a judge (the bundled one by default) as a plain sequence classifier."""
    with staged_folder(folder, "exported judge") as staged:
        judge = load_judge(model, device="cpu")
        judge.save_pretrained(staged)
        _write_card("judge", staged, [judge.model.name_or_path], bundled=not model)


def export_linker(folder: str | Path, model: Source = None, judge: Judge | Source = None) -> None:
    """Write a linker (the bundled one by default) with its code and judge, for `SentenceTransformer` too if shared."""
    with staged_folder(folder, "exported linker") as staged:
        pipeline = load_linker(model, "cpu", judge)
        pipeline.save_pretrained(staged)
        _copy_code(staged, modeling_link, pipeline_link)
        _add_to_json(staged / "config.json", auto_map=_LINKER_AUTO_MAP, custom_pipelines=_LINKER_PIPELINES)
        config = pipeline.model.config
        if config.shared:
            _write_sentence_modules(staged, config.hidden_size)
        _write_card("linker", staged, [config.base_encoder], not model, shared=config.shared, comet=config.comet)


def export_ranker(folder: str | Path, model: Source = None, judge: Judge | Source = None) -> None:
    """Write a ranker (the bundled one by default) with its code and judge."""
    with staged_folder(folder, "exported ranker") as staged:
        pipeline = load_ranker(model, judge, device="cpu")
        pipeline.save_pretrained(staged)
        _copy_code(staged, modeling_rank, pipeline_rank)
        _add_to_json(staged / "config.json", auto_map=_RANKER_AUTO_MAP, custom_pipelines=_RANKER_PIPELINES)
        config = pipeline.model.config
        _write_card("ranker", staged, [config.base_encoder], not (model or judge), kind=config.kind)


def export_responder(folder: str | Path, model: Source = None, judge: Judge | Source = None) -> None:
    """Write a responder (the bundled one by default) with its code, judge and embedder."""
    with staged_folder(folder, "exported responder") as staged:
        pipeline = load_responder(model, judge, device="cpu")
        if not isinstance(pipeline.model, modeling_reply.ResponderModel):
            raise InputError(f"{model} is not a responder that `peck train responder` made")
        pipeline.save_pretrained(staged)
        _copy_code(staged, modeling_reply, pipeline_reply)
        _add_to_json(staged / "config.json", auto_map=_RESPONDER_AUTO_MAP, custom_pipelines=_RESPONDER_PIPELINES)
        config = pipeline.model.config
        _write_card("responder", staged, [config.base_decoder], not (model or judge), kind=config.kind)


def _write_sentence_modules(folder: Path, width: int) -> None:
    paths = {"Transformer": "", "Pooling": "1_Pooling", "Normalize": "2_Normalize"}
    modules = [
        {"idx": at, "name": str(at), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for at, (kind, path) in enumerate(paths.items())
    ]
    (folder / "modules.json").write_text(json.dumps(modules, indent=2))
    (folder / paths["Pooling"]).mkdir()
    pooling = {"word_embedding_dimension": width, "pooling_mode_mean_tokens": True}
    (folder / paths["Pooling"] / "config.json").write_text(json.dumps(pooling))


def _copy_code(folder: Path, *modules: Any) -> None:
    for module in modules:
        for file in [module.__file__, *get_relative_import_files(module.__file__)]:
            shutil.copyfile(file, folder / Path(file).name)


def _write_card(name: str, folder: Path, base_models: list[Any], bundled: bool, **values: Any) -> None:
    write_card(name, folder, base_models=base_models, bundled=bundled, adapter=False, metrics={}, **values)


def _add_to_json(path: Path, **entries: Any) -> None:
    path.write_text(
        json.dumps(json.loads(path.read_text(encoding="utf-8")) | entries, indent=2) + "\n", encoding="utf-8"
    )
