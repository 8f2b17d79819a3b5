"""Small dialogues that we wrote, and tiny real models to build a Persona-Link data set from them."""

import json

from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

from peck_hf import Judge, PersonaLinkModel
from peck_hf.data.attributes import Commonsense
from peck_hf.data.matching import Matching, read_corpus
from peck_hf.jobs.link_data import build_links
from peck_hf.models.judge import Verdict
from peck_hf.models.modeling_comet import CometModel
from peck_hf.models.pipeline_link import PersonaLinkPipeline

DIALOGUES = [
    {"persona": ["i love dogs .", "i bake bread ."], "utterances": ["hi", "i walk dogs daily", "fresh bread !"]},
    {"persona": ["I adopt dogs.", "I run daily."], "utterances": ["dogs are kind", "I run to win"]},
    {"persona": ["I paint.", "I hate cats."], "utterances": ["i paint the wall", "cats are mean"]},
]
EVERY_PAIR = Matching()


class TopicJudge(Judge):
    """A judge whose entailments are known: the pairs with a topic in common."""

    def __init__(self, judge, fail_after=None):
        super().__init__(judge.model, judge.tokenizer)
        self.asked, self.fail_after = [], fail_after

    def __call__(self, pairs):
        if self.fail_after is not None and len(self.asked) >= self.fail_after:
            raise KeyboardInterrupt
        self.asked += pairs
        topics = ("dogs", "bread", "run", "paint", "cats")
        shared = [any(all(topic in text.lower() for text in pair) for topic in topics) for pair in pairs]
        return [Verdict(float(each), float(not each), 0) for each in shared]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


def tiny_retriever(bases):
    return PersonaLinkPipeline(*PersonaLinkModel.from_base(bases["bert"]), device="cpu").embed


def tiny_comet(bases, folder):
    model, processor = CometModel.from_base(bases["gpt2"])
    model.transformer.wte.weight.data[processor.stop_id] *= 4  # so that an untrained model ends some tails
    model.generation_config.max_new_tokens = 3
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return model, processor


def tiny_t5(bases, folder):
    tokenizer = AutoTokenizer.from_pretrained(bases["bert"], model_input_names=["input_ids", "attention_mask"])
    size = {"d_model": 8, "d_ff": 8, "d_kv": 4, "num_layers": 1, "num_heads": 1, "decoder_start_token_id": 0}
    for part in (T5ForConditionalGeneration(T5Config(vocab_size=len(tokenizer), **size)), tokenizer):
        part.save_pretrained(folder)
    return folder


def build(folder, bases, judge=None, matching=EVERY_PAIR, dialogues=DIALOGUES, **options):
    """Build `folder`/data, and return its statistics."""
    corpus = read_corpus([write_lines(folder / "train.jsonl", dialogues)])
    commonsense = Commonsense(*tiny_comet(bases, folder / "comet"), str(folder / "comet"), cache=folder / "cache")
    parts = judge or TopicJudge(Judge.from_pretrained(bases["nli"])), tiny_retriever(bases), matching, commonsense
    return build_links(corpus, folder / "data", *parts, cache=folder / "cache", **options)
