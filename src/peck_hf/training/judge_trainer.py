"""Fine-tune an NLI model into a judge of personas."""

import copy
import random
from dataclasses import dataclass
from typing import Any

import torch
from datasets import Dataset
from transformers import EvalPrediction, Trainer, set_seed

from ..data.anchors import Anchor, Tally, collect_anchors
from ..data.anion import read_anion
from ..data.dnli import LabelledPair, read_dnli
from ..data.profiles import read_profiles
from ..models.errors import InputError, loading
from ..models.judge import Judge, Verdict, label_ids
from ..models.sentences import normalize
from .judge_pairs import commonsense_pairs, profile_pairs, unrelated_pairs
from .recipes import RecipeConfig, setting
from .runs import lasting_name, prepare_model, skip_evaluation, train_and_save


@dataclass
class JudgeConfig(RecipeConfig):
    """Settings of `JudgeTrainer`."""

    base_model: str = setting("cross-encoder/nli-MiniLM2-L6-H768", "The NLI model to start from.")
    dnli: str | None = setting(None, "Dialogue NLI's training file. Required.")
    profiles: str | None = setting(None, "A file of training profiles, for neutral pairs.")
    anion: str | None = setting(None, "ANION's folder, for commonsense pairs from its training split.")
    profile_pairs: int = setting(5000, "How many pairs to take from within profiles.")
    commonsense_pairs: int = setting(4000, "How many contradictions to take from ANION.")
    unrelated_pairs: int = setting(6000, "How many random pairs of a sentence and one of ANION's tails to add.")
    held_out_share: float = setting(0.04, "The share of the pairs that is kept out of training, to evaluate on.")


class JudgeTrainer(Trainer):
    """Trains `config.base_model` on the pairs that the config names."""

    def __init__(self, config: JudgeConfig) -> None:
        if not config.dnli:
            raise InputError("name Dialogue NLI's training file with --dnli")
        set_seed(config.seed)
        dnli = read_dnli(config.dnli)
        profiles = [record["persona"] for record in read_profiles(config.profiles)] if config.profiles else []
        anchors = collect_anchors(read_anion(config.anion), Tally())["train"] if config.anion else []
        self.sources = dnli, profiles, anchors
        with loading(config.base_model):
            base = Judge.from_pretrained(lasting_name(config.base_model))
        pairs = dnli + _extra_pairs(config, base, profiles, anchors)
        random.Random(config.seed).shuffle(pairs)
        dataset = _tokenized(list(dict.fromkeys(pairs)), base)
        cut = int(len(dataset) * config.held_out_share)
        if not cut:
            skip_evaluation(config)
        linear = [name for name, module in base.model.named_modules() if isinstance(module, torch.nn.Linear)]
        super().__init__(
            model=prepare_model(base.model, config, target_modules=linear),
            args=config,
            train_dataset=dataset.skip(cut),
            eval_dataset=dataset.take(cut) if cut else None,
            processing_class=base.tokenizer,
            compute_metrics=_accuracy,
        )
        self.label_names = ["labels"]


def train_judge(config: JudgeConfig) -> dict[str, float]:
    """Train a judge, write it to `config.output_dir`, and return the run's metrics."""
    trainer = JudgeTrainer(config)
    return train_and_save(trainer, trainer.sources, "judge", base_models=[config.base_model])


def _extra_pairs(
    config: JudgeConfig, base: Judge, profiles: list[list[str]], anchors: list[Anchor]
) -> list[LabelledPair]:
    rng = random.Random(config.seed)
    pairs = profile_pairs(profiles, config.profile_pairs, rng)
    if anchors:
        dtype = torch.bfloat16 if config.bf16 else torch.float32
        teacher = Judge(copy.deepcopy(base.model).to(config.device, dtype), base.tokenizer)
        commonsense = commonsense_pairs(anchors, teacher, config.commonsense_pairs, rng)
        premises = sorted({sentence for profile in profiles for sentence in profile} or {a.text for a in anchors})
        # Half reuse the contradicting tails, so that a tail alone never tells the label.
        clashing = [pair.hypothesis for pair in commonsense if pair.label == "contradiction"]
        for hypotheses in (clashing, [tail for anchor in anchors for tail in anchor.tails()]):
            pairs += unrelated_pairs(premises, hypotheses, config.unrelated_pairs // 2, rng)
        pairs += commonsense
    return pairs


def _tokenized(pairs: list[LabelledPair], base: Judge) -> Dataset:
    ids = dict(zip(Verdict._fields, label_ids(base.model.config), strict=True))
    texts = [normalize(pair.premise) for pair in pairs], [normalize(pair.hypothesis) for pair in pairs]
    encoded: dict[str, Any] = dict(base.tokenizer(*texts, split_special_tokens=True, verbose=False))
    if (longest := max(map(len, encoded["input_ids"]))) > base.tokenizer.model_max_length:
        raise InputError(f"a training pair has {longest} tokens, and the model reads {base.tokenizer.model_max_length}")
    return Dataset.from_dict({**encoded, "labels": [ids[pair.label] for pair in pairs]})


def _accuracy(result: EvalPrediction) -> dict[str, float]:
    predictions: Any = result.predictions
    return {"accuracy": float((predictions.argmax(-1) == result.label_ids).mean())}
