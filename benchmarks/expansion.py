"""The expander's search, its training and a guarded profile, beside stock transformers on the same model."""

import math
from collections.abc import Callable
from itertools import batched
from pathlib import Path
from typing import Any

import torch
from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments, set_seed

import peck_hf
from peck_hf.experiments.speed import BEAMS, stock_judge, stock_search
from peck_hf.models.batching import pad
from peck_hf.training.expander_trainer import ExpanderConfig, ExpanderTrainer
from peck_hf.training.recipes import parse_recipe
from peck_hf.training.silver_examples import Example

type Work = Callable[[list[Any]], object]

BATCH = 256 if torch.accelerator.is_available() else 32

_PAPERS_BASES = "google-bert/bert-base-uncased", "openai-community/gpt2"


def _searcher(is_papers: bool, exact: bool) -> Any:
    pipeline = peck_hf.load_pipeline(guard=False, exact=exact)
    if is_papers:
        set_seed(0)  # its cross-attention is untrained
        model, pipeline.processor = peck_hf.PeckModel.from_bases(*_PAPERS_BASES)
        pipeline.model = model.to(pipeline.device)
    return pipeline


def search(folder: Path, is_papers: bool = False, exact: bool = False) -> Work:
    """Our search, with no diversity, which would change its sequences."""
    pipeline = _searcher(is_papers, exact)
    return lambda profiles: [pipeline.search(pipeline.processor(each), BEAMS) for each in profiles]


def generate(folder: Path, is_papers: bool = False) -> Work:
    """`EncoderDecoderModel.generate` on a profile's twenty inputs at a time."""
    pipeline = _searcher(is_papers, True)
    return lambda profiles: [stock_search(pipeline.model, pipeline.processor(each)) for each in profiles]


def guarded(folder: Path, exact: bool = False) -> Work:
    """All that `peck_hf.expand` does."""
    return lambda profiles: peck_hf.expand(profiles, exact=exact)


def generate_and_classify(folder: Path) -> Work:
    """Stock generation, and the NLI pipeline on each candidate with each sentence."""
    (model, processor), classify = peck_hf.load_expander(), stock_judge(peck_hf.load_judge())

    def expand(profile: list[str]) -> object:
        candidates = processor.batch_decode(stock_search(model, processor(profile)))
        return classify([(sentence, text) for sentence in profile for text in candidates], BATCH)

    return lambda profiles: list(map(expand, profiles))


def _trainer(folder: Path) -> ExpanderTrainer:
    options = [f"--output_dir={folder}/run", "--max_steps=-1", "--num_train_epochs=1", "--use_cpu=false"]
    options += ["--eval_strategy=no", "--save_strategy=no", "--disable_tqdm=true", "--lr_scheduler_type=linear"]
    config = parse_recipe(ExpanderConfig, "expander", [*options, "--lr_scheduler_kwargs={}"])
    model, processor = peck_hf.PeckModel.from_bases(config.encoder, config.decoder, True, True)
    return ExpanderTrainer(model, config, processor)


def train(folder: Path) -> Work:
    """The `cpu` recipe, for one pass."""
    trainer = _trainer(folder)

    def work(examples: list[Example]) -> object:
        trainer.train_dataset = examples
        return trainer.train()

    return work


def train_stock(folder: Path) -> Work:
    """`Seq2SeqTrainer` on the same LoRA model, with one target a row, rows sorted by length, and as many updates.

    Its loss on a negative is the likelihood too, which costs no more than unlikelihood would.
    """
    ours = _trainer(folder)
    processor, size = ours.processor, ours.args.per_device_train_batch_size
    quiet: Any = {"save_strategy": "no", "disable_tqdm": True, "remove_unused_columns": False}
    config = Seq2SeqTrainingArguments(f"{folder}/run", num_train_epochs=1, per_device_train_batch_size=1, **quiet)

    def batch(rows: tuple[tuple[Any, list[int], list[int]], ...]) -> dict[str, Any]:
        ids, mask = pad([prompt + tail[:-1] for _, prompt, tail in rows], processor.start_id)
        labels = pad([[-100] * (len(prompt) - 1) + tail for _, prompt, tail in rows], -100)[0]
        decoder = {"decoder_input_ids": ids, "decoder_attention_mask": mask, "labels": labels}
        return processor.encoder_inputs([query for query, *_ in rows]) | decoder

    stock: Any = Seq2SeqTrainer(ours.model, config, lambda one: batch(one[0]))

    def work(examples: list[Example]) -> object:
        rows = [
            (each.query, processor.prompt_ids(each.query), processor.tail_ids(text, each.query.relation))
            for each in examples
            for text in (*each.positives, *each.negatives)
        ]
        rows.sort(key=lambda row: len(row[1] + row[2]))
        stock.train_dataset = list(batched(rows, size, strict=False))
        stock.args.gradient_accumulation_steps = math.ceil(len(rows) / len(examples))
        return stock.train()

    return work
