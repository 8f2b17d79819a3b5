"""Write complete Hub repositories, with merged weights, that work where peck_hf is not installed."""

import json
import shutil
from pathlib import Path
from typing import Any

from transformers.dynamic_module_utils import get_relative_import_files

from ..cards import write_card
from ..models import modeling_peck, pipeline_peck
from ..models.errors import InputError
from ..models.judge import Judge
from ..staging import staged_folder
from .loading import Source, load_judge, load_pipeline

_MODEL = "modeling_peck.PeckModel"
_PROCESSOR = {"AutoProcessor": "processing_peck.PeckProcessor"}
_AUTO_MAP = {
    "AutoConfig": "modeling_peck.PeckConfig",
    "AutoModel": _MODEL,
    "AutoModelForSeq2SeqLM": _MODEL,
    **_PROCESSOR,
}
_PIPELINES = {pipeline_peck.TASK: {"impl": "pipeline_peck.PersonaExpansionPipeline", "pt": ["AutoModel"]}}


def export_expander(folder: str | Path, model: Source = None, judge: Judge | Source = None) -> None:
    """Write an expander (the bundled one by default) with its code, processor, judge and embedder."""
    with staged_folder(folder, "exported expander") as staged:
        pipeline = load_pipeline(model, judge, device="cpu")
        if not isinstance(pipeline.model, modeling_peck.PeckModel):
            raise InputError(f"{model} is a COMET, and only PECK can be exported")
        pipeline.save_pretrained(staged)
        for module in (modeling_peck, pipeline_peck):
            for file in [module.__file__, *get_relative_import_files(str(module.__file__))]:
                shutil.copyfile(str(file), staged / Path(str(file)).name)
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


def _write_card(name: str, folder: Path, base_models: list[Any], bundled: bool) -> None:
    write_card(name, folder, base_models=base_models, bundled=bundled, adapter=False, metrics={})


def _add_to_json(path: Path, **entries: Any) -> None:
    path.write_text(
        json.dumps(json.loads(path.read_text(encoding="utf-8")) | entries, indent=2) + "\n", encoding="utf-8"
    )
