"""The int8 path: near to fp32, independent of the batch, and never in a model's own weights."""

import copy

import pytest
import torch
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification
from transformers.pytorch_utils import Conv1D

import peck_hf
from peck_hf import Judge
from peck_hf.data.verdicts import stored_entailments
from peck_hf.models.int8 import Int8Linear, in_int8

pytestmark = pytest.mark.skipif(
    torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"), reason="needs an x86 processor with AVX2"
)
TEXTS = ["I love dogs.", "I hate dogs.", "I bake bread and paint the wall.", "I run daily.", "I do not call my sister."]
PAIRS = [(first, second) for first in TEXTS for second in TEXTS]


@pytest.fixture
def wide(bases):
    torch.manual_seed(0)
    size = {"hidden_size": 384, "num_hidden_layers": 2, "initializer_range": 0.05}
    config = BertConfig.from_pretrained(bases["nli"], **size)
    return BertForSequenceClassification(config), AutoTokenizer.from_pretrained(bases["nli"])


@pytest.mark.parametrize("layer", [torch.nn.Linear(512, 256), Conv1D(256, 512)])
@torch.no_grad()
def test_a_layer_stays_near_fp32_even_where_a_feature_is_huge(layer):
    torch.manual_seed(0)
    seen, new = torch.randn(2, 40, 512) + 200 * (torch.arange(512) == 7)
    converted = in_int8(torch.nn.Sequential(layer), lambda own: own(seen))
    assert isinstance(converted[0], Int8Linear)
    assert 0 < (converted(new) - layer(new)).std() < 0.03 * layer(new).std(0).mean()
    assert converted(torch.zeros(1, 512)).isfinite().all()


def test_a_verdict_is_near_the_exact_one_and_the_same_in_any_batch(wide):
    before = {name: tensor.clone() for name, tensor in wide[0].state_dict().items()}
    fast = torch.tensor(Judge(*wide, exact=False)(PAIRS))
    assert 1e-5 < (fast - torch.tensor(Judge(*wide)(PAIRS))).abs().max() < 0.02
    alone = torch.tensor([Judge(*wide, exact=False)([pair])[0] for pair in PAIRS])
    torch.testing.assert_close(alone, fast, atol=1e-6, rtol=0)
    torch.testing.assert_close(wide[0].state_dict(), before, atol=0, rtol=0)


def test_the_copy_follows_the_weights_and_not_the_number_of_threads(wide):
    threads, first = torch.get_num_threads(), torch.tensor(Judge(*wide, exact=False)(PAIRS))
    torch.set_num_threads(threads + 1)
    try:
        again = torch.tensor(Judge(copy.deepcopy(wide[0]), wide[1], exact=False)(PAIRS))
    finally:
        torch.set_num_threads(threads)
    torch.testing.assert_close(again, first, atol=1e-6, rtol=0)
    with torch.no_grad():
        wide[0].bert.pooler.dense.weight.neg_()
    changed = torch.tensor(Judge(*wide, exact=False)(PAIRS))
    assert (changed - torch.tensor(Judge(*wide)(PAIRS))).abs().max() < 0.02 < (changed - first).abs().max()


def test_an_exact_call_refuses_a_judge_that_is_not(wide):
    with pytest.raises(peck_hf.InputError, match="exact=True"):
        peck_hf.check(TEXTS, model=Judge(*wide, exact=False), exact=True)


def test_stored_answers_in_int8_never_stand_in_for_exact_ones(wide, tmp_path):
    stored_entailments(Judge(*wide, exact=False), tmp_path)(PAIRS)
    exact = [verdict.entailment for verdict in Judge(*wide)(PAIRS)]
    assert stored_entailments(Judge(*wide), tmp_path)(PAIRS) == pytest.approx(exact, abs=1e-6)


def test_the_bundled_linker_uses_personas_saved_in_fp32_and_exact_mode_embeds_anew():
    fast, exact = peck_hf.load_linker(device="cpu"), peck_hf.load_linker(device="cpu", exact=True)
    saved, rounded = exact.index(TEXTS), fast.index(TEXTS)
    assert fast.index(saved).vectors is saved.vectors
    assert torch.equal(exact.index(rounded).vectors, saved.vectors)
    assert not torch.equal(rounded.vectors, saved.vectors)
