"""Other ways to expand a sentence than with commonsense: EDA (Wei and Zou 2019) and paraphrase."""

import random
import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from ..models.errors import loading
from ..models.reading import tokenized_batches
from ..models.weights import SAFE_WEIGHTS

_CHANGED_SHARE = 0.1


def eda(sentence: str, synonyms: Mapping[str, Sequence[str]], rng: random.Random) -> str:
    """Change a tenth of the words, and at least one, in one of four ways: replace, insert, swap or delete."""
    words = re.findall(r"[\w']+", sentence.lower()) or [sentence]
    operation = rng.choice(["replace", "insert", "swap", "delete"])
    for _ in range(max(1, round(len(words) * _CHANGED_SHARE))):
        known = [at for at, word in enumerate(words) if word in synonyms and word not in ENGLISH_STOP_WORDS]
        if operation == "replace" and known:
            at = rng.choice(known)
            words[at] = rng.choice(synonyms[words[at]])
        elif operation == "insert" and known:
            words.insert(rng.randint(0, len(words)), rng.choice(synonyms[words[rng.choice(known)]]))
        elif operation == "delete" and len(words) > 1:
            del words[rng.randrange(len(words))]
        elif len(words) > 1:
            first, second = rng.sample(range(len(words)), 2)
            words[first], words[second] = words[second], words[first]
    return " ".join(words)


@torch.inference_mode()
def paraphrases(sentences: Sequence[str], name: str, device: torch.device) -> list[str]:
    """Sample a paraphrase of each sentence from an instruction-tuned sequence-to-sequence model."""
    with loading(name):
        model: Any = AutoModelForSeq2SeqLM.from_pretrained(name, trust_remote_code=False, **SAFE_WEIGHTS).to(device)
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    found = list(sentences)
    torch.manual_seed(0)
    # Greedy search mostly copies the sentence.
    for rows, inputs in tokenized_batches(model, tokenizer, [f"Paraphrase: {sentence}" for sentence in sentences]):
        written = model.generate(**inputs, do_sample=True, top_k=10, max_new_tokens=inputs["input_ids"].shape[1] + 4)
        for row, text in zip(rows, tokenizer.batch_decode(written, skip_special_tokens=True), strict=True):
            found[row] = text.strip() or found[row]
    return found
