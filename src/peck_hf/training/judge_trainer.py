"""Fine-tune an NLI model into a judge of personas."""

import random
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import torch
from datasets import Dataset
from transformers import EvalPrediction, Trainer, set_seed

from ..adapters import lasting_name
from ..data.anchors import Tally, collect_anchors
from ..data.anion import read_anion
from ..data.dnli import LabelledPair, read_dnli
from ..data.facts import read_topics
from ..data.profiles import read_profiles
from ..models.errors import InputError, loading
from ..models.judge import DEFAULT_THRESHOLD, Judge, Verdict, label_ids
from ..models.sentences import normalize
from ..models.weights import base_options
from .judge_pairs import (
    COMPATIBLE,
    Sources,
    dnli_pairs,
    moved_pairs,
    profile_pairs,
    tail_pairs,
    topic_pairs,
    unrelated_pairs,
)
from .losses import any_label_loss
from .recipes import RecipeConfig, setting
from .runs import linear_layers, prepare_model, skip_evaluation, train_and_save

_HELD_OUT_PAIRS = 1000


@dataclass
class JudgeConfig(RecipeConfig):
    """Settings of `JudgeTrainer`. The counts are those of an epoch."""

    base_model: str = setting("cross-encoder/nli-MiniLM2-L6-H768", "The NLI model to start from.")
    dnli: str | None = setting(None, "Dialogue NLI's training file. Required.")
    profiles: str | None = setting(None, "A file of training profiles, whose sentences fit together.")
    anion: str | None = setting(None, "ANION's folder, for tails from its training split.")
    facts: str | None = setting(None, "A folder of facts files, in place of the bundled ones.")
    dnli_passes: int = setting(1, "How often each Dialogue NLI pair is used.")
    fact_passes: int = setting(0, "How often each statement of the facts files is used.")
    profile_pairs: int = setting(0, "How many pairs to take from within profiles.")
    tail_pairs: int = setting(0, "How many of ANION's events to pair with their own tails.")
    unrelated_pairs: int = setting(0, "How many random pairs to add.")
    moved_pairs: int = setting(0, "How many contradictions to rewrite as somebody else's fact, or a past one.")
    held_out_share: float = setting(0.04, "The share of each source that is kept out of training, to evaluate on.")


class JudgeTrainer(Trainer):
    """Trains `config.base_model` on the pairs that the config names, and evaluates on each source apart."""

    def __init__(self, config: JudgeConfig) -> None:
        set_seed(config.seed)
        rng = random.Random(config.seed)
        self.sources = _read_sources(config)
        kept, held_out = self.sources.split(config.held_out_share, rng)
        with loading(config.base_model):
            base = Judge.from_pretrained(lasting_name(config.base_model), **base_options(config.base_model))
        self._contradiction_id = label_ids(base.model.config)[Verdict._fields.index("contradiction")]
        tests = {name: _tokenized(pairs, base) for name, pairs in _held_out_pairs(held_out, rng).items() if pairs}
        if not tests:
            skip_evaluation(config)
        super().__init__(
            model=prepare_model(base.model, config, target_modules=linear_layers(base.model)),
            args=config,
            train_dataset=_tokenized(_training_pairs(kept, config, rng), base),
            eval_dataset=tests or None,
            processing_class=base.tokenizer,
            compute_loss_func=_loss,
            compute_metrics=self._quality,
        )
        self.label_names = ["labels"]

    def _get_num_items_in_batch(self, batch_samples: list[Any], device: torch.device) -> Any:
        count = torch.tensor(sum(len(batch["labels"]) for batch in batch_samples), device=device)
        return self.accelerator.reduce(count, "sum") if self.args.average_tokens_across_devices else count

    def _quality(self, result: EvalPrediction) -> dict[str, float]:
        logits, allowed = torch.tensor(result.predictions), torch.tensor(result.label_ids).bool()
        flagged = logits.softmax(-1)[:, self._contradiction_id] >= DEFAULT_THRESHOLD
        contradicts = allowed[:, self._contradiction_id]
        outcomes = {
            "accuracy": allowed.gather(1, logits.argmax(-1, keepdim=True)),
            "contradictions_found": flagged[contradicts],
            "false_alarms": flagged[~contradicts],
        }
        return {name: values.float().mean().item() for name, values in outcomes.items() if len(values)}


def train_judge(config: JudgeConfig) -> dict[str, float]:
    """Train a judge, write it to `config.output_dir`, and return the run's metrics."""
    trainer = JudgeTrainer(config)
    return train_and_save(trainer, trainer.sources, "judge", base_models=[config.base_model])


def _loss(outputs: Any, labels: torch.Tensor, num_items_in_batch: Any = None) -> torch.Tensor:
    return any_label_loss(outputs.logits, labels).sum() / (num_items_in_batch or len(labels))


def _read_sources(config: JudgeConfig) -> Sources:
    if not config.dnli:
        raise InputError("name Dialogue NLI's training file with --dnli")
    for count, source in (("profile_pairs", "profiles"), ("tail_pairs", "anion")):
        if getattr(config, count) and not getattr(config, source):
            raise InputError(f"{count} needs --{source}: give it, or train without those pairs by --{count} 0")
    return Sources(
        read_dnli(config.dnli),
        [record["persona"] for record in read_profiles(config.profiles)] if config.profiles else [],
        read_topics(config.facts or str(files("peck_hf.facts"))) if config.fact_passes else [],
        collect_anchors(read_anion(config.anion), Tally())["train"] if config.anion else [],
    )


def _training_pairs(sources: Sources, config: JudgeConfig, rng: random.Random) -> list[LabelledPair]:
    labelled = dnli_pairs(sources.dnli, config.dnli_passes) + topic_pairs(sources.topics, config.fact_passes, rng)
    if not labelled:
        raise InputError("there is nothing to train on: raise --dnli_passes, or lower --held_out_share")
    return [
        *labelled,
        *moved_pairs(labelled, config.moved_pairs, rng),
        *profile_pairs(sources.profiles, config.profile_pairs, rng),
        *tail_pairs(sources.anchors, config.tail_pairs, rng),
        *unrelated_pairs(sources, config.unrelated_pairs, rng),
    ]


def _held_out_pairs(sources: Sources, rng: random.Random) -> dict[str, list[LabelledPair]]:
    return {
        "dnli": sources.dnli,
        "facts": topic_pairs(sources.topics, 2, rng),
        "profiles": profile_pairs(sources.profiles, _HELD_OUT_PAIRS, rng),
        "tails": tail_pairs(sources.anchors, _HELD_OUT_PAIRS, rng),
    }


def _tokenized(pairs: list[LabelledPair], base: Judge) -> Dataset:
    """Return the model's inputs, and under `labels` a 1 for each label that counts as right."""
    names = [name for _, name in sorted(zip(label_ids(base.model.config), Verdict._fields, strict=True))]
    allowed = {label: [int(name == label) for name in names] for label in names}
    allowed[COMPATIBLE] = [int(name != "contradiction") for name in names]
    texts = [normalize(pair.premise) for pair in pairs], [normalize(pair.hypothesis) for pair in pairs]
    encoded: dict[str, Any] = dict(base.tokenizer(*texts, split_special_tokens=True, verbose=False))
    if (longest := max(map(len, encoded["input_ids"]))) > base.tokenizer.model_max_length:
        raise InputError(f"a training pair has {longest} tokens, and the model reads {base.tokenizer.model_max_length}")
    return Dataset.from_dict({**encoded, "labels": [allowed[pair.label] for pair in pairs]})
