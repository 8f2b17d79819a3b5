"""Figures, and the sheets for human studies."""

import csv
import json

import pytest
from link_fixtures import write_lines

from peck_hf.cli.main import main
from peck_hf.experiments.plots import plot_tradeoff


@pytest.fixture
def systems(tmp_path):
    def expanded(name):
        anchors = [f"=I am {number}." for number in range(12)]
        expansions = [[{"text": f"I am {name}.", "anchor": anchor, "relation": "xAttr"}] for anchor in anchors]
        return [{"persona": [anchor], "expansions": own} for anchor, own in zip(anchors, expansions, strict=True)]

    return [write_lines(tmp_path / f"system-{name}.jsonl", expanded(name)) for name in ("good", "poor")]


def sheet(tmp_path, systems, *options):
    assert main(["evaluate", "sheet", "--input", *systems, f"--folder={tmp_path}/study", "--seed=0", *options]) == 0
    with (tmp_path / "study/sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def scored(tmp_path, capsys, rows, *raters):
    paths = [tmp_path / f"rater-{number}.csv" for number in range(len(raters))]
    for path, answer, separator in zip(paths, raters, ",;", strict=False):
        with path.open("w", newline="") as file:
            filled = csv.DictWriter(file, rows[0], delimiter=separator)
            filled.writeheader()
            filled.writerows({name: cell or answer(row) for name, cell in row.items()} for row in reversed(rows))
    capsys.readouterr()
    status = main(["evaluate", "ratings", "--input", *map(str, paths), f"--key={tmp_path}/study/key.json", "--json"])
    printed = capsys.readouterr()
    return printed.err if status else json.loads(printed.out)


def test_a_rating_sheet_is_blind_and_its_scores_reach_the_right_system(tmp_path, systems, capsys):
    rows = sheet(tmp_path, systems)
    assert "system-" not in str(rows)
    assert all(row["profile"].startswith("'=") for row in rows)
    report = scored(tmp_path, capsys, rows, lambda row: 5 if "good" in row["text"] else 1, lambda row: 5)
    assert [report[f"relevance: {name}"] for name in systems] == [5, 3]
    # Half of the items are agreed on, and chance gives (3/4)^2 + (1/4)^2.
    assert report["relevance: kappa"] == pytest.approx((0.5 - 0.625) / (1 - 0.625))


def test_an_ab_sheet_hides_the_sides_and_scores_the_systems(tmp_path, systems, capsys):
    rows = sheet(tmp_path, systems, "--ab")
    assert {row["A"] for row in rows} == {"I am good.", "I am poor."}
    report = scored(tmp_path, capsys, rows, lambda row: "A" if "good" in row["A"] else " b", lambda row: "Tie")
    shares = [report[f"intra-consistency, xAttr: {name}"] for name in (*(f"{each} wins" for each in systems), "tie")]
    assert (shares, report["intra-consistency: kappa"]) == ([0.5, 0, 0.5], -1)


def test_a_sheet_with_a_wrong_or_missing_answer_is_refused_and_a_key_is_never_replaced(tmp_path, systems, capsys):
    rows = sheet(tmp_path, systems)
    assert "line 2: engagement is '6'" in scored(tmp_path, capsys, rows, lambda row: 6)
    assert "1 items are missing" in scored(tmp_path, capsys, rows[1:], lambda row: 3)
    assert main(["evaluate", "sheet", "--input", *systems, f"--folder={tmp_path}/study"]) == 2


def test_a_figure_names_each_row_in_plain_text(tmp_path):
    row = {name: {"value": 0.5, "low": 0.4, "high": 0.6} for name in ("c_score", "dist_2")}
    plot_tradeoff({r"$\broken$": row, "_other": row}, tmp_path / "a.svg")
    assert all(name in (tmp_path / "a.svg").read_text() for name in (r"$\broken$", "_other"))
