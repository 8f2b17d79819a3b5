"""Character cards, Parquet, data sets and named columns."""

import base64
import csv
import datetime
import io
import json

import png
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import peck_hf
from peck_hf import Column, InputError, read_dialogues, read_profiles
from peck_hf.cli.main import main
from peck_hf.data.character_cards import read_png_card, with_entries
from peck_hf.data.personas import read_personas

OWN_ENTRY = {"keys": ["inn"], "content": "It burnt.", "extensions": {}, "enabled": False, "insertion_order": 7}
DATA = {"name": "Rose", "description": "{{Char}} keeps bees.\n***", "personality": "", "tags": ["\u00e9"]}
CARD = {"spec": "chara_card_v2", "spec_version": "2.0", "data": DATA | {"character_book": {"entries": [OWN_ENTRY]}}}
V3 = {"spec": "chara_card_v3", "spec_version": "3.0", "data": DATA | {"assets": []}}


def picture(path, **texts):
    plain = io.BytesIO()
    png.from_array([[0, 255], [9, 3]], "L").write(plain)
    first, *rest = png.Reader(bytes=plain.getvalue()).chunks()
    encoded = {name: base64.b64encode(json.dumps(card).encode()) for name, card in texts.items()}
    with path.open("wb") as file:
        png.write_chunks(
            file, [first, *((b"tEXt", f"{name}\0".encode() + text) for name, text in encoded.items()), *rest]
        )
    return path


def test_a_cards_copy_gains_entries_and_keeps_everything_else(tmp_path):
    (tmp_path / "card.json").write_text(json.dumps(CARD))
    assert main(["expand", f"--input={tmp_path}/card.json", f"--output={tmp_path}/copy.json", "--per-relation=1"]) == 0
    copy = json.loads((tmp_path / "copy.json").read_text(encoding="utf-8"))
    own, new = copy["data"]["character_book"]["entries"]
    assert own == OWN_ENTRY
    assert (new["keys"], new["enabled"], new["insertion_order"], new["extensions"]) == (["keep", "bees"], True, 8, {})
    assert new["content"].startswith("Rose wants")
    assert copy | {"data": copy["data"] | {"character_book": CARD["data"]["character_book"]}} == CARD
    assert peck_hf.expand(copy, per_relation=1)["data"] == copy["data"], "no entry is added twice"


def test_a_pictures_copy_has_the_same_other_chunks_and_both_cards_expanded(tmp_path):
    source, target = picture(tmp_path / "card.PNG", chara=CARD, ccv3=V3, other=1), tmp_path / "copy.png"
    assert main(["expand", f"--input={source}", f"--output={target}", "--per-relation=1"]) == 0
    before, after = (list(png.Reader(bytes=path.read_bytes()).chunks()) for path in (source, target))
    assert [one[1].partition(b"\0")[0] for one, two in zip(before, after, strict=True) if one != two] == [
        b"chara",
        b"ccv3",
    ]
    assert read_png_card(target)["data"]["character_book"]["entries"][0]["use_regex"] is False
    assert read_personas(target) == ["Rose keeps bees."]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({}, "no V2 or V3"),
        ({"chara": DATA}, "no V2 or V3"),
        ({"chara": {"spec": "chara_card_v2"}}, "no 'data'"),
        ({"ccv3": V3 | {"spec": "chara_card_v9"}}, "chara_card_v9"),
        ({"ccv3": V3 | {"data": {"name": "Rose"}}}, "are empty"),
        ({"ccv3": V3 | {"data": DATA | {"name": ""}}}, "no 'name'"),
        ({"ccv3": V3 | {"data": DATA | {"character_book": [1]}}}, "list of 'entries'"),
    ],
)
def test_a_card_that_cannot_be_used_is_named(tmp_path, texts, cause):
    with pytest.raises(InputError, match=cause):
        read_profiles(picture(tmp_path / "card.png", **texts))


@pytest.mark.parametrize("name", ["a.png", "a.parquet"])
def test_a_broken_file_is_named(tmp_path, name):
    (tmp_path / name).write_text("I am no picture.")
    with pytest.raises(InputError, match="not a whole"):
        read_profiles(tmp_path / name)


def test_adding_entries_leaves_the_given_card_alone():
    before = json.dumps(CARD)
    assert with_entries(CARD, [{"anchor": "Rose keeps bees.", "text": "Rose wants honey."}]) != CARD
    assert json.dumps(CARD) == before


def test_parquet_serves_every_reader_with_cells_that_json_can_hold(tmp_path):
    row = {"Persona": ["I ski."], "dialogue": ["hi", "hello"], "born": datetime.date(2001, 2, 3), "raw": b"\xff"}
    pq.write_table(pa.Table.from_pylist([row, {}]), path := tmp_path / "a.parquet")
    assert read_profiles(path) == [
        {"persona": ["I ski."], "dialogue": ["hi", "hello"], "born": "2001-02-03", "raw": "/w=="}
    ]
    assert read_personas(path) == read_dialogues(path)[0].persona == ["I ski."]


def test_a_data_set_gives_the_named_column_of_each_split(tmp_path, bases, capsys):
    for split in ("train", "test"):
        pq.write_table(pa.table({"Bio": [f"I {split}. I eat."], "persona": ["x"]}), tmp_path / f"{split}.parquet")
    assert (
        main(["check", f"--input={tmp_path}", "--column=bio", "--split=test", "--json", f"--model={bases['nli']}"]) < 2
    )
    expected = {"split": "test", "Bio": "I test. I eat.", "persona": ["I test.", "I eat."], "original_persona": "x"}
    assert expected.items() <= json.loads(capsys.readouterr().out).items()
    assert [each["split"] for each in read_profiles(Column(tmp_path, "bio"))] == ["train", "test"]
    for column, cause in ((Column(tmp_path, "age"), "there are: 'Bio'"), (Column(tmp_path, "bio", "dev"), "no split")):
        with pytest.raises(InputError, match=cause):
            read_profiles(column)


def test_a_mistyped_file_is_not_looked_for_on_the_hub():
    with pytest.raises(InputError, match=r"cannot read my/people\.csv: No such file"):
        read_profiles(Column("my/people.csv", "bio"))


SENTENCES = st.from_regex(r"I [a-z]{2,6}(,|;| \"x\"|'s|\u00e9)? [a-z]{5,8}\.", fullmatch=True)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.lists(SENTENCES, min_size=1, max_size=3), min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_every_format_gives_the_same_profiles(tmp_path_factory, profiles, separator):
    folder = tmp_path_factory.mktemp("formats")
    with (folder / "a.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([["id", "BIO"], *enumerate(map("\n".join, profiles)), []])
    (folder / "a.jsonl").write_text("\n".join(json.dumps({"bio": " ".join(each)}) for each in profiles))
    pq.write_table(pa.table({"bio": profiles}), folder / "a.parquet")
    for path in folder.iterdir():
        assert [record["persona"] for record in read_profiles(Column(path, "bio"))] == profiles


def test_a_named_column_wins_over_a_persona_in_another_letter_case(tmp_path):
    (tmp_path / "a.csv").write_text("Persona,biography\nI ski.,I paint.\n")
    assert read_personas(peck_hf.Column(tmp_path / "a.csv", "biography")) == ["I paint."]
