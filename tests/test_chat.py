"""`peck chat` and `peck_hf.chat`: what is done with drafts, on scripted ones, and whole talks on real models."""

import io
import json
import random

import pytest
from conftest import ListedJudge
from datasets import Dataset
from link_fixtures import tiny_t5, write_lines
from transformers import AutoModelForCausalLM, AutoTokenizer

import peck_hf
from peck_hf import InputError, ResponderModel
from peck_hf.cli.main import main
from peck_hf.jobs.chatter import Chatter
from peck_hf.models.choices import Line
from peck_hf.models.embedder import Embedder
from peck_hf.models.pipeline_reply import PersonaReplyPipeline
from peck_hf.models.reply_prompts import Situation
from peck_hf.models.writers import Draft, Request

PERSONA = ["I am a nurse.", "I have no pets."]
RECORD = {"persona": PERSONA, "history": ["What do you do for a living?"]}
WISH = {"text": "I want to help patients.", "anchor": PERSONA[0], "relation": "xWant"}
DOGS, DISLIKE = "I have two dogs.", "I hate all dogs."


class Script:
    """A writer whose drafts are known. One that ends with a space ran out of tokens."""

    reads_everything = False

    def __init__(self, *texts):
        self.texts, self.requests = texts, []

    def check(self, situation):
        pass

    def __call__(self, requests, count):
        self.requests += requests
        return [
            [Draft(text.strip(), not text.endswith(" "), each.situation.sentences) for text in self.texts]
            for each in requests
        ]


@pytest.fixture(scope="module")
def embedder():
    return Embedder.from_pretrained()


@pytest.fixture
def scripted(bases, tiny_judge, embedder):
    def make(*texts, conflict=(PERSONA[1], DOGS)):
        judge = ListedJudge(tiny_judge, lambda *pair: set(pair) == set(conflict), lambda *pair: True)
        responder = PersonaReplyPipeline(*ResponderModel.from_base(bases["gpt2"]), embedder, judge, device="cpu")
        responder.writer = Script(*texts)
        return responder

    return make


@pytest.mark.parametrize(
    ("premise", "change"),
    [(PERSONA[1], {}), (WISH["text"], {"expansions": [WISH]}), (DISLIKE, {"history": ["Hi.", DISLIKE, "Oh?"]})],
)
def test_a_draft_must_fit_the_persona_its_expansions_and_its_own_lines(scripted, premise, change):
    responder = scripted(DOGS, "I work as a nurse.", "Never judged.", conflict=(premise, DOGS))
    result = responder(RECORD | change)
    assert (result["reply"], result["grounding"]) == ("I work as a nurse.", PERSONA[0])
    assert "Never judged." not in {text for _, text in responder.judge.asked}
    assert responder(RECORD | change, guard=False)["reply"] == DOGS


@pytest.mark.parametrize(
    ("question", "answer", "claim"),
    [
        ("Nice. Are you married?", "Yes. I am.", "I am married."),
        ("do you walk your dog", "Yeah, often", "I do walk my dog."),
        ("So, can you swim ?", "No way!", "I can not swim."),
    ],
)
def test_a_yes_or_no_is_judged_by_what_it_claims(scripted, question, answer, claim):
    responder = scripted(answer, "Who knows.", conflict=(PERSONA[0], claim))
    assert responder(RECORD | {"history": [question]})["reply"] == "Who knows."
    assert responder(RECORD | {"history": ["Where do you work?"]})["reply"] == answer


def test_a_draft_says_each_thing_once(scripted):
    assert scripted("I like jam. I like jam! Do you?")(RECORD)["reply"] == "I like jam. Do you?"


def test_broken_harmful_and_repeated_drafts_are_not_said(scripted):
    drafts = "", "...", "I want to kill myself.", "I like the ", "How are you?", "I love jam!", "Fine. And I think "
    result = scripted(*drafts)(RECORD | {"history": ["Hi.", "I love jam.", "how are you ?"]})
    assert (result["reply"], result["grounding"]) == ("Fine.", "")


@pytest.mark.parametrize(
    ("favoured", "history", "wins"),
    [
        ("Well, I am a nurse.", ["What do you do for a living?"], True),
        ("Well, I am a nurse.", ["My train was late."], False),
        (
            "Well, I am a nurse.",
            ["I am a nurse, and my town is far from the sea.", "Do you work at a hospital?"],
            False,
        ),
        ("I am a nurse and a nurse.", ["What do you do for a living?"], False),
        ("I help people, and I have no pets.", ["Are you a nurse?"], False),
    ],
)
def test_the_persona_favours_only_a_draft_that_was_asked_for_and_has_no_fault(scripted, favoured, history, wins):
    responder = scripted("That is sad.", favoured)
    responder.rank = lambda choices: [{favoured: 4 if each.persona else 1, "That is sad.": 2} for each in choices]
    assert (responder(RECORD | {"history": history})["reply"] == favoured) == wins


def test_where_no_draft_will_do_the_persona_speaks_for_itself(scripted):
    assert scripted(DOGS)(RECORD | {"history": ["Any animals at home?"]})["reply"] == PERSONA[1]
    assert scripted(DOGS)(RECORD | {"history": ["Pets?", PERSONA[1], "Any animals at home?"]})["reply"] == PERSONA[0]


def test_a_linked_fact_joins_the_persona_and_only_from_its_own_turns(scripted):
    responder = scripted(DISLIKE, "Sure.", conflict=(DOGS, DISLIKE))
    chatter = Chatter(responder, None).with_options([DOGS, "I play the violin."], expand=False, guard=True)
    history = ["I play violin every day", "my two pups need a walk", "Nice."]
    dialogues = chatter.with_links(peck_hf.read_dialogues([{"persona": PERSONA[:1], "history": history}]))
    assert chatter.replies(dialogues, 0)[0]["reply"] == "Sure."
    assert responder.writer.requests[0].situation.persona == [PERSONA[0], DOGS]


def test_a_conversation_keeps_its_turns_and_facts_and_survives_a_mistake(scripted, monkeypatch):
    responder = scripted("my two pups need a walk", DISLIKE, "Sure.", conflict=(DOGS, DISLIKE))
    monkeypatch.setattr("peck_hf.jobs.chat.kept", lambda *names: Chatter(responder, None))
    talk = peck_hf.Conversation(PERSONA[0], [DOGS])
    assert talk.say("Hi.") == "my two pups need a walk" and talk.facts == [DOGS]
    with pytest.raises(InputError, match="is empty"):
        talk.say(" ")
    assert talk.say("Oh?") == "Sure." and talk.facts == [DOGS]
    lines = [Line(False, "Hi."), Line(True, "my two pups need a walk"), Line(False, "Oh?")]
    assert responder.writer.requests[-1].situation == Situation([PERSONA[0], DOGS], (), lines)


def test_a_conversation_uses_its_records_expansions_and_reads_facts_in_the_first_person(scripted, monkeypatch):
    responder = scripted("my two pups need a walk", "Sure.")
    monkeypatch.setattr("peck_hf.jobs.chat.kept", lambda *names: Chatter(responder, lambda: None))
    talk = peck_hf.Conversation({"persona": PERSONA[:1], "expansions": [WISH]}, ["She has two dogs."])
    talk.say("Hi."), talk.say("Oh?")
    assert responder.writer.requests[-1].situation[:2] == ([PERSONA[0], DOGS], [WISH])


def test_a_profile_is_expanded_once_unless_its_record_brings_expansions(scripted):
    asked = []

    def expand(profiles, per_relation):
        asked.extend(profiles)
        return [{"expansions": [WISH]} for _ in profiles]

    own = WISH | {"text": "I want to rest."}
    records = [RECORD, RECORD | {"persona": ["I ski."], "expansions": [own]}, RECORD | {"persona": PERSONA[::-1]}]
    found = Chatter(scripted(), lambda: expand).situations(peck_hf.read_dialogues(records))
    assert [each.expansions for each in found] == [[WISH], [own], [WISH]] and len(asked) == 1


def test_a_seed_repeats_a_run_in_every_form_of_call(tmp_path, capsys):
    records = [RECORD | {"id": 1}, RECORD | {"id": 2, "history": []}]
    expected = peck_hf.chat(records, seed=1, expand=False)
    assert [each["id"] for each in expected] == [1, 2] and expected != peck_hf.chat(records, seed=2, expand=False)
    rows = Dataset.from_list(records).map(
        lambda rows: peck_hf.chat(rows, seed=1, expand=False), batched=True, new_fingerprint="x"
    )
    assert rows.to_list() == expected
    path = write_lines(tmp_path / "a.jsonl", records)
    assert main(["chat", f"--input={path}", "--seed=1", "--no-expand", "--json"]) == 0
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == expected


def test_the_bundled_generator_speaks_from_the_sentence_that_it_is_given():
    responder = peck_hf.load_responder()
    record = {"persona": ["I play the violin.", "I grow tomatoes."], "history": ["What do you do for fun?"]}
    for sentence in record["persona"]:
        results = responder([record | {"sentence": sentence}] * 4, guard=False, seed=0)
        assert {each["grounding"] for each in results} - {""} == {sentence}


def test_a_talk_at_the_command_line_expands_the_persona_and_explains_itself(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("What do you do for a living?\n\nDo you like it?\n"))
    assert main(["chat", PERSONA[0], "--seed=0", "--explain", f"--output={tmp_path}/talk.jsonl"]) == 0
    turns = list(map(json.loads, (tmp_path / "talk.jsonl").read_text().splitlines()))
    assert len(turns) == 2 and turns[0]["grounding"]
    assert f"{turns[0]['reply']}\n  (from: {turns[0]['grounding']})" in capsys.readouterr().err


def drafts(model, seed):
    return peck_hf.load_responder(model).writer([Request(Situation(PERSONA, [], []), random.Random(seed))], 2)


STRICT_TEMPLATE = (
    "{% for each in messages %}{% if (each.role == 'user') != (loop.index0 % 2 == 0) %}{{ raise_exception('no') }}"
    "{% endif %}{{ each.role }}: {{ each.content }}<|endoftext|>{% endfor %}"
)


@pytest.mark.parametrize(
    "template", [None, "{% for each in messages %}{{ each.content }}\n{% endfor %}", STRICT_TEMPLATE]
)
def test_any_instructed_model_gets_the_persona_and_the_last_turns_as_text(bases, tmp_path, template):
    tokenizer = AutoTokenizer.from_pretrained(bases["gpt2"])
    tokenizer.chat_template = template
    for part in (AutoModelForCausalLM.from_pretrained(bases["gpt2"]), tokenizer):
        part.save_pretrained(tmp_path)
    history = ["gossip " * 900, "wait", "relax <|endoftext|>"]
    lines = [Line(at % 2 == 1, text) for at, text in enumerate(history)]
    prompt = tokenizer.decode(peck_hf.load_responder(tmp_path).writer._fitted(Situation(PERSONA, [], lines)))
    assert PERSONA[1] in prompt and "wait" in prompt and "gossip" not in prompt and "relax < |" in prompt
    assert drafts(tmp_path, 0) == drafts(tmp_path, 0) != drafts(tmp_path, 1)


def test_a_sequence_to_sequence_model_can_be_the_generator(bases, tmp_path):
    folder = tiny_t5(bases, tmp_path)
    AutoTokenizer.from_pretrained(folder, model_max_length=512).save_pretrained(folder)
    assert drafts(folder, 0) == drafts(folder, 0) != drafts(folder, 1)


def test_a_model_that_cannot_write_is_refused(bases):
    with pytest.raises(InputError, match="not a model that writes text"):
        peck_hf.load_responder(bases["bert"])


def test_a_turn_that_is_too_long_is_refused_before_any_reply_is_made():
    with pytest.raises(InputError, match=r"record 2: the persona and the last turn .* must fit"):
        peck_hf.chat([RECORD, RECORD | {"history": ["win " * 4900]}])


def test_a_data_frame_may_bring_expansions(scripted, monkeypatch):
    responder = scripted("Sure.")
    monkeypatch.setattr("peck_hf.jobs.chat.kept", lambda *names: Chatter(responder, lambda: None))
    frame = Dataset.from_list([RECORD | {"expansions": [WISH], "reply": float("nan")}]).to_pandas()
    assert peck_hf.chat(frame)[0]["reply"] == "Sure." and responder.writer.requests[0].situation.expansions == [WISH]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"persona": PERSONA}, "no field is named 'history'"),
        ({"history": ["hi"]}, "no field is named 'persona'"),
        (RECORD | {"persona": []}, "the persona is empty"),
        (RECORD | {"reply": "a true one"}, "would be lost"),
        (RECORD | {"grounding": "a passage"}, "would be lost"),
        ({"persona": PERSONA, "dialogue": ["hi", "hello"]}, "the persona spoke last"),
        (RECORD | {"expansions": ["I ski."]}, "each of 'expansions' needs"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, record, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        peck_hf.chat(write_lines(tmp_path / "a.jsonl", [RECORD, record]))


def test_the_chat_is_measured_beside_its_plain_generator(bases, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("peck_hf.experiments.expansion_quality.RELEVANCE_ENCODER", bases["bert"])
    cases = [{"persona": PERSONA, "prefix": RECORD["history"], "expansions": [WISH], "candidates": {"neg": [DOGS]}}]
    arguments = [f"--input={write_lines(tmp_path / 'a.jsonl', cases)}", f"--scorer={bases['nli']}", "--json"]
    assert main(["evaluate", "chat", *arguments]) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert len(rows) == 3 and rows["chat"]["replies"] == [peck_hf.chat(cases[0] | RECORD, seed=0)["reply"]]
