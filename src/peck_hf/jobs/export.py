"""Write complete Hub repositories, with merged weights, that work where peck_hf is not installed."""

import inspect
import json
import shutil
from pathlib import Path
from typing import Any

from transformers.dynamic_module_utils import get_relative_import_files

from ..cards import write_card
from ..models import (
    modeling_peck,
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

_PROCESSOR = {"AutoProcessor": "processing_peck.PeckProcessor"}


def export_expander(folder: str | Path, model: Source = None, judge: Judge | Source = None) -> None:
    """Write an expander (the bundled one by default) with its code, processor, judge and embedder."""
    with staged_folder(folder, "exported expander") as staged:
        pipeline = load_pipeline(model, judge, device="cpu")
        if not isinstance(pipeline.model, modeling_peck.PeckModel):
            raise InputError(f"{model} is a COMET, and only PECK can be exported")
        _save_with_code(pipeline, pipeline_peck.TASK, staged, "AutoModelForSeq2SeqLM", **_PROCESSOR)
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
        _save_with_code(pipeline, pipeline_link.TASK, staged)
        config = pipeline.model.config
        if config.shared:
            _write_sentence_modules(staged, config.hidden_size)
        _write_card(
            "linker", staged, [config.base_encoder], not (model or judge), shared=config.shared, comet=config.comet
        )


def export_ranker(folder: str | Path, model: Source = None, judge: Judge | Source = None) -> None:
    """Write a ranker (the bundled one by default) with its code and judge."""
    with staged_folder(folder, "exported ranker") as staged:
        pipeline = load_ranker(model, judge, device="cpu")
        _save_with_code(pipeline, pipeline_rank.TASK, staged)
        config = pipeline.model.config
        _write_card("ranker", staged, [config.base_encoder], not (model or judge), kind=config.kind)


def export_responder(folder: str | Path, model: Source = None, judge: Judge | Source = None) -> None:
    """Write a responder (the bundled one by default) with its code, judge and embedder."""
    with staged_folder(folder, "exported responder") as staged:
        pipeline = load_responder(model, judge, device="cpu")
        if not isinstance(pipeline.model, modeling_reply.ResponderModel):
            raise InputError(f"{model} is not a responder that `peck train responder` made")
        _save_with_code(pipeline, pipeline_reply.TASK, staged)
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


def _save_with_code(pipeline: Any, task: str, folder: Path, *auto_classes: str, **others: str) -> None:
    """Write a pipeline with the modules that it needs, and tell the auto classes where to find them."""

    def copied(instance: object) -> str:
        source = inspect.getfile(type(instance))
        for file in [source, *get_relative_import_files(source)]:
            shutil.copyfile(file, folder / Path(file).name)
        return f"{Path(source).stem}.{type(instance).__name__}"

    pipeline.save_pretrained(folder)
    auto_map = {"AutoConfig": copied(pipeline.model.config)}
    auto_map |= dict.fromkeys(("AutoModel", *auto_classes), copied(pipeline.model)) | others
    pipelines = {task: {"impl": copied(pipeline), "pt": ["AutoModel"]}}
    _add_to_json(folder / "config.json", auto_map=auto_map, custom_pipelines=pipelines)


def _write_card(name: str, folder: Path, base_models: list[Any], bundled: bool, **values: Any) -> None:
    write_card(name, folder, base_models=base_models, bundled=bundled, adapter=False, metrics={}, **values)


def _add_to_json(path: Path, **entries: Any) -> None:
    path.write_text(
        json.dumps(json.loads(path.read_text(encoding="utf-8")) | entries, indent=2) + "\n", encoding="utf-8"
    )
