import re
from pathlib import Path

import bert_score
import evaluate
import pytest
import torch
from conftest import CORPUS, ListedJudge
from datasets import Dataset
from transformers import RobertaConfig, RobertaModel, RobertaTokenizer, Trainer, TrainingArguments

from peck_hf import InputError, metric_path
from peck_hf.metrics import METRICS
from peck_hf.models.judge import Verdict

PROFILE = ["I love dogs.", "I run daily.", "I bake bread."]
TEXTS = ["I hate dogs.", "I feel happy.", "I am lazy."]


def load(name):
    return evaluate.load(metric_path(name))


@pytest.fixture
def judge(tiny_judge):
    clashes = {("I love dogs.", "I hate dogs."), ("I run daily.", "I am lazy."), ("I bake bread.", "I am lazy.")}
    return ListedJudge(tiny_judge, lambda *pair: pair in clashes)


@pytest.fixture
def options(judge, bases):
    return {"judge": judge, "backbone": bases["bert"], "layer": 1}


def test_c_score_and_its_parts(judge, bases):
    anchors = ["i love dogs .", PROFILE[1], PROFILE[0]]
    assert load("c_score").compute(predictions=TEXTS, references=[PROFILE] * 3, anchors=anchors, judge=judge) == {
        "c_score": 6 / 9,
        "c_score_intra": 2 / 3,
        "c_score_inter": 4 / 6,
        "c_score_pairs": 9,
        "c_score_judge": bases["nli"],
    }


@pytest.mark.parametrize(
    ("anchors", "cause"), [(["I swim."], "not a sentence of its profile"), ([], "an item for each")]
)
def test_wrong_anchors_are_refused(judge, anchors, cause):
    with pytest.raises(InputError, match=cause):
        load("c_score").compute(predictions=TEXTS[:1], references=[PROFILE], anchors=anchors, judge=judge)


def test_empty_texts_do_not_raise_c_score(judge):
    result = load("c_score").compute(predictions=[TEXTS[0], "", " "], references=[PROFILE[0]] * 3, judge=judge)
    assert (result["c_score"], result["c_score_pairs"]) == (0, 1)


def test_a_profile_given_as_text_is_split_into_its_sentences(judge):
    result = load("c_score").compute(predictions=TEXTS[:1], references=[" ".join(PROFILE)], judge=judge)
    assert (result["c_score"], result["c_score_pairs"]) == (2 / 3, 3)


def test_madottos_score_adds_entailments_and_subtracts_contradictions(tiny_judge):
    class ByPremise(ListedJudge):
        def __call__(self, pairs):
            return [Verdict(*(float(premise == name) for name in "enc")) for premise, _ in pairs]

    references = [["e", "e", "e", "n"], ["c", "n"]]
    result = load("madotto_c_score").compute(
        predictions=["a", "b"], references=references, judge=ByPremise(tiny_judge, None)
    )
    assert result["madotto_c_score"] == (3 - 1) / 2


def test_contradict_at_1_counts_replies_by_a_judge_or_by_labels(judge):
    metric, inputs = load("contradict_at_1"), {"predictions": TEXTS, "references": [PROFILE] * 3}
    assert metric.compute(**inputs, judge=judge)["contradict_at_1"] == 2 / 3
    result = metric.compute(**inputs, contradicting=[[], ["i feel happy ."], ["I hate dogs."]])
    assert result == {"contradict_at_1": 1 / 3, "contradict_at_1_judge": "labels"}


def test_dist_n_is_over_the_whole_output_and_stays_within_sentences():
    result = load("dist_n").compute(predictions=["I run. I RUN!", "i run, far"], n=[1, 2, 3, 4])
    assert result == {"dist_1": 3 / 7, "dist_2": 2 / 4, "dist_3": 1, "dist_4": 0}


@pytest.fixture
def roberta(tmp_path):
    torch.manual_seed(0)
    # bert-score drops the prefix space that it means to add, unless the saved tokenizer adds it.
    tokenizer = RobertaTokenizer(model_max_length=64).train_new_from_iterator(CORPUS, 500)
    tokenizer.save_pretrained(tmp_path / "ours")
    RobertaTokenizer.from_pretrained(tmp_path / "ours", add_prefix_space=True).save_pretrained(tmp_path / "theirs")
    size = {"hidden_size": 24, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 48}
    model = RobertaModel(RobertaConfig(vocab_size=len(tokenizer), initializer_range=0.2, **size))
    for name in ("ours", "theirs"):
        model.save_pretrained(tmp_path / name)
    return tmp_path


def test_f_bert_matches_the_reference_implementation(roberta, monkeypatch):
    monkeypatch.chdir(roberta)  # bert-score takes a model whose path has "t5" in it for a T5
    texts = ["I love dogs.", "I want to adopt a puppy, walk my dog.", "I am kind."]
    references = [["I love dogs."], ["I hate cats.", "I need a leash."], ["I do not call my brother or sister."]]
    expected = bert_score.score(texts, references, model_type="theirs", num_layers=2, device="cpu")[2]
    metric = load("f_bert")
    for text, own, score in zip(texts, references, expected.tolist(), strict=True):
        result = metric.compute(predictions=[text], references=[own], backbone="ours", layer=2)
        assert result == {"f_bert": pytest.approx(score, abs=1e-5), "f_bert_backbone": "ours, layer 2"}
    together = metric.compute(predictions=texts, references=references, backbone="ours", layer=2)
    assert together["f_bert"] == pytest.approx(expected.mean().item(), abs=1e-5)


@pytest.mark.parametrize(
    ("predictions", "references"), [([], []), ([""], [["I run."]]), ([""], [""]), (["."], [[]])], ids=str
)
def test_empty_input_has_defined_results(options, predictions, references):
    combined = evaluate.combine([metric_path(name) for name in METRICS])
    result = combined.compute(predictions=predictions, references=references, **options)
    numbers = {name: value for name, value in result.items() if not isinstance(value, str)}
    assert numbers == dict.fromkeys(numbers, 0) | {"c_score": 1}
    assert len(numbers) == 7


def test_combined_metrics_take_batches_and_single_texts(options):
    combined = evaluate.combine([metric_path(name) for name in METRICS])
    at_once = combined.compute(predictions=TEXTS, references=[PROFILE, PROFILE, PROFILE[1]], **options)
    combined.add_batch(predictions=TEXTS[:2], references=[PROFILE] * 2)
    combined.add(prediction=TEXTS[2], reference=PROFILE[1])
    assert combined.compute(**options) == at_once
    assert (at_once["c_score"], at_once["dist_2"]) == (5 / 7, 1)


def test_a_metric_works_in_compute_metrics(judge, tmp_path):
    metric, tokenizer = load("c_score"), judge.tokenizer

    def compute_metrics(output):
        texts = [TEXTS[label] for label in output.label_ids]
        return metric.compute(predictions=texts, references=[PROFILE] * len(texts), judge=judge)

    dataset = Dataset.from_dict({**tokenizer(TEXTS), "labels": [0, 1, 2]})
    arguments = TrainingArguments(tmp_path, use_cpu=True)
    trainer = Trainer(judge.model, arguments, processing_class=tokenizer, compute_metrics=compute_metrics)
    assert trainer.evaluate(dataset)["eval_c_score"] == 6 / 9


@pytest.mark.parametrize("name", METRICS)
def test_each_metric_carries_its_card_and_the_cards_example_holds(name):
    card = (Path(__file__).parents[1] / f"hub_cards/{name}.md").read_text(encoding="utf-8")
    assert load(name).description == card
    for example in re.findall(r"(?s)```python\n(.*?)```", card):
        exec(example, {})


def test_an_unknown_metric_is_named():
    with pytest.raises(InputError, match="'bleu'"):
        metric_path("bleu")
