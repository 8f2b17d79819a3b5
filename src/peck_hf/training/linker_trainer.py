"""Train the linker: on plain links, or as a second stage on expanded ones with a first stage's soft labels."""

import math
import random
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import torch
from accelerate.utils import gather_object
from torch.distributed.functional_collectives import all_gather_single
from transformers import set_seed

from ..adapters import lasting_name
from ..data.dnli import read_dnli
from ..data.links import Link, WrittenFact, as_links, read_links, read_written_facts
from ..data.parquet import read_config
from ..data.written import read_written
from ..models.embedder import DEFAULT_EMBEDDER, Embedder
from ..models.errors import InputError, loading
from ..models.modeling_link import PersonaLinkModel
from ..models.sentences import normalize
from ..stored_models import stored_linker
from .link_examples import LinkCollator, expansion_links, reworded_links, texts_read, true_personas, written_links
from .losses import link_loss, soft_link_loss
from .recipes import RecipeConfig, setting
from .runs import MeanLossTrainer, linear_layers, prepare_model, skip_evaluation, train_and_save

# A threshold that is not given is the score that this share of the held-out links reach.
_KEPT_SHARE = 0.9
_CALIBRATION_LINKS = 500


@dataclass
class LinkerConfig(RecipeConfig):
    """Settings of `LinkerTrainer`."""

    base_model: str = setting(DEFAULT_EMBEDDER, "The encoder that the towers start from.")
    shared: bool = setting(True, "One tower reads both sides. The paper has two.")
    dataset: str | None = setting(None, "A data set from `peck data link`, by folder or Hub id.")
    links: str | None = setting(None, "A file of records with 'utterance' and 'persona'.")
    written: str | None = setting(None, "A folder of written links, in place of the bundled ones.")
    written_passes: int = setting(0, "How often each wording and line of small talk is used in an epoch.")
    small_talk_passes: int = setting(0, "How many more times each line of written small talk is used.")
    reword_links: bool = setting(False, "Also link utterances to the written rewordings of their personas.")
    expansions: int = setting(0, "How many commonsense expansions of each bundled written anchor to link it to.")
    dnli: str | None = setting(None, "Dialogue NLI's training file, whose entailments are links.")
    teacher: str | None = setting(None, "A first stage's folder. With it, train on the expanded texts.")
    soft_weight: float = setting(1.0, "The weight of the teacher's soft labels: the paper's lambda.")
    scale: float = setting(20.0, "What cosines are multiplied by, to be logits.")
    small_talk_cosine: float = setting(0.3, "If there is small talk: links learn to beat this, and small talk not to.")
    match_threshold: float | None = setting(None, "The score of a match. By default, what 90%% of the links reach.")
    held_out_share: float = setting(0.02, "The share of the linked utterances that is kept out, to evaluate on.")


class LinkerTrainer(MeanLossTrainer):
    """Trains a `PersonaLinkModel` on the links that the config names. All processes' batches are negatives."""

    def __init__(self, config: LinkerConfig) -> None:
        set_seed(config.seed)
        rng = random.Random(config.seed)
        links, facts, comet = self.sources = _read_sources(config)
        kept, held_out = _split(links, config.held_out_share, rng)
        examples = kept + written_links(facts, config.written_passes, rng)
        examples += written_links([fact for fact in facts if not fact.wordings], config.small_talk_passes, rng)
        if not examples:
            raise InputError("there is nothing to train on: lower --held_out_share")
        if not held_out:
            skip_evaluation(config)
        with loading(config.base_model):
            model, tokenizer = PersonaLinkModel.from_base(lasting_name(config.base_model), config.shared, comet)
        texts = [texts_read(link, bool(config.teacher)) for link in examples + held_out]
        sides = [sorted({text for text in side if text}) for side in zip(*texts, strict=True)]
        if not sides[1]:
            raise InputError("no utterance has a persona")
        collator = LinkCollator(tokenizer, true_personas(links, facts), _teacher_vectors(config, sides))
        collator.token_ids(sides[0] + sides[1])
        has_small_talk = any(persona is None for _, persona in texts)
        self._none = config.small_talk_cosine * config.scale if has_small_talk else -math.inf
        linked = [link for link in held_out if link.persona] or [link for link in examples if link.persona]
        self._calibration = rng.sample(linked, min(len(linked), _CALIBRATION_LINKS))
        self._linker, self._collator = model, collator
        super().__init__(
            model=prepare_model(model, config, target_modules=linear_layers(model)),
            args=config,
            data_collator=collator,
            train_dataset=examples,
            eval_dataset=held_out or None,
            processing_class=tokenizer,
        )

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Return the mean of equation 3 or, with a teacher, of equation 4."""
        if is_shared := model.training and self.args.world_size > 1:
            links, place = inputs["batch"].links, (self.args.process_index, self.args.world_size)
            inputs = self._prepare_inputs(self._collator.among(links, gather_object(links), *place))
        outputs = model(**{name: value for name, value in inputs.items() if name.endswith(("_ids", "_mask"))})
        logits = self.args.scale * (_to_all(outputs, inputs["also_true"].shape[1]) if is_shared else outputs.logits)
        loss = link_loss(logits, inputs["labels"], inputs["also_true"], self._none)
        if "teacher_cosines" in inputs:
            loss = loss + self.args.soft_weight * soft_link_loss(logits, inputs["teacher_cosines"] * self.args.scale)
        return (loss.mean(), outputs) if return_outputs else loss.mean()

    def train(self, *args: Any, **kwargs: Any) -> Any:
        """Train, and then give the model its match threshold."""
        result = super().train(*args, **kwargs)
        threshold = self.args.match_threshold
        with self.accelerator.autocast():
            self._linker.config.match_threshold = self._calibrated() if threshold is None else threshold
        return result

    def _calibrated(self) -> float:
        texts = zip(*(texts_read(link, bool(self.args.teacher)) for link in self._calibration), strict=True)
        said, meant = (
            Embedder(self._linker.tower(side), self.processing_class)(own)
            for side, own in zip(("utterance", "persona"), texts, strict=True)
        )
        return round((said * meant).sum(1).quantile(1 - _KEPT_SHARE).item(), 3)


def train_linker(config: LinkerConfig) -> dict[str, float]:
    """Train a linker, write it to `config.output_dir`, and return the run's metrics."""
    trainer = LinkerTrainer(config)
    card = {"base_models": [config.base_model], "shared": config.shared, "comet": trainer.sources[2]}
    return train_and_save(trainer, trainer.sources, "linker", **card)


def _to_all(outputs: Any, columns: int) -> torch.Tensor:
    """Return the cosines to the personas of all processes. A gradient goes back to the one that read it."""
    everyone: Any = torch.distributed.group.WORLD
    personas = all_gather_single(outputs.persona_vectors, 0, everyone)[:columns]
    with torch.autocast(personas.device.type, enabled=False):
        return outputs.pooler_output @ personas.T


def _read_sources(config: LinkerConfig) -> tuple[list[Link], list[WrittenFact], str | None]:
    """Return the links, the written facts, and the name of the COMET whose attributes the model will read."""
    if not (config.dataset or config.links):
        raise InputError("name a data set from `peck data link` with --dataset, or a file with --links")
    if (config.written or config.reword_links or config.small_talk_passes) and not config.written_passes:
        raise InputError("--written, --reword_links and --small_talk_passes need --written_passes of 1 or more")
    rows = read_config(config.dataset, "commonsense" if config.teacher else "seed", "train") if config.dataset else []
    links = [link for row in rows for link in as_links(row)] + (read_links(config.links) if config.links else [])
    if config.dnli:
        links += [Link(pair.premise, pair.hypothesis) for pair in read_dnli(config.dnli) if pair.label == "entailment"]
    facts = read_written_facts(config.written or str(files("peck_hf.links"))) if config.written_passes else []
    if config.reword_links:
        links += reworded_links(links, facts, Embedder.from_pretrained(), random.Random(config.seed))
    if config.expansions:
        links += expansion_links(read_written(), config.expansions, random.Random(config.seed))
    if config.teacher and (facts or not all(link.expanded for link in links)):
        raise InputError("with a teacher, every link needs 'expanded_utterance' and 'expanded_persona'")
    return links, facts, rows[0].get("comet") if rows else None


def _split(links: list[Link], share: float, rng: random.Random) -> tuple[list[Link], list[Link]]:
    keys = [normalize(link.utterance) for link in links]
    held_out = set(rng.sample(sorted(set(keys)), int(len(set(keys)) * share)))
    parts: tuple[list[Link], list[Link]] = [], []
    for link, key in zip(links, keys, strict=True):
        parts[key in held_out].append(link)
    return parts


def _teacher_vectors(config: LinkerConfig, sides: list[list[str]]) -> list[dict[str, torch.Tensor]] | None:
    """Read each text once with the first stage, which stays as it is."""
    if not config.teacher:
        return None
    teacher, tokenizer = stored_linker(config.teacher)
    teacher.to(config.device)
    return [
        dict(zip(texts, Embedder(teacher.tower(side), tokenizer)(texts), strict=True))
        for side, texts in zip(("utterance", "persona"), sides, strict=True)
    ]
