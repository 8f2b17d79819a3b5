import shutil

import pytest
import torch
from conftest import needs_cuda

from peck_hf import InputError, PeckModel, PeckProcessor
from peck_hf.models.beam_search import beam_search
from peck_hf.models.tails import Query

PROFILE = ["I love dogs.", "I do not call my brother or sister.", "I run."]


def eager_to_stop(model, processor):
    """Random weights rarely write a full stop; make it likelier, so that beams end at many lengths."""
    with torch.no_grad():
        model.decoder.transformer.ln_f.bias += 4 * model.decoder.lm_head.weight[processor.stop_id]
    return model


def test_encoder_reads_the_papers_template(make_expander):
    _, processor = make_expander()
    ids = processor(["i run daily .", "I love dogs"], anchor="I love dogs.", relation="xWant")["input_ids"][0]
    tokens = processor.encoder_tokenizer.convert_ids_to_tokens(ids)
    assert " ".join(tokens) == "[CLS] i run daily . [SEP] i love dogs . [xWant]"


@pytest.mark.parametrize(("prompted", "start"), [(True, "I love dogs. I feel"), (False, "I feel")])
def test_only_a_prompted_decoder_sees_the_anchor(make_expander, prompted, start):
    _, processor = make_expander(prompted)
    ids = processor(["I love dogs."], relation="xReact")["decoder_input_ids"][0]
    assert processor.tokenizer.decode(ids, skip_special_tokens=True) == start


def test_special_tokens_in_a_profile_stay_text(make_expander):
    _, processor = make_expander()
    query = Query("I say [SEP] [xNeed] <|endoftext|>.", "xWant")
    tokens = processor.encoder_tokenizer.convert_ids_to_tokens(processor.encoder_ids(query))
    assert (tokens.count("[SEP]"), tokens.count("[xNeed]")) == (1, 0)
    assert processor.prompt_ids(query).count(processor.start_id) == 1


def test_an_input_too_long_for_the_encoder_is_refused(make_expander):
    with pytest.raises(InputError, match="tokens"):
        make_expander()[1]([f"I love dogs {number}." for number in range(60)])


def test_decode_returns_the_expansion_without_its_prompt(make_expander):
    _, processor = make_expander()
    rows = [
        processor.prompt_ids(Query("I am kind. I want dogs.", "xReact")) + processor.tail_ids(text, "xReact")
        for text in ("I feel happy.", "I feel like I am fit.")
    ]
    assert processor.batch_decode(rows) == ["I feel happy.", "I feel like I am fit."]


def test_warm_cross_attention_starts_as_the_plain_decoder(make_expander):
    model, processor = make_expander(warm=True)
    inputs = processor(["I love dogs."], relation="xWant")
    alone = model.decoder(inputs["decoder_input_ids"]).logits
    torch.testing.assert_close(model(**inputs).logits, alone)
    block = model.decoder.transformer.h[1]
    copied = torch.cat([block.crossattention.q_attn.weight, block.crossattention.c_attn.weight], dim=1)
    assert torch.equal(copied, block.attn.c_attn.weight)


def test_labels_do_not_mask_the_start_token(make_expander):
    model, processor = make_expander(prompted=False)
    inputs = processor(["I love dogs."], relation="xWant")
    labels = torch.tensor([processor.tokenizer("I want to rest.")["input_ids"]])
    encoder = {name: inputs[name] for name in ("input_ids", "attention_mask")}
    with pytest.warns(FutureWarning):
        by_labels = model(**encoder, labels=labels).logits
    by_ids = model(**encoder, decoder_input_ids=model.prepare_decoder_input_ids_from_labels(labels)).logits
    torch.testing.assert_close(by_labels, by_ids)


@pytest.mark.parametrize("prompted", [True, False])
@pytest.mark.parametrize("beams", [2, 5])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_beam_search_finds_what_generate_does(make_expander, prompted, beams, device):
    model, processor = make_expander(prompted)
    model, inputs = eager_to_stop(model, processor).to(device), processor(PROFILE).to(device)
    stock = model.generate(
        **inputs, num_beams=beams, num_return_sequences=beams, return_dict_in_generate=True, output_scores=True
    )
    ours = [beam for row in beam_search(model, inputs, beams) for beam in row]
    tails = stock.sequences[:, inputs["decoder_input_ids"].shape[1] :].tolist()
    assert [beam.tokens for beam in ours] == [tail[: tail.index(processor.stop_id) + 1] for tail in tails]
    assert [beam.log_probability for beam in ours] == pytest.approx(stock.sequences_scores.tolist(), abs=1e-4)
    assert len({len(beam.tokens) for beam in ours}) > 1


def test_diversity_spreads_the_beams_and_still_gives_true_probabilities(make_expander):
    model, processor = make_expander()
    inputs, steps = processor(PROFILE[:1], relation="xWant"), []

    def stop_at_the_sixth_token(module, args, logits):
        steps.append(len(steps) + 1)
        return logits.index_fill(-1, torch.tensor(processor.stop_id), 1e4 if steps[-1] >= 6 else -1e4)

    def search(diversity):
        steps.clear()
        with model.decoder.lm_head.register_forward_hook(stop_at_the_sixth_token):
            return beam_search(model, inputs, 8, diversity)[0]

    beginnings = [len({tuple(beam.tokens[:2]) for beam in search(diversity)}) for diversity in (0.0, 20.0)]
    assert beginnings[0] < beginnings[1] == 8
    for score, tokens in search(0.05):
        ids = torch.cat([inputs["decoder_input_ids"], torch.tensor([tokens[:4]])], dim=1)
        logits = model(inputs["input_ids"], decoder_input_ids=ids).logits[0, -5:]
        chances = logits.index_fill(-1, torch.tensor(processor.stop_id), -1e4).log_softmax(-1)
        assert score == pytest.approx(chances[range(5), tokens[:5]].sum().item(), abs=1e-3)


def test_beams_that_never_stop_are_left_out(make_expander):
    model, processor = make_expander()
    model.decoder.lm_head.register_forward_hook(
        lambda module, args, logits: logits.index_fill(-1, torch.tensor(processor.stop_id), -1e4)
    )
    assert beam_search(model, processor(["I run."]), 3) == [[], [], [], []]


def test_padding_does_not_change_a_row(make_expander):
    model, processor = make_expander()
    model = eager_to_stop(model, processor)
    short, long = Query("I run.", "xWant"), Query(PROFILE[1], "xAttr", PROFILE)
    alone, padded = (beam_search(model, processor.batch(queries), 3)[0] for queries in ([short], [short, long]))
    assert [beam.tokens for beam in alone] == [beam.tokens for beam in padded]
    assert [beam[0] for beam in alone] == pytest.approx([beam[0] for beam in padded], abs=1e-4)


def test_model_and_processor_survive_saving(make_expander, tmp_path):
    model, processor = make_expander()
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    loaded, inputs = PeckModel.from_pretrained(tmp_path), PeckProcessor.from_pretrained(tmp_path)(PROFILE)
    torch.testing.assert_close(loaded(**inputs).logits, model(**processor(PROFILE)).logits)
    assert loaded.config.prompted
    assert loaded.generation_config.eos_token_id == processor.stop_id

    shutil.rmtree(tmp_path / "encoder_tokenizer")
    with pytest.raises(InputError, match="encoder_tokenizer"):
        PeckProcessor.from_pretrained(tmp_path)


def test_bf16_logits_keep_their_precision_far_from_zero(make_expander):
    model, _ = make_expander()
    with torch.no_grad():
        model.decoder.lm_head.weight[:, 0] = 1
        states = torch.randn(6, 32)
        states[:, 0] -= 200
        exact = model.next_token_logits(states).log_softmax(-1)
        with torch.autocast("cpu", torch.bfloat16):
            rough = model.next_token_logits(states).log_softmax(-1)
    assert (rough - exact).abs().max() < 0.06
