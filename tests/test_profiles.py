import json

import pytest

from peck_hf import InputError
from peck_hf.data.profiles import read_profiles
from peck_hf.models.profile import as_profile, split_sentences

SENTENCES = ["I love dogs, mostly.", "I'm a nurse."]


@pytest.fixture
def read(tmp_path):
    def run(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_profiles(tmp_path / name)

    return run


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "I love dogs, mostly.\nI'm a nurse.\n"),
        ("a.txt", "\ufeffI love dogs, mostly.\r\n\r\nI'm a nurse."),
        ("a.txt", "Persona:\n- I love dogs, mostly.\n- I'm a nurse."),
        ("a.txt", "I love dogs, mostly. I'm a nurse."),
        ("a.txt", "---\nI love dogs,\nmostly. I'm a\nnurse."),
        ("a.txt", "1 your persona: I love dogs, mostly.\n2 your persona: I'm a nurse.\n"),
        ("a.txt", "# About me\nI love dogs, mostly.\nWork:\n- I'm a nurse."),
        ("a.json", json.dumps(SENTENCES)),
        ("a.json", f"```json\n{json.dumps(SENTENCES)}\n```\n"),
        ("a.json", json.dumps([{"Personality": SENTENCES}], indent=2)),
        ("a.jsonl", "\n" + json.dumps({"PERSONA": " ".join(SENTENCES)}) + "\n\n"),
        ("a.csv", 'Persona\n"I love dogs, mostly.\nI\'m a nurse."\n'),
        ("a.csv", "Persona;\nI love dogs, mostly. I'm a nurse.;\n"),
        ("a.csv", 'persona\n"' + repr(SENTENCES).replace('"', '""') + '"\n'),
    ],
)
def test_forms_of_one_profile_read_the_same(read, name, content):
    assert read(name, content) == [{"persona": SENTENCES}]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_has_a_profile_a_row_and_keeps_its_other_columns(read, separator):
    lines = [["Personas"], [], ["id", " Persona "], ["1", '"I run.\nI swim."'], ["", ""], ["2", "I rest."]]
    assert read("a.csv", "\n".join(map(separator.join, lines))) == [
        {"id": "1", "persona": ["I run.", "I swim."]},
        {"id": "2", "persona": ["I rest."]},
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ["I am a vegan.", "I care about looks, personality, and humor.", "I like cats, dogs, and fish."],
        ["Looks, personality, and humor matter.", "I like cats, dogs, and fish."],
        ["I am a vegan", "love steak", "hate dogs"],
    ],
)
def test_lines_of_text_stay_sentences(read, lines):
    assert read("a.txt", "\n".join(lines)) == [{"persona": lines}]


def test_json_with_a_list_for_each_split_gives_all_records(read):
    splits = {"train": [{"personality": ["I run."]}], "valid": [{"personality": ["I swim."]}]}
    assert read("a.json", json.dumps(splits)) == [
        {"split": "train", "persona": ["I run."]},
        {"split": "valid", "persona": ["I swim."]},
    ]


def test_each_dialogue_is_a_profile_and_candidates_are_not_turns(read):
    text = (
        "1 your persona: i run .\n2 hi\thello\t\tbye|hello\n1 partner's persona: i hide .\n2 your persona: i swim .\n"
    )
    assert read("a.txt", text) == [
        {"persona": ["i run ."], "dialogue": ["hi", "hello"]},
        {"persona": ["i swim ."], "partner_persona": ["i hide ."]},
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", " \n", "empty"),
        ("a.jsonl", "", "no profile"),
        ("a.jsonl", '{"persona": ["I run."]}\n{"persona": ["I', "line 2: not valid JSON"),
        ("a.jsonl", '{"persona": ["I run."]}\n\n{"persona": []}', "line 3: the profile is empty"),
        ("a.jsonl", '{"text": "I run."}', "no field is named 'persona'; there are: 'text'"),
        ("a.jsonl", '{"persona": ["I run.", 3]}', "sentence 2 is a value of type int"),
        ("a.jsonl", '{"persona": null}', "not null"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.csv", "id,text\n1,I run.", "no column is named 'persona'"),
        ("a.csv", "id,persona\n1,I run, often.", "line 2: more cells"),
        ("a.csv", 'id,persona\n1,"I run.\n2,I swim.', "broken table"),
        ("a.txt", "I like caf\xe9s.".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_file_names_its_fault(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


@pytest.mark.parametrize(
    ("profile", "cause"),
    [
        (["I run " * 100], "600 characters"),
        (["I run."] * 501, "501 sentences"),
        (["..."], "no words"),
        (["\u6211\u559c\u6b22\u72d7"], "Latin"),
        (["I run.\x1b[2J"], "control characters"),
        ({"I run."}, "list of sentences"),
    ],
)
def test_a_profile_past_the_limits_is_refused(profile, cause):
    with pytest.raises(InputError, match=cause):
        as_profile(profile)


@pytest.mark.parametrize(
    "sentences",
    [
        ["I live in St. Louis.", "My idol is J. K. Rowling.", "I weigh 70.5 kg."],
        ["I live in the U.S.", "I work there."],
        ["i like to run .", "i have 2 dogs .", "dogs are great ."],
        ["I work for Apple Inc. in Cupertino.", "Prof. Smith is my dad.", 'I say "hello."', "Dogs like me."],
        ["I take vitamin D.", "My doctor is glad!"],
    ],
)
def test_a_paragraph_splits_at_its_sentences(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_a_cell_may_hold_a_list_as_json_escapes_it(read):
    assert read("a.csv", 'persona\n"[""I love dogs \\ud83d\\udc36""]"') == [{"persona": ["I love dogs \U0001f436"]}]


def test_a_sentence_that_opens_a_list_is_no_heading(read):
    assert read("a.txt", "I have two pets:\n- Rex\n- Tom") == [{"persona": ["I have two pets:", "Rex", "Tom"]}]
