"""Train for a set time instead of a set number of steps."""

import time
from typing import Any

import torch
from transformers import ProgressCallback, TrainerCallback
from transformers.trainer_callback import ExportableState

_ENDLESS_STEPS = 10**9


class Clock(TrainerCallback, ExportableState):
    """Ends a run after `minutes`, over all its resumptions, with a learning rate that falls to 0 by then.

    Evaluating and saving count as training time.
    """

    def __init__(self, trainer: Any, minutes: float) -> None:
        self._trainer = trainer
        self._limit, self._seconds, self._start = 60 * minutes, 0.0, 0.0
        trainer.args.max_steps = _ENDLESS_STEPS

        def share_of_rate(step: int) -> float:
            return min(1, (step + 1) / (trainer.args.warmup_steps + 1)) * max(0, 1 - self._seconds / self._limit)

        trainer.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(trainer.create_optimizer(), share_of_rate)

    def state(self) -> dict[str, Any]:
        """Return what a checkpoint keeps."""
        return {"args": {}, "attributes": {"seconds": self._seconds}}

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """Go on from the time in the checkpoint, if there is one."""
        self._seconds = state.stateful_callbacks.setdefault("Clock", self.state())["attributes"]["seconds"]
        self._start = time.monotonic() - self._seconds
        if self._seconds >= self._limit:
            for group in self._trainer.optimizer.param_groups:
                group["lr"] = 0.0  # the trainer takes a step before it can be stopped

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """Show the expected number of steps, and stop once the time is up."""
        # All processes must read one clock, or they would stop at different steps.
        elapsed = torch.tensor(time.monotonic() - self._start, device=args.device)
        self._seconds = self._trainer.accelerator.reduce(elapsed, "mean").item()
        for callback in self._trainer.callback_handler.callbacks:
            if isinstance(callback, ProgressCallback) and callback.training_bar is not None:
                callback.training_bar.total = round(state.global_step * max(1, self._limit / self._seconds))
        if self._seconds >= self._limit:
            control.should_training_stop = True
            control.should_save = args.save_strategy != "no"
            control.should_evaluate = args.load_best_model_at_end  # or the last weights could not be the best
