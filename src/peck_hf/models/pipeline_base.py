"""What our pipelines share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import Pipeline

from .errors import InputError, loading
from .int8 import runs_in_int8
from .judge import Judge


class BatchPipeline(Pipeline):
    """A pipeline of text that does its own batching: `_forward` gets all inputs, and returns their `results`.

    Args:
        exact: Keeps to the weights' own precision. Otherwise a model runs in int8 where that is faster.
    """

    _load_processor: Any = False
    _load_tokenizer: Any = True
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False

    model: Any
    tokenizer: Any

    def __init__(self, *args: Any, exact: bool = False, **kwargs: Any) -> None:
        self.exact = exact
        super().__init__(*args, **kwargs)

    @property
    def is_int8(self) -> bool:
        """Whether the model runs in int8."""
        return runs_in_int8(self.model, self.exact)

    def _run(self, inputs: Any, is_many: bool, kwargs: dict[str, Any]) -> Any:
        """Return one result for one input, and a list of them for a list."""
        options = self._forward_params | self._sanitize_parameters(**kwargs)[1]
        results = self.run_single(inputs if is_many else [inputs], {}, options, {})
        return results if is_many else results[0]

    def forward(self, model_inputs: Any, **options: Any) -> Any:
        """Skip transformers' search for tensors to move: there are none, and it turns named tuples into plain ones."""
        with self.device_placement(), torch.no_grad():
            return self._forward(model_inputs, **options)

    def postprocess(self, model_outputs: Any, **options: Any) -> list[dict[str, Any]]:
        """Return a result for each input."""
        return model_outputs["results"]


class GuardedPipeline(BatchPipeline):
    """A pipeline that asks a judge, and is saved with it."""

    judge: Any = None
    #: Where the judge comes from when it is first needed, if not from the model's folder.
    load_judge: Callable[[], Judge] | None = None

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:
        """Write the model with its tokenizer and judge."""
        self.guarding_judge().save_pretrained(Path(save_directory, "judge"))
        self.model.save_pretrained(save_directory, **kwargs)
        self.tokenizer.save_pretrained(save_directory)

    def _load_helper(self, kind: Any, folder: str) -> Any:
        """Load a model that was saved with this one."""
        if not (name := str(self.model.name_or_path)):
            raise InputError(f"this pipeline was loaded without its {folder}: load it with one")
        with loading(f"{name}/{folder}"):
            return kind.from_pretrained(name, subfolder=folder)

    def guarding_judge(self) -> Judge:
        """Return the judge, which loads on the first call."""
        if self.judge is None:
            self.judge = self.load_judge() if self.load_judge else self._saved_judge()
        return self.judge

    def _saved_judge(self) -> Judge:
        judge = self._load_helper(Judge, "judge")
        judge.model.to(self.device)
        judge.exact = self.exact
        return judge
