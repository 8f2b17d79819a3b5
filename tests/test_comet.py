"""COMET, ours and published, and the table that compares it with PECK."""

import json

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, BartConfig, BartForConditionalGeneration

from peck_hf import load_comet, load_expander
from peck_hf.baselines.published_comet import PublishedComet
from peck_hf.cli.main import main
from peck_hf.data.atomic import read_atomic
from peck_hf.experiments import comparison
from peck_hf.experiments.conditioning import losses
from peck_hf.models.beam_search import beam_search
from peck_hf.models.modeling_comet import CometModel
from peck_hf.models.tails import Query
from peck_hf.training.silver_examples import Example

PROFILE = ["I love dogs.", "I do not call my brother or sister."]


def test_atomic_keeps_other_people_and_blanks_but_no_negated_or_held_out_event(anion):
    events = read_atomic(anion)
    assert set(events) == {"I love dogs.", "I call my brother.", "I run daily.", "I hug someone.", "I eat something."}
    assert events["I hug someone."]["xWant"] == ["I want to smile."]
    assert events["I hug someone."]["oReact"] == ["Others feel: close to me."]


@pytest.mark.parametrize(
    ("reads_profile", "prompt", "relations"),
    [(False, "I love dogs. I want", 9), (True, "I run. I love dogs. I want", 4)],
)
def test_comet_reads_the_profile_only_if_it_learns_from_profiles(bases, reads_profile, prompt, relations):
    _, processor = CometModel.from_base(bases["gpt2"], reads_profile)
    rows = processor(["I love dogs.", "I run."], anchor="I love dogs.")["input_ids"]
    assert (processor.tokenizer.decode(rows[0], skip_special_tokens=True), len(rows)) == (prompt, relations)


def test_trees_give_gpt2s_own_loss_and_search(bases):
    model, processor = CometModel.from_base(bases["gpt2"])
    example = Example(Query("I run.", "xWant"), ["I want to rest.", "I want to walk my dog."])
    prompt, expected = processor.prompt_ids(example.query), 0
    for tail in (processor.tail_ids(text, "xWant") for text in example.positives):
        stock = AutoModelForCausalLM.from_pretrained(bases["gpt2"])
        labels = torch.tensor([[-100] * len(prompt) + tail])
        expected += stock(torch.tensor([prompt + tail]), labels=labels).loss.item() * len(tail)
    assert losses(model, processor, [example]).item() == pytest.approx(expected, rel=1e-4)

    with torch.no_grad():
        model.transformer.ln_f.bias += 4 * model.lm_head.weight[processor.stop_id]
    inputs = processor(PROFILE)
    found = model.generate(**inputs, num_beams=3, return_dict_in_generate=True, output_scores=True)
    best = [row[0].log_probability for row in beam_search(model, inputs, 3)]
    assert best == pytest.approx(found.sequences_scores.tolist(), abs=1e-4)


@pytest.mark.parametrize("lora_rank", [0, 16])
def test_a_trained_comet_loads_and_knows_its_tails(bases, anion, tmp_path, capsys, lora_rank):
    settings = [f"--decoder={bases['gpt2']}", f"--lora_rank={lora_rank}", "--learning_rate=1e-2", "--warmup_steps=0"]
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text("{architecture: comet, max_steps: 400, dropout: 0.0, use_cpu: true}")
    run = str(tmp_path / "run")
    assert main(["train", "expander", f"--config={recipe}", f"--atomic={anion}", f"--output_dir={run}", *settings]) == 0
    model, processor = load_expander(run, "cpu")
    # A tiny frozen output layer cannot make a long tail likelier than a short one, so compare tails of equal length.
    events = {"I love dogs.": "I need a leash.", "I call my brother.": "I need a phone."}
    examples = [Example(Query(event, "xNeed"), [tail]) for event in events for tail in events.values()]
    assert losses(model, processor, examples).view(2, 2).argmin(1).tolist() == [0, 1]
    if not lora_rank:
        found = model.generate(**processor(["I hug someone."], relation="oReact"))
        assert processor.batch_decode(found) == ["Others feel: close to me."]
    assert main(["export", "expander", str(tmp_path / "export"), "--model", run]) == 2
    assert "only PECK" in capsys.readouterr().err


def test_the_bundled_comet_writes_along_nine_relations_about_its_sentence():
    model, processor = load_comet("cpu")
    found = processor.batch_decode(model.generate(**processor(["I bake bread."])))
    for text, opening in zip(found, processor.openings.values(), strict=True):
        assert text.startswith(f"{opening} ")
        assert text.endswith(".")
    assert len(found) == 9
    assert any("bread" in text for text in found)


def published(folder, bases, kind):
    """A tiny model in COMET-2020's format, which answers "walks his dog" to all."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(bases["gpt2"])
    prompt, tail = tokenizer("I run xWant [GEN]").input_ids, [*tokenizer(" walks his dog").input_ids, 0]
    assert tokenizer.eos_token_id == 0
    if kind == "gpt2":
        model, ids, labels = AutoModelForCausalLM.from_pretrained(bases["gpt2"]), prompt + tail, prompt + tail
    else:
        sizes = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
        config = BartConfig(vocab_size=len(tokenizer), eos_token_id=0, forced_eos_token_id=None, **sizes)
        config.bos_token_id = config.decoder_start_token_id = 0
        model, ids, labels = BartForConditionalGeneration(config), prompt, tail
    optimizer = torch.optim.Adam(model.eval().parameters(), 1e-2)
    for _ in range(80):
        optimizer.zero_grad()
        model(torch.tensor([ids]), labels=torch.tensor([labels])).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("kind", ["gpt2", "bart"])
def test_a_published_comets_tails_become_sentences(bases, tmp_path, kind):
    result = PublishedComet.from_pretrained(published(tmp_path, bases, kind))(["I run."])
    assert ("xWant", "I want to walk my dog.") in {(each["relation"], each["text"]) for each in result["expansions"]}


def test_the_comparison_trains_each_row_once_and_writes_the_table(bases, anion, silver, tmp_path, capsys, monkeypatch):
    (tmp_path / "profile.txt").write_text("I love to grill. I am a vegan.")
    runs = tmp_path / "runs"
    command = ["evaluate", "comparison", f"--input={tmp_path / 'profile.txt'}", f"--anion={anion}", f"--runs={runs}"]
    command += [f"--dataset={silver}", f"--encoder={bases['bert']}", f"--decoder={bases['gpt2']}", "--blocker_share=0"]
    command += ["--ul_weight=0.07"]  # which must not reach the rows without it
    assert main([*command, "--blocker_share=1"]) == 2
    assert "has no blockers" in capsys.readouterr().err
    assert not runs.exists()
    assert main([*command, "--minutes=0.005"]) == 0
    assert capsys.readouterr().out == (runs / "table.md").read_text()
    rows = json.loads((runs / "table.json").read_text())["rows"]
    assert [bool(row["steps"]) for row in rows.values()] == [True] * 6 + [False] * 2
    assert rows["bundled, guard"]["expansions_per_sentence"]["value"] == 20
    outputs = [json.loads((runs / f"bundled-{name}.jsonl").read_text()) for name in ("no-guard", "guard")]
    assert [bool(output["rejected"]) for output in outputs] == [False, True]
    assert len((runs / "bundled-guard.txt").read_text().splitlines()) == 40
    trained = {path.parent.name: json.loads(path.read_text()) for path in runs.glob("*/run.json")}
    assert {name: (run["architecture"], run["ul_weight"], run["prompted"]) for name, run in trained.items()} == {
        "comet-on-atomic": ("comet", 0.07, False),
        "comet-on-silver-no-ul": ("comet", 0, True),
        "comet-on-silver-ul": ("comet", 0.07, True),
        "peck-no-ul": ("peck", 0, True),
        "peck-ul": ("peck", 0.07, True),
        "peck-papers-architecture": ("peck", 0.07, False),
    }

    monkeypatch.delattr(comparison, "train_expander")
    assert main([*command, "--minutes=0.005", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rows"] == rows
    assert main([*command, "--minutes=1"]) == 2
    assert "differs in minutes" in capsys.readouterr().err
    settings = (runs / "settings.json").read_text()
    (runs / "settings.json").write_text(settings.replace("the code or bundled models", "unrecorded"))
    assert main([*command, "--minutes=0.005"]) == 2
    (runs / "settings.json").write_text(settings)
    monkeypatch.setattr("peck_hf.experiments.tables._package_digest", lambda: "after an upgrade")
    assert main([*command, "--minutes=0.005"]) == 2
    assert "differs in the code or bundled models" in capsys.readouterr().err
