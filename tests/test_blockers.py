import json

import pytest
import torch
from conftest import ListedJudge

from peck_hf.data.anchors import Anchor, Tally, by_relation
from peck_hf.data.blockers import add_blockers
from peck_hf.experiments.blocking import blocking
from peck_hf.experiments.conditioning import losses
from peck_hf.jobs.loading import load_expander
from peck_hf.jobs.silver import build_silver
from peck_hf.models.embedder import Embedder
from peck_hf.models.errors import InputError
from peck_hf.models.tails import Query
from peck_hf.training.expander_trainer import ExpanderConfig, read_anchors, train_expander
from peck_hf.training.silver_examples import Example, SilverExamples, contrast_examples

CLASHES = [{"I am fit.", "I am idle."}, {"I want to win.", "I do not paint a wall."}, {"I am kind.", "I hate dogs."}]


@pytest.fixture(scope="module")
def embedder(bases):
    return Embedder.from_pretrained(bases["bert"])


@pytest.fixture
def rows(anion, tiny_judge, embedder, tmp_path, monkeypatch):
    monkeypatch.setattr("peck_hf.data.blockers._NEAREST", 100)
    monkeypatch.setattr("peck_hf.data.blockers._PER_ANCHOR", 100)
    judge = ListedJudge(tiny_judge, lambda *pair: set(pair) in [*CLASHES, {"I love dogs.", "I hate dogs."}])
    build_silver(anion, tmp_path / "data", judge, ["anchors"], tmp_path / "cache", embedder)
    return read_anchors(str(tmp_path / "data"), "train")


def test_a_blocker_contradicts_a_tail_but_not_its_anchor(rows):
    blockers = {row["anchor"]: row["blockers"] for row in rows}
    assert blockers["I run daily."] == [
        {"sentence": "I am idle.", "blocks": ["I am fit."]},
        {"sentence": "I do not paint a wall.", "blocks": ["I want to win."]},
    ]
    assert blockers["I love dogs."] == []


def test_a_contradiction_in_one_direction_blocks_nothing(embedder):
    anchors = [Anchor("I run.", "original", by_relation() | {"xAttr": ["I am fit."]}), Anchor("I rest.", "original")]
    add_blockers(anchors, embedder, lambda pairs: [pair == ("I rest.", "I am fit.") for pair in pairs], Tally())
    assert anchors[0].blockers == []


@pytest.mark.parametrize("realistic_share", [0, 1])
def test_a_tail_is_a_negative_just_where_its_blocker_is_in_the_profile(rows, realistic_share):
    drawn = SilverExamples(rows, draws=40, realistic_share=realistic_share, blocker_share=0.5)
    examples = [one for one in drawn if one.query[:2] == ("I run daily.", "xWant")]
    blocked = ["I do not paint a wall." in one.query.context for one in examples]
    assert 0 < sum(blocked) < len(examples)
    assert ["I want to win." in one.negatives for one in examples] == blocked
    assert not any(
        "I want to win." in one.positives for one, is_blocked in zip(examples, blocked, strict=True) if is_blocked
    )


def test_a_control_differs_from_its_query_in_the_blocker_alone(rows):
    examples = [one for seed in range(10) for one in contrast_examples(rows, 100, seed)]
    assert len(examples) > 10
    for one in examples:
        [(blocker, other)] = [
            pair for pair in zip(one.query.context, one.control.context, strict=True) if len({*pair}) > 1
        ]
        assert one.query[:2] == one.control[:2]
        assert {blocker, *one.negatives} in CLASHES
        assert {other, *one.negatives} not in CLASHES
    assert contrast_examples(rows, 0) == []


def test_a_run_with_contrasts_logs_their_loss(rows, bases, tmp_path):
    options = {"encoder": bases["bert"], "decoder": bases["gpt2"], "dataset": str(tmp_path / "data"), "use_cpu": True}
    train_expander(ExpanderConfig(str(tmp_path / "run"), contrasts=5, num_train_epochs=1, logging_steps=1, **options))
    [state] = (tmp_path / "run").glob("checkpoint-*/trainer_state.json")
    assert any(entry.get("contrast") for entry in json.loads(state.read_text())["log_history"])


def test_the_measure_sees_a_model_that_ignores_its_encoder_and_one_that_does_not(rows, make_expander):
    deaf, hearing = (blocking(*make_expander(warm=warm), rows, sample=10) for warm in (True, False))
    assert deaf["change_by_blocker"]["value"] == pytest.approx(0, abs=1e-4)
    assert abs(hearing["change_by_blocker"]["value"]) > 1e-3


def test_the_bundled_encoder_lowers_a_tail_for_its_blocker_and_less_for_another():
    cases = [
        ("I row for my college.", "xAttr", "I am fit.", "I am badly out of shape."),
        ("I run a bakery.", "xAttr", "I am an early riser.", "I sleep until noon."),
        ("I teach the violin.", "xAttr", "I am patient.", "I lose my temper quickly."),
        ("I moved to Oslo.", "xReact", "I feel lonely.", "I have lots of close friends here."),
    ]
    anchors = [
        {"anchor": anchor, "positives": {relation: [tail]}, "blockers": [{"sentence": blocker, "blocks": [tail]}]}
        for anchor, relation, tail, blocker in cases
    ]
    result = blocking(*load_expander(), anchors, sample=4)
    assert result["change_by_blocker"]["value"] < min(result["change_by_unrelated"]["value"], 0) - 0.5


def test_losses_belong_to_their_own_examples(make_expander):
    model, processor = make_expander()
    examples = [
        Example(
            Query("I love dogs and I run daily.", "xWant", ["I rest."]), ["I want to walk my dog.", "I want to win."]
        ),
        Example(Query("I run.", "xAttr"), ["I am fit."]),
    ]
    apart = torch.cat([losses(model, processor, [example]) for example in examples])
    assert losses(model, processor, examples).tolist() == pytest.approx(apart.tolist(), abs=1e-3)


def test_training_on_blockers_needs_a_data_set_with_them(silver, tmp_path):
    with pytest.raises(InputError, match="--blockers"):
        train_expander(ExpanderConfig(output_dir=str(tmp_path), dataset=silver, blocker_share=0.5, use_cpu=True))
