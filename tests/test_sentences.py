import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peck_hf.data.rewriting import Unusable, rewrite_event, rewrite_tail
from peck_hf.models.sentences import RELATIONS, is_harmful, normalize


@pytest.mark.parametrize(
    ("event", "sentence"),
    [
        ("PersonX loves Halloween", "I love halloween."),
        ("PersonX is riding PersonX's bike", "I am riding my bike."),
        ("PersonX has a cat.", "I have a cat."),
        ("Person X  studies hard", "I study hard."),
        ("Personx texts PersonX 's friend", "I text my friend."),
        ("PersonX does n't watch tv", "I do not watch tv."),
        ("PersonX does not do n't care", "I do not care."),
        ("PersonX ca n't swim", "I cannot swim."),
        ("PersonX did not walk home", "I did not walk home."),
        ("PersonX rarely goes out", "I rarely go out."),
        ("PersonX by no means buys a car", "I by no means buy a car."),
        ("PersonX no longer tries", "I no longer try."),
        ("PersonX sits and waits", "I sit and wait."),
        ("PersonX opens the door and lets the dog out", "I open the door and let the dog out."),
        ("PersonX eats fish and chips", "I eat fish and chips."),
        ("PersonX takes care of herself", "I take care of myself."),
        ("PersonX dresses PersonX", "I dress myself."),
        ("PersonX denies that they are late", "I deny that I am late."),
        ("PersonX takes a job PersonX hates", "I take a job I hate."),
        ("PersonX gets a unreal job", "I get an unreal job."),
        ("PersonX gets an x-ray", "I get an x-ray."),
    ],
)
def test_events_become_first_person(event, sentence):
    assert rewrite_event(event) == sentence


@pytest.mark.parametrize(
    ("tail", "relation", "sentence"),
    [
        ("to rest", "xWant", "I want to rest."),
        ("Go to the doctor.", "xWant", "I want to go to the doctor."),
        ("watches comedy", "xWant", "I want to watch comedy."),
        ("not be online", "xWant", "I want to not be online."),
        ("he wants to see his mom", "xWant", "I want to see my mom."),
        ("to ask their friends about their day", "xWant", "I want to ask my friends about their day."),
        ("to tell his/her parents", "xWant", "I want to tell my parents."),
        ("to ask a friend to help PersonX", "xWant", "I want to ask a friend to help me."),
        ("to make sure they are safe", "xNeed", "I need to make sure I am safe."),
        ("a car", "xNeed", "I need a car."),
        ("money", "xNeed", "I need money."),
        ("shoes", "xNeed", "I need shoes."),
        ("Responsible", "xAttr", "I am responsible."),
        ("hard worker", "xAttr", "I am a hard worker."),
        ("adventurer", "xAttr", "I am an adventurer."),
        ("is shy", "xAttr", "I am shy."),
        ("self conscious", "xAttr", "I am self-conscious."),
        ("good about themselves", "xReact", "I feel good about myself."),
        ("feels proud of self", "xReact", "I feel proud of myself."),
        ("like X has won", "xReact", "I feel like I have won."),
        ("relief", "xReact", "I feel relief."),
        ("a failure", "xReact", "I feel like a failure."),
    ],
)
def test_tails_become_first_person(tail, relation, sentence):
    assert rewrite_tail(tail, relation) == sentence


@pytest.mark.parametrize(
    ("tail", "relation", "reason"),
    [
        *((text, "xWant", "none") for text in ("none", "NONE", "nan", "na", "Nothing.", " ")),
        *((text, "xWant", "PersonY") for text in ("to thank PersonY", "call person y", "to help Y's mom")),
        ("to eat ___", "xWant", "blank"),
        ("He writes a letter.", "xWant", "another subject"),
        ("to kill himself", "xWant", "self-harm or violence"),
        ("to hurt PersonX", "xWant", "self-harm or violence"),
        ("to abuse his wife", "xWant", "self-harm or violence"),
        ("suicidal", "xReact", "self-harm or violence"),
        ("embarassed", "xReact", "misspelt"),
        ("to stay", "xReact", "ungrammatical"),
        ("went outside", "xWant", "ungrammatical"),
        ("to watch movie", "xWant", "ungrammatical"),
    ],
)
def test_unusable_tails_give_their_reason(tail, relation, reason):
    with pytest.raises(Unusable, match=f"^{reason}$"):
        rewrite_tail(tail, relation)


@pytest.mark.parametrize(
    "text", ["I want to pick grapes.", "I love rap.", "I need therapy.", "I cut my hair.", "I kill time."]
)
def test_harmless_lookalikes_pass(text):
    assert not is_harmful(text)


@pytest.mark.parametrize(
    "spellings",
    [
        [
            "I am a stay-at-home dad.",
            "i'm a stay-at-home dad .",
            "i m a stay-at-home dad",
            "I\u2019M A STAY-AT-HOME DAD!",
        ],
        ["I do not eat meat, ever.", "i don't eat meat , ever .", "i don t eat meat , ever"],
        ["I would like a master's degree.", "I'd like a master's degree.", "i d like a master s degree ."],
        ["I have my mom's car.", "i've my mom ' s car .", "i ve my mom 's car"],
    ],
)
def test_spellings_of_a_sentence_read_the_same(spellings):
    assert {normalize(text) for text in spellings} == {spellings[0]}


WORDS = [
    "PersonX",
    "PersonX's",
    "X",
    "he",
    "they",
    "their",
    "her",
    "to",
    "not",
    "does",
    "do",
    "a",
    "the",
    "and",
    "by",
    "no",
    "is",
    "self",
    "runs",
    "dog",
    "fast",
    "happy",
    ",",
    ".",
    "-",
    "'s",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join), st.sampled_from([None, *RELATIONS]))
def test_any_words_give_a_sentence_or_a_reason(text, relation):
    try:
        sentence = rewrite_tail(text, relation) if relation else rewrite_event(text)
    except Unusable as reason:
        assert str(reason)
    else:
        assert sentence.startswith(f"{RELATIONS[relation]} " if relation else ("I ", "My "))
        assert sentence.endswith(".")
        assert "personx" not in sentence.lower()


def test_a_lone_s_is_a_possessive_only_in_persona_chats_spelling():
    assert normalize("my dog s name is rex .") == "My dog's name is rex."
    assert normalize("I drive a Model S.") == "I drive a model s."
