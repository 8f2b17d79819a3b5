import json

import pytest
from datasets import Dataset

from peck_hf import InputError, read_dialogues
from peck_hf.data.dialogues import read_training_dialogues
from peck_hf.data.turns import Turn

OWN, OTHER = ["I keep bees.", "I sing."], ["I fix boats."]
LINES = ["Hello, you.", "Hi.", "Any hobbies?", "Bees."]
TURNS = [Turn(speaker, text) for speaker, text in zip(["partner", "self"] * 2, LINES, strict=True)]
STEPS = [
    {"history": LINES[:1], "candidates": ["No.", "Hi."]},
    {"history": LINES[:3], "candidates": ["Rain.", "Bees."]},
]
MESSAGES = [{"role": role, "content": text} for role, text in zip(["user", "assistant"] * 2, LINES, strict=True)]
PERSONA = "1 your persona: I keep bees.\n2 your persona: I sing.\n"


@pytest.fixture
def read(tmp_path):
    def run(name, content):
        (tmp_path / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return read_dialogues(tmp_path / name)

    return run


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", PERSONA + "3 Hello, you.\tHi.\n4 Any hobbies?\tBees.\n"),
        ("a.csv", ',Persona,chat\n0, I keep bees. I sing.,"Hello, you.\nHi.\nAny hobbies?\nBees.\n"\n'),
        ("a.csv", f'\ufeffMy export\r\n\r\nPERSONA;Dialogue\r\n"{OWN}";"{LINES}"\r\n;\r\n'),
        ("a.jsonl", {"Personality": OWN, "dialog": LINES}),
        ("a.jsonl", {"persona": OWN, "messages": [{"role": "system", "content": "I am ignored."}, *MESSAGES]}),
        ("a.json", {"messages": [{"role": "system", "content": "Be brief. I keep bees. I sing."}, *MESSAGES]}),
    ],
)
def test_each_form_gives_the_same_dialogue(read, name, content):
    [dialogue] = read(name, content)
    assert dialogue[:3] == (OWN, [], TURNS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", PERSONA + "3 Hello, you.\tHi.\t\tNo.|Hi.\n4 Any hobbies?\tBees.\t\tRain.|Bees.\n"),
        ("a.json", {"train": [{"personality": OWN, "utterances": STEPS}]}),
        ("a.json", [{"personality": OWN} | step for step in STEPS]),
    ],
)
def test_candidates_belong_to_their_reply_and_are_not_turns(read, name, content):
    [dialogue] = read(name, content)
    assert [turn[:2] for turn in dialogue.turns] == [turn[:2] for turn in TURNS]
    assert [turn.candidates for turn in dialogue.turns] == [(), ("No.", "Hi."), (), ("Rain.", "Bees.")]


def test_rows_of_a_data_set_join_only_where_they_follow_on():
    rows = [{"personality": own, "id": at} | step for own in (OWN, OWN, OTHER) for at, step in enumerate(STEPS)]
    dialogues = read_dialogues(Dataset.from_list(rows[:3] + rows[5:]))
    assert [(one.persona, len(one.turns)) for one in dialogues] == [(OWN, 4), (OWN, 2), (OTHER, 4)]
    assert dialogues[0].records == rows[:2]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "1 __SILENCE__\tHi.\n2 Any hobbies?\tBees."),
        ("a.json", {"history": ["__ SILENCE __", *LINES[1:3]], "candidates": ["Bees."]}),
        ("a.json", {"history": LINES[1:3], "candidates": ["Bees."]}),
    ],
)
def test_the_persona_can_speak_first(read, name, content):
    assert [turn[:2] for turn in read(name, content)[0].turns] == [turn[:2] for turn in TURNS[1:]]


def test_parlai_dialogues_keep_their_own_profiles_and_speakers(read):
    text = "1 partner's persona: I fix boats.\n2 Hey.\n3 Hello, you.\tHi.\n" + PERSONA + "3 Hello, you.\tHi."
    first, second = read("a.txt", text)
    assert first[:3] == ([], OTHER, [Turn("partner", "Hey."), *TURNS[:2]])
    assert second[:3] == (OWN, [], TURNS[:2])


def test_labelled_turns_follow_their_labels(read):
    chat = "A park.\nUser 2: Hello.\nUser 2: A recipe?\nuser 1: Take:\n1. honey"
    header = "user 1 personas,user 2 personas,Best Generated Conversation"
    [dialogue] = read("a.csv", f'{header}\n"I keep bees.\nI sing.",I fix boats.,"{chat}"')
    turns = [Turn("partner", "Hello."), Turn("partner", "A recipe?"), Turn("self", "Take:\n1. honey")]
    assert dialogue[:3] == (OWN, OTHER, turns)


def test_one_sided_utterances_are_all_the_personas():
    assert {turn.speaker for turn in read_dialogues([{"persona": OWN, "utterances": LINES}])[0].turns} == {"self"}


def test_tool_calls_are_not_turns_and_parts_are_joined():
    parts = [{"type": "text", "text": "Look."}, {"type": "image"}, {"type": "text", "text": "Bees."}]
    said = [("assistant", None), ("tool", "42"), ("Assistant", parts)]
    [dialogue] = read_dialogues([{"messages": [{"role": role, "content": content} for role, content in said]}])
    assert dialogue.turns == [Turn("self", "Look.\nBees.")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "", "holds no dialogue"),
        ("a.txt", "I keep bees.", "not ParlAI text or JSON"),
        ("a.txt", PERSONA, "line 1: nothing is said"),
        ("a.txt", PERSONA + "Hello.\tHi.", "line 3"),
        ("a.jsonl", '{"dialogue": ["Hi."]}\n{"persona": ["I sing."]}', "record 2, line 2: no field is named"),
        ("a.json", {"dialogue": ["Hi.", 3]}, "list of utterances"),
        ("a.json", {"dialogue": LINES, "candidates": ["Hi."]}, "a list for each reply"),
        ("a.json", {"messages": [{"role": "narrator", "content": "Rain."}]}, "not 'narrator'"),
        ("a.json", {"messages": [{"from": "human", "value": "Hi."}]}, "'role' and its text"),
        ("a.json", {"utterances": STEPS[::-1]}, "longer than the one before"),
        ("a.json", LINES, "a record with fields"),
        ("a.csv", f'messages\n"{MESSAGES}"', "save the data as JSON Lines"),
    ],
)
def test_a_mistake_is_named(read, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(name, content)


def test_speakers_labels_are_followed_or_refused():
    (dialogue,) = read_dialogues([{"dialogue": "**User 1:** I swim\n**User 2:** I run"}])
    assert [turn[:2] for turn in dialogue.turns] == [("self", "I swim"), ("partner", "I run")]
    with pytest.raises(InputError, match="speakers are named"):
        read_dialogues([{"dialogue": "Ann: hi\nBo: yo\nBo: I swim"}])


def test_labels_in_a_list_say_who_speaks():
    [dialogue] = read_dialogues([{"dialogue": ["User 1: I swim", "User 2: I run"]}])
    assert [turn[:2] for turn in dialogue.turns] == [("self", "I swim"), ("partner", "I run")]


def test_a_wrapper_does_not_make_a_test_file_trainable(tmp_path):
    for name in ("train", "test"):
        (tmp_path / f"{name}.json").write_text(json.dumps({"data": [{"dialogue": ["hi", name]}]}))
    dialogues, left_out = read_training_dialogues(sorted(tmp_path.glob("*.json")))
    assert ([each.turns[1].text for each in dialogues], left_out) == (["train"], 1)


def test_a_tool_call_and_a_data_frames_empty_cell_say_nothing():
    messages = [{"role": "user", "content": "hi"}, {"role": "assistant", "tool_calls": []}]
    [dialogue] = read_dialogues([{"messages": messages, "persona": float("nan")}])
    assert (dialogue.persona, len(dialogue.turns)) == ([], 1)
