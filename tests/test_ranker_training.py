"""The rankers, their batches and training, the paper's tables 1 and 2, and its algorithm 1."""

import json

import pytest
import torch
from conftest import needs_cuda
from datasets import load_dataset
from link_fixtures import DIALOGUES, build, tiny_comet, tiny_t5, write_lines

import peck_hf
from peck_hf import PersonaLinkModel, ReplyRankerModel
from peck_hf.cli.main import main
from peck_hf.experiments.rank_comparison import with_share
from peck_hf.models.choices import Choice, Line, context_texts, ranker_inputs
from peck_hf.models.modeling_rank import KINDS, ReplyRankerConfig
from peck_hf.models.pipeline_rank import ReplyRankingPipeline
from peck_hf.training.reply_examples import ReplyCollator, stretches

TALKS = [
    {"persona": ["I love dogs."], "dialogue": ["puppy ?", "walk"]},
    {"persona": ["I bake bread."], "dialogue": ["eat ?", "flour"]},
    {"persona": ["I paint."], "dialogue": ["wall ?", "brush"]},
]
ANSWERS = [talk["dialogue"][1] for talk in TALKS]
OFFERED = [talk | {"candidates": [ANSWERS]} for talk in TALKS]


def train(bases, tmp_path, *options):
    arguments = [f"--base_model={bases['bert']}", f"--output_dir={tmp_path}/run", "--save_strategy=no"]
    arguments += [f"--dialogues={write_lines(tmp_path / 'talks.jsonl', TALKS)}", "--warmup_steps=0"]
    return main(["train", "ranker", *arguments, "--learning_rate=1e-2", "--max_steps=200", "--dropout=0", *options])


def firsts(model, **options):
    return [each["ranking"][0][0] for each in peck_hf.rank(OFFERED, model=model, guard=False, **options)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_training_batch_and_the_pipeline_give_the_same_scores(bases, kind, monkeypatch):
    monkeypatch.setattr("peck_hf.models.pipeline_rank._CHARACTER_PAIRS_AT_ONCE", 40)
    monkeypatch.setattr("peck_hf.models.pipeline_rank._CHARACTERS_KEPT", 40)
    model, tokenizer = ReplyRankerModel.from_base(bases["bert"], kind=kind)
    history = [Line(at % 2, text) for at, text in enumerate(["win", "rest", "win", "I run daily. " * 3, "walk"])]
    choices = [
        Choice([], [], ANSWERS),
        Choice(["I paint.", "win"], history, ANSWERS),
        Choice(["I bake."], history[:1], ANSWERS),
    ]
    scores = ReplyRankingPipeline(model, tokenizer, device="cpu").scores(choices)
    logits = model(**ranker_inputs(choices, model.config, tokenizer)).logits
    torch.testing.assert_close(
        torch.tensor([[own[text] for text in ANSWERS] for own in scores]), logits, atol=1e-4, rtol=0
    )


def test_the_context_is_grouped_by_speaker_and_cut_only_as_the_config_says():
    choice = Choice(["p"], [Line(at % 2, text) for at, text in enumerate("abcde")])
    assert context_texts(choice, ReplyRankerConfig()) == [["p"], ["e"], ["d"], ["a", "c"], ["b"]]
    assert context_texts(choice, ReplyRankerConfig(kind="bi", history_turns=2)) == [["persona: p me: d you: e"]]


def test_an_echo_is_a_negative_and_the_rest_of_the_dialogue_is_none(bases):
    model, tokenizer = ReplyRankerModel.from_base(bases["bert"])
    dialogues = peck_hf.read_dialogues([{"dialogue": ["a", "b", "c"]}, {"dialogue": ["d", "a"]}])
    batch = ReplyCollator(model.config, tokenizer, [], 1)(stretches(dialogues, "history", 8))
    assert batch["labels"].tolist() == [0, 1, 2, 3, 0]
    assert batch["also_true"].nonzero().tolist() == [[0, 1], [0, 2], [1, 2], [3, 0]]


@pytest.mark.parametrize("options", [[], ["--config=cross"], ["--config=paper", "--use_cpu"]])
def test_each_recipe_learns_from_dialogues_without_candidates(bases, tmp_path, options):
    assert train(bases, tmp_path, *options) == 0
    assert firsts(tmp_path / "run") == [0, 1, 2]
    assert main(["export", "ranker", f"{tmp_path}/export", f"--model={tmp_path}/run", f"--judge={bases['nli']}"]) == 0
    assert peck_hf.rank(OFFERED, model=tmp_path / "export") == peck_hf.rank(
        OFFERED, model=tmp_path / "run", judge=bases["nli"]
    )


@needs_cuda
@pytest.mark.parametrize("kind", KINDS)
def test_training_in_bf16_on_a_gpu(bases, tmp_path, kind):
    assert train(bases, tmp_path, f"--kind={kind}", "--use_cpu=false", "--bf16") == 0
    assert firsts(tmp_path / "run", device="cuda") == [0, 1, 2]


def test_a_mistake_is_named(bases, tmp_path, capsys):
    for option, message in [
        (f"--dialogues={write_lines(tmp_path / 'valid.jsonl', TALKS)}", "marked as validation"),
        (f"--dialogues={write_lines(tmp_path / 'a.jsonl', [{'dialogue': ['dogs ' * 200]}])}", "the model reads 128"),
        ("--kind=poly", "one of sentences"),
        ("--protocol=all", "history or whole"),
    ]:
        assert train(bases, tmp_path, option) == 2
        assert message in capsys.readouterr().err


def test_a_share_of_each_profile_is_kept():
    dialogues = peck_hf.read_dialogues([{"persona": [f"I am {word}." for word in "abcde"], "dialogue": ["hi"]}])
    assert [len(with_share(dialogues, share)[0].persona) for share in (0, 0.8, 1)] == [0, 4, 5]


@pytest.fixture
def tiny_linker(bases, tmp_path, monkeypatch):
    monkeypatch.setattr("peck_hf.data.store.HF_HOME", tmp_path)
    for part in PersonaLinkModel.from_base(bases["bert"]):
        part.save_pretrained(tmp_path / "linker")
    return f"--model={tmp_path}/linker"


def test_the_tables_have_every_row_and_keep_finished_ones(bases, tiny_linker, tmp_path, capsys):
    build(tmp_path, bases)
    files = {"talks": TALKS, "valid": OFFERED, "revised": [talk | {"persona": ["I win."]} for talk in TALKS]}
    talks, valid, revised = (write_lines(tmp_path / f"{name}.jsonl", records) for name, records in files.items())
    arguments = [f"--input={valid}", f"--train={talks}", f"--dataset={tmp_path}/data", f"--runs={tmp_path}/runs"]
    arguments += [tiny_linker, f"--paraphraser={tiny_t5(bases, tmp_path / 't5')}", f"--scorer={bases['nli']}"]
    arguments += [f"--cross-encoder={bases['bert']}", f"--linker-options=--base_model={bases['bert']}"]
    arguments += [f"--base_model={bases['bert']}", "--minutes=0", "--max_steps=1", "--revised", revised, revised]
    tables = []
    for name in ("rankers", "missing"):
        assert main(["evaluate", name, *arguments, "--json"]) == 0
        tables.append(
            {name: row["personas_a_turn"] for name, row in json.loads(capsys.readouterr().out)["rows"].items()}
        )
    assert list(map(len, tables)) == [11, 25]
    assert (tables[0]["no linking"], tables[0]["revised personas"], tables[0]["paraphrased personas"]) == (1, 2, 2)
    # The one reply of each dialogue is its speaker's first turn, so only a leak can give it a link.
    row = "0% of the profile, ready linker"
    assert (tables[1][row], tables[1][f"{row}, whole dialogue"]) == (0, 1)
    assert tables[1][f"{row}, to the hidden profile"] == 0 < tables[1][f"{row}, to the hidden profile, whole dialogue"]
    assert main(["evaluate", "rankers", *arguments]) == 0
    printed = capsys.readouterr()
    assert printed.out == (tmp_path / "runs/table-1.md").read_text() and "==" not in printed.err
    assert main(["evaluate", "rankers", *arguments, "--max_steps=2"]) == 2
    assert "name a new folder" in capsys.readouterr().err


def test_the_whole_algorithm_resumes_from_its_finished_stages(bases, tiny_linker, tmp_path, capsys, monkeypatch):
    tiny_comet(bases, tmp_path / "comet")
    arguments = ["debias", f"--input={write_lines(tmp_path / 'train.jsonl', DIALOGUES)}", f"--runs={tmp_path}/runs"]
    arguments += [tiny_linker, f"--judge={bases['nli']}", "--min-entailment=0", f"--comet={tmp_path}/comet", "--json"]
    arguments += [f"--{name}-options=--base_model={bases['bert']} --max_steps 1" for name in ("linker", "ranker")]
    with monkeypatch.context() as patch:
        patch.setattr(
            "peck_hf.experiments.debiasing.train_ranker", lambda config: (_ for _ in ()).throw(KeyboardInterrupt)
        )
        assert main(arguments) == 130
    assert "== dialogues" in capsys.readouterr().err
    assert main(arguments) == 0
    printed = capsys.readouterr()
    folders = json.loads(printed.out)
    assert "==" not in printed.err and len(firsts(folders["ranker"])) == 3
    assert peck_hf.load_linker(folders["commonsense"]).model.config.comet
    rows = load_dataset(folders["dialogues"], split="train")
    assert rows.remove_columns("linked").to_list() == DIALOGUES and any(rows["linked"])
    assert main([*arguments, "--limit=2"]) == 2
