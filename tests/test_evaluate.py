import json

import pytest
from conftest import ListedJudge

from peck_hf.cli.main import main
from peck_hf.data.anchors import Tally, collect_anchors
from peck_hf.data.anion import read_anion
from peck_hf.experiments.conditioning import conditioning
from peck_hf.experiments.expansion_quality import expansion_quality, sample_to_read
from peck_hf.experiments.intervals import ratio_with_interval, relative_with_interval
from peck_hf.experiments.judge_quality import within_profiles
from peck_hf.metrics.f_bert import BertScorer
from peck_hf.models.embedder import Embedder


def report(capsys, *arguments):
    assert main(["evaluate", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_model_that_cannot_see_its_input_gains_nothing(make_expander, anion):
    anchors = collect_anchors(read_anion(anion), Tally())["train"]
    result = conditioning(*make_expander(prompted=False, warm=True), anchors, sample=100)
    assert result["loss"] > 1
    assert (result["conditioning_gain"], result["encoder_gain"]) == pytest.approx((0, 0), abs=1e-4)


def test_the_bundled_expander_uses_its_anchor(anion, capsys):
    result = report(capsys, "conditioning", "--input", anion)
    assert (result["anchors"], result["tails"]) == (2, 8)
    assert result["conditioning_gain"] > 1


def test_scaling_counts_by_sentence(tmp_path, capsys):
    (tmp_path / "profile.txt").write_text("I love hiking.\nI teach maths.")
    result = report(capsys, "scaling", "--input", tmp_path / "profile.txt")
    assert (result["expansions_per_sentence_at_1"], result["expansions_per_sentence_at_2"]) == (20, 20)


def test_expansions_are_scored_over_all_profiles(tiny_judge, bases):
    def record(persona, *expansions):
        return {"persona": persona, "expansions": [{"text": text, "anchor": persona[at]} for text, at in expansions]}

    records = [
        record(["I run.", "i bake bread ."], ("I run.", 0), ("I bake bread.", 0), ("I bake bread.", 1)),
        record(["I rest."], ("I run.", 0)),
        record(["I wait."]),
    ]
    judge = ListedJudge(tiny_judge, lambda *pair: pair == ("I bake bread.", "I run."))
    scorer = BertScorer(bases["bert"], 1)
    result = expansion_quality(records, judge, Embedder.from_pretrained(), scorer, by_profile=True)
    expected = {"expansions_per_sentence": 1, "c_score": 6 / 7, "c_score_intra": 1, "c_score_inter": 2 / 3}
    expected |= {"contradiction_rate": 1 / 7, "rate_within_profiles": 1 / 2, "anchor_recovery": 3 / 4}
    expected |= {"dist_1": 4 / 10, "dist_2": 3 / 6, "restatement": 2 / 4}
    expected["f_bert"] = (2 + sum(scorer(["I bake bread.", "I run."], [["I run."], ["I rest."]]))) / 4
    assert {name: result[name]["value"] for name in expected} == pytest.approx(expected)
    assert (result["c_score"]["low"], result["c_score"]["high"]) == (5 / 6, 1)
    assert result["contradictions_by_profile"] == [(1, 6), (0, 1), (0, 0)]
    assert "I run. -> I bake bread. [i bake bread .]" in sample_to_read(records, 10)


def test_flags_within_profiles_are_counted_by_pair_and_by_profile(tiny_judge):
    judge = ListedJudge(tiny_judge, lambda *pair: set(pair) == {"I run.", "I rest."})
    assert within_profiles(judge, [["I run.", "I bake.", "I rest."], ["I run.", "I bake."]]) == {
        "profile_pairs": 4,
        "profile_pairs_flagged": 1 / 4,
        "profiles_flagged": 1 / 2,
    }


def test_a_relative_rate_resamples_both_outputs_together():
    baseline = [(2 * count, 100) for count in range(1, 20)]
    halved = relative_with_interval([(count, 100) for count in range(1, 20)], baseline)
    assert halved == pytest.approx({"value": 0.5, "low": 0.5, "high": 0.5})
    assert relative_with_interval([(1, 10)], [(0, 10)]) is None


def test_an_interval_narrows_with_more_profiles():
    few, many = (ratio_with_interval([(0, 1), (1, 1)] * count) for count in (10, 200))
    assert few["low"] < many["low"] < 0.5 < many["high"] < few["high"]
    assert many["high"] - 0.5 == pytest.approx(1.96 * 0.5 / 20, abs=0.005)
    assert ratio_with_interval([(0, 0)]) is None


def test_profiles_that_were_not_expanded_are_refused(tmp_path, capsys):
    (tmp_path / "profile.txt").write_text("I love hiking.")
    assert main(["evaluate", "expansions", "--input", str(tmp_path / "profile.txt")]) == 2
    assert "peck expand --output" in capsys.readouterr().err


def test_the_speed_comparison_is_of_equal_searches(tmp_path, capsys):
    (tmp_path / "profile.txt").write_text("I love hiking.")
    assert report(capsys, "speed", "--input", tmp_path / "profile.txt")["same_sequences"] == 1
