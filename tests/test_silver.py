import copy
import json
from itertools import product
from pathlib import Path

import pytest
import torch
from command_fixtures import run_card
from conftest import EVENTS, ListedJudge, silver_contradictions, write_anion
from datasets import load_dataset
from huggingface_hub import DatasetCard

from peck_hf import InputError
from peck_hf.cli.main import main
from peck_hf.data.anchors import Anchor, Tally, by_relation, collect_anchors
from peck_hf.data.anion import Event, read_anion
from peck_hf.data.silver import is_alternative
from peck_hf.data.silver_builder import SilverAnchors, SilverProfiles
from peck_hf.data.spam import find_spam
from peck_hf.data.verdicts import StoredVerdicts
from peck_hf.jobs.silver import build_silver


@pytest.fixture
def anchors(silver):
    return {row["anchor"]: row for row in load_dataset(silver, "anchors", split="train")}


@pytest.fixture
def build(tiny_judge, tmp_path):
    def run(events=EVENTS, output="data", contradicts=silver_contradictions):
        judge = ListedJudge(tiny_judge, contradicts)
        return build_silver(write_anion(tmp_path / "anion", events), tmp_path / output, judge, cache=tmp_path / "cache")

    return run


def with_event(event):
    events = copy.deepcopy(EVENTS)
    events["trn"]["original"].append(event)
    return events


def test_a_tail_that_contradicts_its_event_is_dropped(anchors):
    assert anchors["I run daily."]["positives"]["xAttr"] == ["I am fit."]


def test_opposites_swap_tails_but_never_a_positive(anchors):
    assert anchors["I love dogs."]["opposites"] == ["I hate dogs."]
    assert anchors["I love dogs."]["negatives"]["xWant"] == ["I want to avoid dogs."]
    assert anchors["I hate dogs."]["negatives"]["xWant"] == ["I want to adopt a puppy.", "I want to walk my dog."]
    # "I feel fit" is the opposite's, but this anchor has "I am fit".
    assert anchors["I run daily."]["negatives"]["xReact"] == []


def test_mere_alternatives_swap_nothing(anchors):
    assert not any(anchors["I call my sister."]["negatives"].values())


def test_commonsense_opposites_need_the_judges_agreement(build, tmp_path):
    build(contradicts=lambda premise, hypothesis: False)
    opposites = {
        row["anchor"]: row["opposites"] for row in load_dataset(str(tmp_path / "data"), "anchors", split="train")
    }
    assert (opposites["I love dogs."], opposites["I run daily."]) == ([], ["I do not run daily."])


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("I eat fruit.", "I eat pizza.", True),
        ("I play catch with my friends.", "I play video games with my friends.", True),
        ("I have a bad idea.", "I have a great idea.", False),
        ("I go with my friends.", "I go without my friends.", False),
        ("I help my team lose.", "I help my team win.", False),
        ("I am a child.", "I am an adult.", False),
    ],
)
def test_alternatives_differ_only_in_nouns(first, second, expected):
    assert is_alternative(first, second) == expected


def test_no_event_or_its_tails_stand_in_two_splits(silver, anchors):
    assert "I paint the wall." in load_dataset(silver, "anchors", split="validation")["anchor"]
    assert "I paint a wall." not in anchors
    assert not any(anchors["I do not paint a wall."]["negatives"].values())


def test_profiles_are_every_choice_of_sub_personas(silver, anchors):
    rows = load_dataset(silver, "profiles", split="train").to_list()
    expected = [
        [text, *chosen] for text, row in anchors.items() for chosen in product(*filter(None, row["positives"].values()))
    ]
    assert [row["persona"] for row in rows] == expected
    for row in rows:
        anchor = anchors[row["anchor"]]
        assert row["negatives"] == anchor["negatives"]
        for relation, tails in anchor["positives"].items():
            assert row["positives"][relation] == [tail for tail in tails if tail not in row["persona"]]


def test_an_anchor_with_many_profiles_comes_in_bounded_tables(tmp_path):
    anchor = Anchor("I run.", "original", {name: [f"{name} {n}" for n in range(13)] for name in by_relation()})
    sizes = [len(table) for _, table in SilverProfiles({"train": [anchor]})._generate_tables("train")]
    assert sum(sizes) == 13**4
    assert max(sizes) <= 10_000


@pytest.mark.parametrize("config", ["anchors", "profiles"])
def test_streaming_gives_the_same_rows(silver, config):
    assert (
        list(load_dataset(silver, config, split="train", streaming=True))
        == load_dataset(silver, config)["train"].to_list()
    )


def test_statistics_match_the_rows(silver):
    statistics = json.loads(Path(silver, "statistics.json").read_text())
    assert statistics["fates"]["events"] == {"kept": 9, "PersonY": 1, "blank": 1, "also in a held-out split": 1}
    assert statistics["fates"]["tails"]["none"] == statistics["fates"]["tails"]["contradicts its event"] == 1
    rows = [row for split in load_dataset(silver, "profiles").values() for row in split if row["kind"] == "original"]
    positive = statistics["polarity"]["positive"]
    assert positive["profiles"] == len(rows)
    by_anchor = {row["anchor"]: len(row["positives"]["xWant"]) for row in rows}
    mean = sum(by_anchor.values()) / len(by_anchor)
    assert positive["expandable_per_profile"]["xWant"] == pytest.approx(mean)
    assert [config["config_name"] for config in DatasetCard.load(Path(silver, "README.md")).data["configs"]] == [
        "anchors",
        "profiles",
    ]


@pytest.mark.parametrize("second", ["data", "elsewhere/data"])
def test_a_rebuild_never_gives_stale_rows(build, tmp_path, second):
    build()
    assert "I swim." not in load_dataset(str(tmp_path / "data"), "anchors", split="train")["anchor"]
    build(with_event(("PersonX swims", "", ["to rest"], [], [], [])), second)
    assert "I swim." in load_dataset(str(tmp_path / second), "anchors", split="train")["anchor"]
    assert len(list((tmp_path / second).glob("anchors/*"))) == 2


def test_a_builder_used_directly_never_gives_stale_rows():
    for text in ("I run.", "I swim."):
        builder = SilverAnchors({"train": [Anchor(text, "original")]})
        builder.download_and_prepare()
        assert list(builder.as_dataset("train")["anchor"]) == [text]


def test_a_failed_build_and_a_rebuild_lose_nothing(build, tmp_path):
    build()
    (tmp_path / "data/notes.txt").write_text("mine")
    with pytest.raises(ZeroDivisionError):
        build(with_event(("PersonX swims", "", ["to rest"], [], [], [])), contradicts=lambda *pair: 1 / 0)
    assert len(load_dataset(str(tmp_path / "data"), "anchors", split="train")) == 7
    build()
    assert (tmp_path / "data/notes.txt").read_text() == "mine"
    with pytest.raises(InputError, match="not empty"):
        build(output="anion")


def test_verdicts_are_kept_for_the_same_weights_only(tiny_judge, tmp_path):
    pairs = [("I run daily.", "I am lazy."), ("I run daily.", "I am fit.")]
    judge = ListedJudge(tiny_judge, silver_contradictions)
    assert StoredVerdicts(judge, tmp_path)(pairs[:1]) == [True]
    assert StoredVerdicts(judge, tmp_path)(pairs) == [True, False]
    assert judge.asked == pairs
    with torch.no_grad():
        judge.model.classifier.bias += 1
    StoredVerdicts(judge, tmp_path)(pairs)
    assert len(judge.asked) == 4


def test_a_missing_article_is_restored_from_other_tails():
    wishes = {"runs": "go to store", "walks": "to go to the store", "sits": "to go to bed"}
    events = [
        Event(f"PersonX {verb}", "original", (), by_relation() | {"xWant": [wish]}) for verb, wish in wishes.items()
    ]
    tails = [tail for anchor in collect_anchors({"train": events}, Tally())["train"] for tail in anchor.tails()]
    assert tails == ["I want to go to the store.", "I want to go to the store.", "I want to go to bed."]


def test_spam_is_found_by_its_spread():
    def event(number):
        tails = by_relation() | {"xAttr": ["happy"], "xWant": ["to go home"] * (number < 15)}
        if number < 6:
            tails["xReact"] = ["to bake a pie", "like a winner"]
        elif number < 12:
            tails["xWant"], tails["xNeed"] = ["fly a kite", "to go home"], ["to fly a kite"]
        elif number > 70:
            tails["xNeed"] = ["to paint the fence"]
        return Event(f"PersonX counts to {number}", "original", (), tails)

    assert find_spam([event(number) for number in range(100)]) == {"bake a pie", "fly a kite", "paint the fence"}


def test_anion_reads_the_same_as_a_spreadsheet_saves_it(anion, tmp_path):
    path = write_anion(tmp_path) / "original/original_trn.csv"
    header, *rows = path.read_text().splitlines()
    path.write_bytes("\r\n".join(["My export", "", header.upper(), ",,,", *rows, ""]).encode("utf-8-sig"))
    assert read_anion(tmp_path) == read_anion(anion)


def test_the_test_splits_odd_originals_are_read(tmp_path):
    originals = ["", json.dumps(["PersonX runs", "PersonX walks"]), "PersonX flies"]
    negated = [(f"PersonX rests {n}", original, ["to sleep"], [], [], []) for n, original in enumerate(originals)]
    events = read_anion(write_anion(tmp_path, EVENTS | {"tst": {"logical_neg": negated}}))["test"]
    assert [event.originals for event in events] == [(), ("PersonX runs", "PersonX walks"), ("PersonX flies",)]


def test_a_broken_anion_is_named(tmp_path):
    path = write_anion(tmp_path) / "logical_neg/logical_neg_dev.csv"
    path.write_text("event,original,xWant,xNeed,xAttr,xReact\nPersonX runs,,to rest,,,\n")
    with pytest.raises(InputError, match=r"logical_neg_dev.csv: line 2: xWant is not a JSON list"):
        read_anion(tmp_path)
    path.unlink()
    with pytest.raises(InputError, match=r"logical_neg_dev.csv is missing"):
        read_anion(tmp_path)


def test_the_command_prints_the_papers_tables(anion, bases, tmp_path, capsys):
    options = ["--input", anion, "--output", tmp_path / "data", "--judge", bases["nli"], "--cache", tmp_path / "cache"]
    assert main(["data", "silver", *map(str, options)]) == 0
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("PersonY", "table 6", "table 7"))


def test_the_cards_example_loads_both_configs(silver):
    names = run_card(silver)
    assert next(iter(names["profiles"]))["anchor"] in names["anchors"]["anchor"]
