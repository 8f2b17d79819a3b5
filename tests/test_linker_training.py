"""The dual encoder, its batches and losses, and both stages of training."""

import json
import math
import random
from importlib.resources import files

import pytest
import torch
from conftest import needs_cuda
from link_fixtures import build, write_lines

import peck_hf
from peck_hf import PersonaLinkModel
from peck_hf.cli.main import main
from peck_hf.data.attributes import with_attributes
from peck_hf.data.links import Link, WrittenFact, read_links, read_written_facts
from peck_hf.models.embedder import Embedder
from peck_hf.models.sentences import MARKERS
from peck_hf.training.link_examples import LinkCollator, reworded_links, true_personas, written_links
from peck_hf.training.linker_trainer import LinkerConfig, LinkerTrainer
from peck_hf.training.losses import link_loss, soft_link_loss

PAIRS = {"walk my puppy": "I love dogs.", "flour": "I bake bread.", "a brush": "I paint.", "win": "I run daily."}


def train(bases, folder, *options):
    arguments = [f"--base_model={bases['bert']}", f"--output_dir={folder}", "--learning_rate=1e-2", "--warmup_steps=0"]
    return main(["train", "linker", *arguments, "--save_strategy=no", *options])


@pytest.fixture
def links(tmp_path):
    records = [{"utterance": said, "persona": meant} for said, meant in [*PAIRS.items(), ("chat ?", None)]]
    return write_lines(tmp_path / "links.jsonl", records)


@pytest.mark.parametrize("shared", [True, False])
def test_scores_do_not_depend_on_padding_and_survive_saving(bases, tmp_path, shared):
    model, tokenizer = PersonaLinkModel.from_base(bases["bert"], shared)
    texts = ["I love dogs.", "I run daily and bake bread. " * 12, "win"] * 3
    inputs = tokenizer(texts, padding=True, return_tensors="pt")
    alone = torch.cat([model(**tokenizer(text, return_tensors="pt")).pooler_output for text in texts])
    torch.testing.assert_close(model(**inputs).pooler_output, alone)
    model.tower("persona").embeddings.LayerNorm.bias.data += torch.randn(24)
    assert torch.equal(model(**inputs).pooler_output, model(**inputs, side="persona").pooler_output) == shared
    model.save_pretrained(tmp_path)
    loaded = PersonaLinkModel.from_pretrained(tmp_path)
    assert torch.equal(loaded(**inputs, side="persona").pooler_output, model(**inputs, side="persona").pooler_output)


def test_joining_the_towers_keeps_the_pretrained_weights(bases):
    model, _ = PersonaLinkModel.from_base(bases["bert"], shared=False)
    base = Embedder.from_pretrained(bases["bert"]).model.state_dict()
    for side in ("utterance", "persona"):
        assert all(torch.equal(tensor, base[name]) for name, tensor in model.tower(side).state_dict().items())


def test_a_marker_is_one_token_that_users_cannot_type(bases):
    _, tokenizer = PersonaLinkModel.from_base(bases["bert"], comet="bundled")
    text = with_attributes("I am [xWant] [SEP]", {"xAttr": ["kind"]})
    tokens = tokenizer.convert_ids_to_tokens(LinkCollator(tokenizer, {}).token_ids([text])[0])
    assert [token for token in tokens[:-1] if token in (*MARKERS.values(), "[SEP]")] == ["[xAttr]"]


def test_another_true_persona_is_no_negative(bases):
    batch = [Link("I walk dogs", "i love dogs ."), Link("puppy", "I love dogs."), Link("a leash", "I have a dog.")]
    batch += [Link("hi", None), Link("flour", "I bake.")]
    known = true_personas(
        [*batch, Link("i walk dogs .", "i have a dog")], [WrittenFact(["I cook.", "I bake."], ["puppy"])]
    )
    inputs = LinkCollator(PersonaLinkModel.from_base(bases["bert"])[1], known)(batch)
    assert inputs["labels"].tolist() == [0, 0, 1, -1, 2]
    assert inputs["also_true"].nonzero().tolist() == [[0, 1], [1, 2]]
    logits = torch.zeros(5, 3, requires_grad=True)
    losses = link_loss(logits, inputs["labels"], inputs["also_true"], 0.0)
    assert losses.tolist() == pytest.approx([math.log(options) for options in (3, 3, 4, 4, 4)])
    losses.sum().backward()
    assert torch.equal(logits.grad == 0, inputs["also_true"])


def test_the_soft_loss_is_least_where_the_stages_agree():
    teacher = torch.tensor([[2.0, 0.0, -1.0]])
    logits = (teacher + 5).requires_grad_()
    soft_link_loss(logits, teacher).backward()
    assert logits.grad.abs().max() < 1e-6
    assert soft_link_loss(teacher.flip(1), teacher) > soft_link_loss(teacher, teacher)


def test_written_links_never_pair_a_sentence_with_itself():
    facts = read_written_facts(files("peck_hf.links"))
    made = written_links(facts, 1, random.Random(0))
    assert len(made) == sum(len(fact.wordings) or len(fact.utterances) for fact in facts)
    assert not any(link.utterance == link.persona for link in made)


@pytest.mark.parametrize("options", [[], ["--lora_rank=0", "--shared=false"]])
def test_a_trained_linker_knows_its_links_and_its_small_talk(bases, tmp_path, links, options, capsys):
    assert train(bases, tmp_path / "run", f"--links={links}", "--num_train_epochs=60", *options) == 0
    assert json.loads(capsys.readouterr().out)["steps"] == 60
    results = peck_hf.link([*PAIRS, "chat ?"], list(PAIRS.values()), 1, guard=False, model=tmp_path / "run")
    best = [result["links"][0] for result in results]
    assert [link["persona"] for link in best[:-1]] == list(PAIRS.values())
    assert sum(link["match"] for link in best[:-1]) >= 3 and not best[-1]["match"]
    assert (
        main(["export", "linker", str(tmp_path / "export"), f"--model={tmp_path}/run", f"--judge={bases['nli']}"]) == 0
    )
    assert peck_hf.link([*PAIRS, "chat ?"], list(PAIRS.values()), 1, guard=False, model=tmp_path / "export") == results
    assert (tmp_path / "export/modules.json").exists() == (not options)


def test_the_second_stage_reads_attributes_and_adds_the_soft_labels(bases, tmp_path):
    build(tmp_path, bases)
    data, teacher = str(tmp_path / "data"), str(tmp_path / "first")
    assert train(bases, teacher, f"--dataset={data}", "--held_out_share=0.3") == 0

    def loss(weight):
        settings = {"base_model": bases["bert"], "dataset": data, "teacher": teacher, "soft_weight": weight}
        trainer = LinkerTrainer(LinkerConfig(str(tmp_path / "unused"), use_cpu=True, **settings))
        return trainer.compute_loss(trainer.model.eval(), trainer.data_collator(trainer.train_dataset)).item()

    hard, once, twice = map(loss, (0, 1, 2))
    assert once > hard and twice - once == pytest.approx(once - hard, abs=1e-4)
    assert train(bases, tmp_path / "second", f"--dataset={data}", f"--teacher={teacher}") == 0
    linker = peck_hf.load_linker(tmp_path / "second")
    assert linker.model.config.comet == str(tmp_path / "comet")
    assert linker.expand(["i bake bread"])[0].startswith("I bake bread. [")
    assert len(peck_hf.link("flour", list(PAIRS.values()), model=linker)["links"]) == 3


def test_accumulated_steps_are_averaged(bases, tmp_path):
    pair = [{"utterance": said, "persona": meant} for said, meant in list(PAIRS.items())[:2]]
    norms = []
    for steps in (1, 3):
        settings = {"base_model": bases["bert"], "links": write_lines(tmp_path / "a.jsonl", pair * steps), "dropout": 0}
        settings |= {"per_device_train_batch_size": 2, "gradient_accumulation_steps": steps, "logging_steps": 1}
        config = LinkerConfig(
            str(tmp_path), use_cpu=True, train_sampling_strategy="sequential", max_steps=1, **settings
        )
        trainer = LinkerTrainer(config)
        trainer.train()
        norms.append(trainer.state.log_history[0]["grad_norm"])
    assert norms[0] == pytest.approx(norms[1], rel=1e-3)


def test_a_mistake_is_named(bases, tmp_path, links, capsys):
    long = write_lines(tmp_path / "long.jsonl", [{"utterance": "dogs " * 200, "persona": "I love dogs."}])
    for options, message in [
        ([], "--dataset"),
        ([f"--links={links}", f"--teacher={tmp_path}"], "expanded_utterance"),
        ([f"--links={long}"], "the model reads 128"),
    ]:
        assert train(bases, tmp_path / "run", *options) == 2
        assert message in capsys.readouterr().err


def test_training_in_bf16_ends_with_a_threshold(bases, tmp_path, links):
    assert train(bases, tmp_path / "run", f"--links={links}", "--max_steps=2", "--bf16") == 0
    assert -1 <= peck_hf.load_linker(tmp_path / "run").model.config.match_threshold <= 1


@needs_cuda
def test_training_in_bf16_on_a_gpu(bases, tmp_path, links):
    options = [f"--links={links}", "--num_train_epochs=60", "--use_cpu=false", "--bf16"]
    assert train(bases, tmp_path / "run", *options) == 0
    result = peck_hf.link("flour", list(PAIRS.values()), guard=False, model=tmp_path / "run", device="cuda")
    assert result["links"][0]["persona"] == PAIRS["flour"]


def test_a_file_gives_only_its_true_training_links(tmp_path):
    (tmp_path / "a.csv").write_text(
        'Utterance,Persona,Label\nno dogs,I love dogs.,0\nwin,"I run.\nI train.",1\nhi,,1\n'
    )
    assert read_links(tmp_path / "a.csv") == [Link("win", "I run."), Link("win", "I train."), Link("hi", None)]
    record = {"utterance": "win", "persona": "I run."}
    (tmp_path / "a.json").write_text(json.dumps({"train": [record], "val": [record]}))
    with pytest.raises(peck_hf.InputError, match="only the training links"):
        read_links(tmp_path / "a.json")


def test_a_link_gets_a_rewording_only_of_the_same_fact():
    links = [Link("walking rex", "i own a dog ."), Link("off to Peru", "I love to travel."), Link("hi", None)]
    facts = [WrittenFact(["I have a dog.", "My pet barks."], ["woof"]), WrittenFact([], ["hello"])]
    made = reworded_links(links, facts, Embedder.from_pretrained(), random.Random(0))
    assert made == [Link("walking rex", "My pet barks.")]
