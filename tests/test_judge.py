import json

import pytest
import torch
from conftest import ListedJudge

from peck_hf import InputError, Judge, load_judge
from peck_hf.cli.main import main
from peck_hf.data.dnli import LabelledPair, read_dnli
from peck_hf.experiments.judge_quality import on_labelled_pairs

PAIRS = [("I love dogs.", "I do not call my brother or sister."), ("I run.", "I rest."), ("I rest.", "I run.")]


def rows_read(judge):
    seen = []
    judge.model.register_forward_hook(lambda module, args, output: seen.append(len(output.logits)))
    return seen


def test_labels_come_from_the_config_and_rows_keep_their_order(tiny_judge):
    for pair, verdict in zip(PAIRS, tiny_judge(PAIRS), strict=True):
        with torch.no_grad():
            logits = tiny_judge.model(**tiny_judge.tokenizer(*pair, return_tensors="pt")).logits
        neutral, contradiction, entailment = logits[0].softmax(-1).tolist()
        assert verdict._asdict() == pytest.approx(
            {"entailment": entailment, "neutral": neutral, "contradiction": contradiction}, abs=1e-5
        )


def test_a_model_without_nli_labels_is_refused(tiny_judge):
    tiny_judge.model.config.id2label = {0: "LABEL_0", 1: "LABEL_1", 2: "LABEL_2"}
    with pytest.raises(InputError, match="label_0"):
        Judge(tiny_judge.model, tiny_judge.tokenizer)


def test_each_distinct_pair_is_scored_once(tiny_judge):
    seen = rows_read(tiny_judge)
    tiny_judge([*PAIRS, *PAIRS, ("i run .", "I REST")])
    assert tiny_judge(PAIRS[::-1]) == tiny_judge(PAIRS)[::-1]
    assert tiny_judge([]) == []
    assert sum(seen) == len(PAIRS)


def test_short_pairs_are_not_padded_to_long_ones(tiny_judge):
    widths = []
    tiny_judge.model.bert.register_forward_hook(lambda module, args, output: widths.append(output[0].shape[1]))
    tiny_judge([(f"I run {n}.", "I rest " * (50 if n % 10 == 0 else 1)) for n in range(100)])
    assert len(widths) > 1
    assert widths[0] < 20 < 100 < widths[-1]


def test_a_pair_that_is_too_long_is_refused(tiny_judge):
    with pytest.raises(InputError, match="the model reads 128"):
        tiny_judge([("I run " * 80, "I rest.")])


def test_pickled_weights_are_not_loaded(tiny_judge, tmp_path):
    tiny_judge.save_pretrained(tmp_path)
    (tmp_path / "model.safetensors").unlink()
    torch.save(tiny_judge.model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        load_judge(tmp_path)


def test_quality_counts_hits_and_false_alarms(tiny_judge):
    labels = ["contradiction", "contradiction", "neutral", "neutral", "neutral", "entailment"]
    pairs = [LabelledPair("a", flag, label) for flag, label in zip("ynynnn", labels, strict=True)]
    result = on_labelled_pairs(ListedJudge(tiny_judge, lambda *pair: "y" in pair), pairs)
    assert result == {"pairs": 6, "accuracy": 0.5, "contradictions_found": 0.5, "false_alarms": 0.25}


@pytest.mark.parametrize("lora_rank", ["0", "8"])
def test_training_teaches_the_labels_in_the_base_models_order(bases, anion, tmp_path, lora_rank):
    labels = {"I love dogs.": "positive", "I hate dogs.": "negative", "I bake bread.": "neutral"}
    rows = [{"sentence1": "I love dogs.", "sentence2": text, "label": label} for text, label in labels.items()]
    (tmp_path / "dnli.jsonl").write_text(json.dumps(rows, indent=0))
    options = {"dnli": tmp_path / "dnli.jsonl", "base_model": bases["nli"], "output_dir": tmp_path / "run"}
    options |= {"lora_rank": lora_rank, "max_steps": 80, "learning_rate": 1e-2, "warmup_steps": 0, "anion": anion}
    options |= {"eval_strategy": "no", "held_out_share": 0, "fact_passes": 0, "moved_pairs": 0}
    options |= {"unrelated_pairs": 4, "tail_pairs": 4}
    arguments = ["train", "judge", *(f"--{name}={value}" for name, value in options.items())]
    assert main(arguments) == 2, "the recipe's profile pairs have no source"
    assert main([*arguments, "--profile_pairs=0"]) == 0
    assert on_labelled_pairs(load_judge(tmp_path / "run"), read_dnli(tmp_path / "dnli.jsonl"))["accuracy"] == 1


def test_an_unknown_dnli_label_is_named(tmp_path):
    (tmp_path / "dnli.jsonl").write_text('{"sentence1": "a", "sentence2": "b", "label": 2}')
    with pytest.raises(InputError, match="pair 1 has the label '2'"):
        read_dnli(tmp_path / "dnli.jsonl")
