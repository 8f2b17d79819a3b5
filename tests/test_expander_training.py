import json
import math
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from conftest import needs_cuda
from safetensors.torch import load_file

from peck_hf import InputError, load_expander
from peck_hf.cli.main import main
from peck_hf.experiments.conditioning import losses
from peck_hf.models.tails import Query
from peck_hf.training.collator import ExpanderCollator
from peck_hf.training.expander_trainer import ExpanderConfig, ExpanderTrainer, read_anchors
from peck_hf.training.losses import negative_log_likelihood, unlikelihood
from peck_hf.training.recipes import parse_recipe
from peck_hf.training.runs import train_and_save
from peck_hf.training.silver_examples import Example, SilverExamples

ROOT = Path(__file__).parents[1]
EXAMPLES = [
    Example(Query("I love dogs.", "xWant", ["I am kind."]), ["I want to adopt a puppy.", "I want to walk my dog."],
            ["I want to avoid dogs."]),
    Example(Query("I run.", "xAttr"), ["I am fit."], ["I am lazy.", "I am idle and slow."]),
    Example(Query("I bake bread daily.", "xNeed", ["I feel warm.", "I run."]), ["I need flour."]),
    Example(Query("I hate cats.", "xReact"), ["I feel scared.", "I feel tired.", "I feel mean."], ["I feel happy."]),
]  # fmt: skip


@pytest.fixture
def make_trainer(make_expander, tmp_path):
    def make(examples=EXAMPLES, prompted=True, **settings):
        model, processor = make_expander(prompted, warm=bool(settings.get("lora_rank")))
        defaults = {"use_cpu": True, "dropout": 0.0, "save_strategy": "no", "disable_tqdm": True, "logging_steps": 1}
        config = ExpanderConfig(str(tmp_path), **defaults | settings)
        return ExpanderTrainer(model, config, processor, train_dataset=examples, eval_dataset=examples)

    return make


def token_probabilities(model, processor, query, text):
    """The probability of each token of one expansion, by the stock forward pass on that expansion alone."""
    prompt, tail = processor.prompt_ids(query), processor.tail_ids(text, query.relation)
    with torch.no_grad():
        logits = model(
            torch.tensor([processor.encoder_ids(query)]), decoder_input_ids=torch.tensor([prompt + tail])
        ).logits
    return [logits[0, len(prompt) - 1 + at].softmax(-1)[token].item() for at, token in enumerate(tail)]


def test_losses_on_known_probabilities():
    log_probabilities = torch.tensor([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]]).log()
    targets = torch.tensor([[0, 1], [1, 2], [0, 0]])
    expected = [0.25, 0.8, 0.5]
    assert negative_log_likelihood(log_probabilities, targets).tolist() == pytest.approx(
        [-math.log(p) for p in expected]
    )
    assert unlikelihood(log_probabilities, targets).tolist() == pytest.approx([-math.log(1 - p) for p in expected])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_unlikelihood_has_a_value_and_a_gradient_when_the_negative_is_certain(dtype):
    logits = torch.tensor([[80.0, 0.0, 0.0]], dtype=dtype, requires_grad=True)
    loss = unlikelihood(logits.float().log_softmax(-1), torch.tensor([[0, 0]])).sum()
    loss.backward()
    assert loss.item() == pytest.approx(80 - math.log(2))
    assert logits.grad[0].tolist() == pytest.approx([1, -0.5, -0.5])


@pytest.mark.parametrize("prompted", [True, False])
def test_the_loss_equals_a_hand_computation(make_trainer, prompted):
    trainer = make_trainer(prompted=prompted, penalize_shared_tokens=True)
    parts = trainer.model, trainer.processor
    positive = [p for one in EXAMPLES for text in one.positives for p in token_probabilities(*parts, one.query, text)]
    negative = [p for one in EXAMPLES for text in one.negatives for p in token_probabilities(*parts, one.query, text)]
    nll = -sum(map(math.log, positive)) / len(positive)
    ul = -sum(math.log(1 - p) for p in negative) / len(negative)
    metrics = trainer.evaluate()
    assert metrics["eval_nll"] == pytest.approx(nll, rel=1e-4)
    assert metrics["eval_ul"] == pytest.approx(ul, rel=1e-4)
    assert metrics["eval_loss"] == pytest.approx(0.8 * nll + 0.07 * ul, rel=1e-5)


CONTRASTS = [
    Example(Query("I run.", "xAttr", ["I rest."]), (), ["I am fit."], Query("I run.", "xAttr", ["I bake bread."])),
    Example(Query("I love dogs.", "xWant", ["I hate cats."]), (), ["I want to adopt a puppy.", "I want to chat."],
            Query("I love dogs.", "xWant")),
]  # fmt: skip


def shares_under_control(trainer):
    parts = trainer.model.eval(), trainer.processor
    chances = [
        [math.prod(token_probabilities(*parts, query, text)) for query in (one.query, one.control)]
        for one in CONTRASTS
        for text in one.negatives
    ]
    return [control / (blocked + control) for blocked, control in chances]


def test_the_contrast_equals_a_hand_computation_and_leaves_the_other_losses_alone(make_trainer):
    trainer = make_trainer([*EXAMPLES[:2], *CONTRASTS, *EXAMPLES[2:]])
    mixed, plain = trainer.evaluate(), make_trainer().evaluate()
    expected = -sum(map(math.log, shares_under_control(trainer))) / 3
    assert mixed["eval_contrast"] == pytest.approx(expected, abs=1e-4)
    assert abs(expected - math.log(2)) > 1e-3
    assert mixed["eval_loss"] == pytest.approx(plain["eval_loss"] + trainer.args.contrast_weight * expected, rel=1e-4)


def test_the_contrast_teaches_the_encoder_to_rule_a_tail_out(make_trainer):
    trainer = make_trainer(CONTRASTS, lora_rank=8, max_steps=60, learning_rate=1e-2)
    assert shares_under_control(trainer) == pytest.approx([0.5] * 3, abs=1e-4)
    trainer.train()
    assert min(shares_under_control(trainer)) > 0.7


def test_by_default_unlikelihood_spares_what_positives_share(make_expander):
    _, processor = make_expander()
    example = Example(
        Query("I run.", "xWant"), ["I want to walk my dog."], ["I want to walk my puppy.", "I want to rest."]
    )
    batch = ExpanderCollator(processor)([example])
    assert processor.tokenizer.decode(batch["negatives"][:, 1]) == " puppy rest"


def test_all_targets_of_an_input_share_one_encoder_pass(make_trainer):
    trainer = make_trainer(max_steps=1)
    rows = []
    trainer.model.encoder.register_forward_hook(lambda module, args, output: rows.append(len(output[0])))
    trainer.train()
    assert rows == [len(EXAMPLES)]


def test_gradient_accumulation_gives_the_same_update(make_trainer):
    def update(batch_size):
        trainer = make_trainer(
            EXAMPLES + CONTRASTS,
            per_device_train_batch_size=batch_size,
            gradient_accumulation_steps=6 // batch_size,
            max_steps=1,
            ul_weight=5.0,
            optim="sgd",
            learning_rate=1.0,
            max_grad_norm=0,
        )
        before = torch.nn.utils.parameters_to_vector(trainer.model.parameters()).detach()
        trainer.train()
        return torch.nn.utils.parameters_to_vector(trainer.model.parameters()) - before, trainer.state.log_history[0]

    (whole, whole_log), (pieces, pieces_log) = update(6), update(1)
    assert whole.norm() > 0.1
    torch.testing.assert_close(pieces, whole, atol=1e-5, rtol=1e-3)
    for name in ("loss", "nll", "ul", "contrast"):
        assert pieces_log[name] == pytest.approx(whole_log[name], rel=1e-4)


def test_unlikelihood_lowers_a_negatives_probability(make_trainer):
    # "lazy" is right for one anchor, so likelihood alone leaks it to the other.
    examples = [
        Example(Query("I run.", "xAttr"), ["I am fit."], ["I am lazy."]),
        Example(Query("I do not run.", "xAttr"), ["I am lazy."]),
    ]

    def probability(ul_weight):
        trainer = make_trainer(examples, ul_weight=ul_weight, max_steps=15, learning_rate=3e-3)
        trainer.train()
        return math.prod(token_probabilities(trainer.model.eval(), trainer.processor, examples[0].query, "I am lazy."))

    assert probability(5.0) < 0.8 * probability(0.0)


def mean_loss(model, processor, examples):
    return losses(model, processor, examples).sum().item() / sum(len(example.positives) for example in examples)


def test_a_prompted_model_learns_from_what_only_the_encoder_sees(make_trainer):
    facts = {"I am kind.": "I feel happy.", "I am mean.": "I feel scared."}
    examples = [Example(Query("I run.", "xReact", [context]), [tail]) for context, tail in facts.items()]
    trainer = make_trainer(examples, lora_rank=8, max_steps=120, learning_rate=1e-2)
    trainer.train()
    swapped = [one._replace(positives=other.positives) for one, other in zip(examples, examples[::-1], strict=True)]
    right, wrong = (mean_loss(trainer.model.eval(), trainer.processor, rows) for rows in (examples, swapped))
    assert wrong > right + 1


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_gives_nearly_the_same_loss_and_gradient(make_trainer, dtype):
    trainer = make_trainer()

    def loss_and_gradient(enabled):
        trainer.model.zero_grad()
        with torch.autocast("cpu", dtype, enabled=enabled):
            loss = trainer.compute_loss(trainer.model, trainer.collator(EXAMPLES))
        loss.backward()
        return loss.item(), torch.cat([weight.grad.flatten() for weight in trainer.model.parameters()])

    (exact, exact_gradient), (rough, rough_gradient) = loss_and_gradient(False), loss_and_gradient(True)
    assert rough == pytest.approx(exact, rel=0.01)
    assert torch.cosine_similarity(rough_gradient, exact_gradient, dim=0) > 0.99


@needs_cuda
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
@pytest.mark.parametrize("lora_rank", [0, 4])
def test_half_precision_on_a_gpu_learns_as_full_precision_does(make_trainer, precision, lora_rank):
    def losses_logged(**settings):
        settings |= {"use_cpu": False, "lora_rank": lora_rank, "max_steps": 30, "learning_rate": 1e-2}
        trainer = make_trainer(EXAMPLES + CONTRASTS, **settings)
        assert trainer.model.device.type == "cuda"
        trainer.train()
        return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]

    exact, rough = losses_logged(), losses_logged(**{precision: True})
    assert rough[0] == pytest.approx(exact[0], rel=0.01)
    assert rough[0] - rough[-1] > 0.7 * (exact[0] - exact[-1]) > 0.5


def test_a_batch_without_negatives_trains(make_trainer):
    trainer = make_trainer(EXAMPLES[2:3], max_steps=1)
    assert math.isfinite(trainer.train().training_loss)
    assert trainer.state.log_history[0]["ul"] == 0


def test_sub_personas_are_never_targets(silver):
    rows = read_anchors(silver, "train")
    examples = list(SilverExamples(rows, draws=10))
    assert all(one.positives and not set(one.positives) & set(one.query.context) for one in examples)
    assert len({tuple(one.query.context) for one in examples if one.query.anchor == "I love dogs."}) > 10
    tails = {row["anchor"]: {tail for own in row["positives"].values() for tail in own} for row in rows}
    assert all(set(one.query.context) <= tails[one.query.anchor] for one in examples)


def test_realistic_profiles_hold_other_anchors_but_no_opposite(silver):
    examples = SilverExamples(read_anchors(silver, "train"), draws=20, realistic_share=1.0)
    seen = {text for one in examples if one.query.anchor == "I love dogs." for text in one.query.context}
    assert "I run daily." in seen
    assert not seen & {"I hate dogs.", "I love dogs."}


def settings(bases, silver, folder, *more):
    models = ["--encoder", bases["bert"], "--decoder", bases["gpt2"], "--dataset", silver, "--output_dir", str(folder)]
    short = ["--max_steps=4", "--per_device_train_batch_size=4", "--warmup_steps=0", "--blocker_share=0"]
    return [*models, "--use_cpu", *short, *more]


@pytest.mark.parametrize("recipe", ["cpu", "paper"])
def test_accelerate_launches_each_recipe_and_its_result_loads(bases, silver, tmp_path, recipe):
    launch = [sys.executable, "-m", "accelerate.commands.launch", "trainers/train_expander.py"]
    options = settings(bases, silver, tmp_path / "run", "--eval_strategy", "no", "--load_best_model_at_end", "false")
    command = [*launch, "--config", f"trainers/recipes/expander-{recipe}.yaml", *options, "--profiles_per_anchor", "1"]
    environment = os.environ | {"HF_DATASETS_CACHE": str(tmp_path / "cache")}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert math.isfinite(json.loads(done.stdout)["train_loss"])
    assert (tmp_path / "run/adapter_model.safetensors").exists() == (recipe == "cpu")
    model, processor = load_expander(tmp_path / "run")
    assert model.config.prompted == processor.prompted == (recipe == "cpu")


def test_a_saved_adapter_loads_to_the_trained_model(make_trainer, tmp_path):
    trainer = make_trainer(lora_rank=4, max_steps=5, learning_rate=1e-2)
    untrained = mean_loss(trainer.model, trainer.processor, EXAMPLES)
    train_and_save(trainer, EXAMPLES, "expander", base_models=["a", "b"])
    trained = mean_loss(trainer.model.eval(), trainer.processor, EXAMPLES)
    assert trained < untrained - 1
    assert mean_loss(*load_expander(tmp_path), EXAMPLES) == pytest.approx(trained, abs=0.02)
    assert {tensor.dtype for tensor in load_file(tmp_path / "adapter_model.safetensors").values()} == {torch.float16}


def test_a_run_can_start_from_an_adapter_of_its_own_shape(make_trainer, tmp_path):
    first = make_trainer(lora_rank=4, max_steps=5, learning_rate=1e-2)
    train_and_save(first, EXAMPLES, "expander", base_models=["a", "b"])
    second = make_trainer(lora_rank=4, start_from=str(tmp_path))
    assert second.evaluate()["eval_nll"] == pytest.approx(first.evaluate()["eval_nll"], abs=0.01)
    assert second.evaluate()["eval_nll"] < make_trainer(lora_rank=4).evaluate()["eval_nll"] - 0.1
    for rank, folder, cause in [(2, tmp_path, "another model or rank"), (4, tmp_path / "none", "cannot load")]:
        with pytest.raises(InputError, match=cause):
            make_trainer(lora_rank=rank, start_from=str(folder))


def test_a_stopped_run_resumes_to_the_same_weights(bases, silver, tmp_path, monkeypatch):
    def run(folder):
        return main(
            ["train", "expander", *settings(bases, silver, folder, "--save_steps", "2", "--eval_strategy", "no")]
        )

    assert run(tmp_path / "whole") == 0
    steps, training_step = [], ExpanderTrainer.training_step

    def step_or_stop(self, *args):
        steps.append(self.state.global_step)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return training_step(self, *args)

    monkeypatch.setattr(ExpanderTrainer, "training_step", step_or_stop)
    assert (run(tmp_path / "cut"), run(tmp_path / "cut")) == (130, 0)
    assert steps == [0, 1, 2, 3, 2, 3]
    whole, cut = (load_file(tmp_path / name / "adapter_model.safetensors") for name in ("whole", "cut"))
    torch.testing.assert_close(cut, whole)


def test_minutes_count_over_resumptions_and_set_the_rate(make_trainer, monkeypatch):
    clock, rates, training_step = SimpleNamespace(now=0), [], ExpanderTrainer.training_step
    monkeypatch.setattr("peck_hf.training.clock.time", SimpleNamespace(monotonic=lambda: clock.now))

    def slow_step(self, *args):
        clock.now += 15
        if clock.now == 45:
            raise KeyboardInterrupt
        rates.append(self.optimizer.param_groups[0]["lr"])
        return training_step(self, *args)

    def run():
        trainer = make_trainer(minutes=1, learning_rate=1e-3, save_strategy="steps", save_steps=1)
        return train_and_save(trainer, EXAMPLES, "expander")

    monkeypatch.setattr(ExpanderTrainer, "training_step", slow_step)
    with pytest.raises(KeyboardInterrupt):
        run()
    clock.now += 1000
    assert run()["steps"] == 4
    assert rates == pytest.approx([1e-3, 1e-3, 7.5e-4, 5e-4])
    run()
    assert rates[4:] == [0], "a finished run learns nothing more"


def test_the_last_weights_of_a_timed_run_can_be_its_best(make_trainer):
    rarely = {"eval_strategy": "steps", "save_strategy": "steps", "eval_steps": 1000, "save_steps": 1000}
    trainer = make_trainer(minutes=1e-6, load_best_model_at_end=True, **rarely)
    train_and_save(trainer, EXAMPLES, "expander")
    assert trainer.state.best_model_checkpoint.endswith("checkpoint-1")


def test_a_run_with_other_settings_does_not_overwrite_the_first(bases, silver, tmp_path, capsys):
    command = ["train", "expander", *settings(bases, silver, tmp_path / "run", "--eval_strategy", "no")]
    assert main(command) == 0
    assert main([*command, "--ul_weight", "1"]) == 2
    assert "differs in ul_weight" in capsys.readouterr().err


def test_a_run_on_other_data_does_not_pass_off_the_first_as_its_result(make_trainer):
    train_and_save(make_trainer(max_steps=1), EXAMPLES, "expander", base_models=[])
    with pytest.raises(InputError, match="differs in training data"):
        train_and_save(make_trainer(EXAMPLES[1:], max_steps=1), EXAMPLES[1:], "expander", base_models=[])


def test_the_paper_recipe_is_the_papers():
    config = parse_recipe(ExpanderConfig, "expander", ["--config", "paper"])
    assert (config.nll_weight, config.ul_weight, config.per_device_train_batch_size) == (0.8, 0.07, 16)
    assert (config.encoder, config.prompted, config.lora_rank) == ("google-bert/bert-base-uncased", False, 0)


@pytest.mark.parametrize(
    ("text", "cause"), [("lora: 3", "unknown settings: lora"), ("- a", "setting: value"), ("a: [", "not valid YAML")]
)
def test_a_bad_recipe_names_its_fault(tmp_path, text, cause):
    (tmp_path / "recipe.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        parse_recipe(ExpanderConfig, "expander", ["--config", str(tmp_path / "recipe.yaml")])
