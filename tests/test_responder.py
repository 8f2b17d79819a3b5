"""The reply generators, their training and PECK's table 4, on tiny models."""

import json
import math
import random

import pytest
import torch
from conftest import needs_cuda
from link_fixtures import tiny_comet, write_lines
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

import peck_hf
from peck_hf import InputError, ResponderModel
from peck_hf.cli.main import main
from peck_hf.data.expansions import situations
from peck_hf.experiments.reply_comparison import stored_expansions
from peck_hf.experiments.reply_quality import first_samples, perplexity
from peck_hf.models.choices import Line
from peck_hf.models.embedder import Embedder
from peck_hf.models.modeling_reply import KINDS, ResponderOutput, real_tokens
from peck_hf.models.pipeline_reply import PersonaReplyPipeline
from peck_hf.models.reply_prompts import Situation
from peck_hf.models.sampling import nucleus_tokens, sample
from peck_hf.training.losses import negative_elbo

TALKS = [
    {"persona": ["I love dogs."], "dialogue": ["Puppy?", "I walk my dog."]},
    {"persona": ["I bake bread."], "dialogue": ["Eat?", "I need flour."]},
]
HISTORY = [Line(at % 2 == 1, text) for at, text in enumerate(["win", "rest", "I run daily.", "walk", "chat"])]
WISH = {"text": "I want to rest.", "anchor": "I paint.", "relation": "xWant"}
TURNS = [
    (Situation(["I paint.", "I bake bread."], [WISH], HISTORY[:3]), "walk"),
    (Situation(["I paint.", "I bake bread."], [WISH], HISTORY), "I feel proud."),
    (Situation(["I hate cats."], [], []), "I am mean."),
]


@pytest.fixture(params=["gpt2", "llama"])
def decoder(request, bases, tmp_path):
    if request.param == "gpt2":
        return bases["gpt2"]
    tokenizer = AutoTokenizer.from_pretrained(bases["gpt2"])
    size = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    model = AutoModelForCausalLM.from_config(LlamaConfig(vocab_size=len(tokenizer), initializer_range=0.2, **size))
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "llama")
    return str(tmp_path / "llama")


def untrained(bases, kind, decoder=None):
    parts = ResponderModel.from_base(decoder or bases["gpt2"], kind=kind)
    return PersonaReplyPipeline(*parts, Embedder.from_pretrained(), device="cpu")


def plain_log_likelihood(model, prompt, reply):
    logits = model.writer(torch.tensor([prompt + reply])).logits[0, len(prompt) - 1 : -1]
    return -torch.nn.functional.cross_entropy(logits, torch.tensor(reply), reduction="sum")


def train(bases, tmp_path, *options, talks=TALKS):
    arguments = [f"--base_model={bases['gpt2']}", f"--output_dir={tmp_path}/run"]
    arguments += [f"--dialogues={write_lines(tmp_path / 'talks.jsonl', talks)}", "--save_strategy=no"]
    arguments += ["--learning_rate=1e-2", "--warmup_steps=0", "--max_steps=150", "--per_device_train_batch_size=8"]
    return main(["train", "responder", *arguments, "--dropout=0", "--held_out_share=0", *options])


def said(model, device=None):
    asked = [situations(each, {}, 5)[0][0] for each in peck_hf.read_dialogues(TALKS)]
    return first_samples(peck_hf.load_responder(model, device=device), asked)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("row_tokens", [1, 768])
def test_shared_rows_score_as_the_language_model_does_alone(bases, decoder, kind, row_tokens, monkeypatch):
    monkeypatch.setattr("peck_hf.models.modeling_reply._ROW_TOKENS", row_tokens)
    responder = untrained(bases, kind, decoder)
    inputs = responder.writer.prompts.inputs(*zip(*TURNS, strict=True))
    outputs = responder.model(**inputs)
    prompts = real_tokens(torch.cat([inputs["input_ids"], inputs["lead_ids"][range(3), outputs.chosen]], 1))
    rows = zip(prompts, real_tokens(inputs["labels"]), strict=True)
    expected = torch.stack([plain_log_likelihood(responder.model, *row) for row in rows])
    torch.testing.assert_close(outputs.log_likelihood, expected)


def test_sampling_with_no_chance_is_greedy_search(bases, decoder):
    model = untrained(bases, "gpt2", decoder).model
    prompts = [[[5, 6, 7], [5, 6, 8, 9]], [[300], [300, 4]], [[9] * 9, [9] * 9]]
    greedy = [
        [
            model.writer.generate(torch.tensor([one]), max_new_tokens=6, min_new_tokens=6)[0, len(one) :].tolist()
            for one in own
        ]
        for own in prompts
    ]
    ends = {greedy[1][0][1], greedy[1][1][2]}
    expected = [
        [one[: next((at for at, token in enumerate(one, 1) if token in ends), 6)] for one in own] for own in greedy
    ]
    assert sample(model, prompts, torch.zeros(3, 2, 6), ends.__contains__) == expected


@pytest.mark.parametrize("likeliest", [2, 512])
def test_tokens_come_from_the_nucleus_in_proportion(likeliest, monkeypatch):
    monkeypatch.setattr("peck_hf.models.sampling._LIKELIEST", likeliest)
    logits = 0.7 * torch.tensor([0.05, 0.5, 0.3, 0.15]).log().expand(950, -1)
    tokens = nucleus_tokens(logits, (torch.arange(950) + 0.5) / 950)
    assert tokens.bincount().tolist() == [0, 500, 300, 150]


def test_perplexity_sums_over_sentences_and_then_divides_by_all_tokens(bases):
    responder, total, tokens = untrained(bases, "compac"), 0, 0
    for situation, reply in TURNS:
        inputs = responder.writer.prompts.inputs([situation], [reply])
        [context], [labels] = real_tokens(inputs["input_ids"]), real_tokens(inputs["labels"])
        terms = [
            plain_log_likelihood(responder.model, context + lead, labels) for lead in real_tokens(inputs["lead_ids"][0])
        ]
        total += (responder.model(**inputs).prior[0] + torch.stack(terms)).logsumexp(0).item()
        tokens += len(labels)
    exact, bound = (perplexity(responder, TURNS, terms) for terms in (4, 1))
    assert exact == pytest.approx({"perplexity": math.exp(-total / tokens), "prior_summed": 1}, rel=1e-4)
    assert bound["perplexity"] > exact["perplexity"] and bound["prior_summed"] < 1


def test_the_expected_gradient_is_that_of_the_exact_elbo():
    logits, likelihoods = torch.randn(2, 3, requires_grad=True), torch.tensor([-3.0, -9.0, -4.0])
    prior, posterior = logits.log_softmax(1)
    outputs = ResponderOutput(
        likelihoods, torch.arange(3), prior.expand(3, -1), posterior.expand(3, -1), likelihoods + 5
    )
    sampled = posterior.exp().detach() @ negative_elbo(outputs, 1, 0)
    exact = posterior.exp() @ (posterior - prior - likelihoods)
    torch.testing.assert_close(sampled, exact)
    torch.testing.assert_close(*(torch.autograd.grad(each, logits, retain_graph=True) for each in (sampled, exact)))


def test_padding_gets_no_probability_and_many_expansions_no_more_than_few(bases):
    responder = untrained(bases, "compac")
    asked = [Situation(["I paint."], [WISH] * count, HISTORY) for count in (1, 20)]
    few, many = responder.model.choose(**responder.writer.prompts.inputs(asked)).exp()
    assert few[3:].sum() == 0 and few[1].item() == pytest.approx(many[1:21].sum().item(), rel=1e-4)


def test_the_prior_learns_to_pick_the_sentence_that_a_reply_uses(bases, tmp_path):
    """A cue says which opening the reply has. Only the sentence itself can tell the generator how it goes on."""
    rng, words = (
        random.Random(0),
        {"I love": ["dogs", "cats", "bread", "tv"], "I need a": ["leash", "phone", "brush", "wall"]},
    )
    personas = [[f"{opening} {rng.choice(own)}." for opening, own in words.items()] for _ in range(64)]
    talks = [
        {"persona": rng.sample(persona, 2), "dialogue": [("Gossip?", "Train!")[at % 2], persona[at % 2]]}
        for at, persona in enumerate(personas)
    ]
    asked = [situations(each, {}, 5)[0] for each in peck_hf.read_dialogues(talks)]

    def right(responder):
        prior = responder.model.choose(**responder.writer.prompts.inputs([each for each, _ in asked])).exp()
        return prior[range(64), [each.persona.index(reply) for each, reply in asked]].mean()

    options = "--lora_rank=0", "--learning_rate=5e-3", "--max_steps=250"
    assert train(bases, tmp_path, *options, talks=talks) == 0
    assert right(untrained(bases, "compac")) < 0.5
    assert right(peck_hf.load_responder(tmp_path / "run", device="cpu")) > 0.9


@pytest.mark.parametrize("options", [["--lora_rank=0", "--kind=gpt2"], ["--config=paper", "--use_cpu"]])
def test_a_generator_learns_its_replies_and_where_they_end(bases, tmp_path, options):
    assert train(bases, tmp_path, *options) == 0
    assert said(tmp_path / "run") == [talk["dialogue"][1] for talk in TALKS]


@pytest.mark.parametrize("kind", KINDS)
def test_an_adapter_and_its_export_hold_what_was_learned(bases, tmp_path, kind, capsys):
    expanded = write_lines(tmp_path / "expanded.jsonl", [{"persona": ["i love dogs ."], "expansions": [WISH]}])
    assert train(bases, tmp_path, f"--kind={kind}", "--max_steps=20", f"--expansions={expanded}") == 0
    peck_hf.export_responder(tmp_path / "export", tmp_path / "run", bases["nli"])
    turns = [situations(each, {}, 5)[0] for each in peck_hf.read_dialogues(TALKS)]
    responders = [untrained(bases, kind), *(peck_hf.load_responder(tmp_path / name) for name in ("run", "export"))]
    before, after, exported = (perplexity(each, turns, 9)["perplexity"] for each in responders)
    assert exported == pytest.approx(after) and after < before / 2


@needs_cuda
@pytest.mark.parametrize("kind", KINDS)
def test_training_in_bf16_on_a_gpu(bases, tmp_path, kind):
    assert train(bases, tmp_path, f"--kind={kind}", "--lora_rank=0", "--use_cpu=false", "--bf16") == 0
    assert said(tmp_path / "run", "cuda") == [talk["dialogue"][1] for talk in TALKS]


@pytest.mark.parametrize("kind", KINDS)
def test_a_long_talk_loses_its_oldest_turns_and_never_the_persona(bases, kind):
    responder = untrained(bases, kind)
    responder.model.config.decoder.max_position_embeddings = 120
    history = [Line(at % 2 == 1, f"{word} " * 15) for at, word in enumerate(["win", "rest", "wait", "walk", "chat"])]
    inputs = responder.writer.prompts.inputs([Situation(["I love dogs."], [], history)])
    read = responder.tokenizer.decode(real_tokens(torch.cat([inputs["input_ids"], inputs["lead_ids"][:, 0]], 1))[0])
    assert "I love dogs." in read and "chat" in read and "win" not in read
    with pytest.raises(InputError, match="must fit in the 120 tokens"):
        responder({"persona": ["I love dogs."], "history": ["win " * 100]})


def test_a_mistake_is_named(bases, tmp_path, capsys):
    others = write_lines(tmp_path / "others.jsonl", [{"persona": ["I ski."], "expansions": [WISH]}])
    for option, message in [
        (f"--dialogues={write_lines(tmp_path / 'a.jsonl', [{'dialogue': ['hi']}])}", "has a persona"),
        (
            f"--dialogues={write_lines(tmp_path / 'b.jsonl', [TALKS[0] | {'dialogue': ['dogs ' * 2000, 'hi']}])}",
            "must fit",
        ),
        (f"--expansions={others}", "none of these dialogues' profiles"),
        (f"--expansions={tmp_path}/talks.jsonl", "each of 'expansions' needs"),
        ("--kind=bert", "gpt2 or compac"),
    ]:
        assert train(bases, tmp_path, option) == 2
        assert message in capsys.readouterr().err


def test_the_table_has_every_row_and_expands_each_profile_once(bases, tmp_path, capsys, monkeypatch):
    tiny_comet(bases, tmp_path / "comet")
    asked = []

    def counting(pipeline, profiles, *rest):
        def expand(some, **options):
            asked.extend(some)
            return [{"expansions": [WISH]} for _ in pipeline(some, **options)]

        expand.model, expand.is_int8 = pipeline.model, pipeline.is_int8
        return stored_expansions(expand, profiles, *rest)

    monkeypatch.setattr("peck_hf.experiments.reply_comparison.stored_expansions", counting)
    talks = [TALKS[0] | {"persona": own} for own in (["I paint.", "I ski."], ["i ski .", "i paint ."], ["I run."])]
    path = write_lines(tmp_path / "talks.jsonl", talks)
    arguments = [
        "evaluate",
        "responders",
        f"--input={path}",
        f"--train={path}",
        f"--runs={tmp_path}/runs",
        "--minutes=0",
    ]
    arguments += [f"--model={tmp_path}/comet", f"--comet={tmp_path}/comet", f"--scorer={bases['nli']}", "--max_steps=1"]
    arguments += [f"--base_model={bases['gpt2']}"]
    assert main([*arguments, "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert len(rows) == 6 and sorted(asked) == [["I paint.", "I ski."], ["I run."]]
    for generator in ("GPT-2", "COMPAC"):
        assert rows[f"{generator}, PECK"]["perplexity"] != rows[f"{generator}, no expansion"]["perplexity"]
    assert main(arguments) == 0
    printed = capsys.readouterr()
    assert printed.out == (tmp_path / "runs/table.md").read_text() and "==" not in printed.err


def test_weights_in_bf16_can_write(bases, tmp_path):
    exact = untrained(bases, "compac")
    exact.model.save_pretrained(tmp_path)
    model = ResponderModel.from_pretrained(tmp_path, dtype=torch.bfloat16)
    rounded = PersonaReplyPipeline(model, exact.tokenizer, exact.embedder, device="cpu")
    turns = [situations(each, {}, 5)[0] for each in peck_hf.read_dialogues(TALKS)]
    assert perplexity(rounded, turns, 9) == pytest.approx(perplexity(exact, turns, 9), rel=0.05)
