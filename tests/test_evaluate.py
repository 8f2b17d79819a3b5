import json

import pytest

from peck_hf.cli.main import main
from peck_hf.data.anchors import Tally, collect_anchors
from peck_hf.data.anion import read_anion
from peck_hf.experiments.conditioning import conditioning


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


def test_yield_counts_by_sentence(tmp_path, capsys):
    (tmp_path / "profile.txt").write_text("I love hiking.\nI teach maths.")
    result = report(capsys, "yield", "--input", tmp_path / "profile.txt", "--sample", 3)
    assert (result["sentences"], result["expansions_per_sentence"], len(result["sample"])) == (2, 20, 3)


def test_the_speed_comparison_is_of_equal_searches(tmp_path, capsys):
    (tmp_path / "profile.txt").write_text("I love hiking.")
    assert report(capsys, "speed", "--input", tmp_path / "profile.txt")["same_sequences"] == 1
