"""Profiles in the second and third person."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import peck_hf
from peck_hf.data.perspective import in_voice
from peck_hf.data.profiles import as_record
from peck_hf.data.pronouns import FIRST, Voice
from peck_hf.data.replies import record_choices
from peck_hf.data.voice import each_in_first_person, expansions_in_first_person, in_first_person, voice_of
from peck_hf.models.profile import as_profile

SEEDED = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("You are a knight. People fear you.", "I am a knight. People fear me."),
        ("You're a cook. When you were young, you lost your hat.", "I am a cook. When I was young, I lost my hat."),
        ('You say "I told you so" a lot.', 'I say "I told you so" a lot.'),
        ("Mara is a nurse. She doesn't ski and rarely drinks.", "I am a nurse. I don't ski and rarely drink."),
        ("She loves cats and dogs. Her job makes her happy.", "I love cats and dogs. My job makes me happy."),
        ("Tom plays chess and watches birds. The house is his.", "I play chess and watch birds. The house is mine."),
        (
            "Ana Voss, a surgeon, keeps bees. Ana's brother is Tom Voss.",
            "I am a surgeon and keep bees. My brother is Tom Voss.",
        ),
        ("Rose is a witch. Her sister flies. She is in Rome.", "I am a witch. My sister flies. She is in Rome."),
        ("Alex is a student. They love their bike.", "I am a student. I love my bike."),
        ("Sam has two dogs. They are loud.", "I have two dogs. They are loud."),
        ("He is a farmer. Music helps him relax.", "I am a farmer. Music helps me relax."),
        (
            "Lena sings. Brave, loyal. Loves tea. Her name is Lena.",
            "I sing. I am brave, loyal. I love tea. My name is Lena.",
        ),
        ("You are my coach. You push me.", "I am your coach. I push you."),
        ("You are Ava, a clerk. Ava is polite.", "I am Ava, a clerk. I am polite."),
        ("He's never left the town. He fought in World War I.", "I have never left the town. I fought in World War I."),
        (
            "He cooks. His pupil is called Tim. He is ten. Bram feeds him.",
            "I cook. My pupil is called Tim. He is ten. Bram feeds me.",
        ),
        ("A retired teacher who loves jazz.", "I am a retired teacher who loves jazz."),
        ("A mother who bakes for her twins.", "I am a mother who bakes for my twins."),
        ("She is shy, but her cat, Mo, greets her every day.", "I am shy, but my cat, Mo, greets me every day."),
        ("He visits his aunts and plants new trees.", "I visit my aunts and plant new trees."),
        ("Ember is a ghost. They haunt a mill.", "I am a ghost. I haunt a mill."),
        ("**Mara**\xa0is\xa0a <b>nurse</b>. She&nbsp;skis.", "I am a nurse. I ski."),
    ],
)
def test_prose_is_retold_in_the_first_person(written, said):
    assert " ".join(in_first_person(as_profile(written))) == said


@pytest.mark.parametrize(
    "text",
    [
        "He is five. He loves cars. I have a son.",
        "Pizza is the best food.",
        "i love you",
        "Coffee addict. Taylor Swift is the best.",
        "I travel. You should see Rome. You would love it.",
    ],
)
def test_what_is_not_about_somebody_else_stays_as_it_is(text):
    assert voice_of(as_profile(text)) == FIRST
    assert in_first_person(as_profile(text)) == as_profile(text)


def test_a_list_of_personas_is_retold_unless_it_is_mostly_in_the_first_person():
    assert each_in_first_person(["Mara skis.", "You swim.", "I run."]) == ["I ski.", "I swim.", "I run."]
    assert each_in_first_person(["I have a son.", "He is five."]) == ["I have a son.", "He is five."]


CLAUSES = st.builds(
    "I {}{} {}".format,
    st.sampled_from(["", "never ", "often "]),
    st.sampled_from(["love", "carry", "watch", "have", "fix", "need", "lost", "can find", "do not want"]),
    st.sampled_from(["my dog", "a red car", "my old books", "tea", "time for myself", "my sister's piano"]),
)


@SEEDED
@given(
    st.lists(st.builds("{}.".format, CLAUSES) | st.builds("{} because {}.".format, CLAUSES, CLAUSES), max_size=3),
    st.sampled_from([Voice("you"), Voice("he"), Voice("she", "Mara"), Voice("he", "Tom Voss"), Voice("they")]),
)
def test_a_profile_survives_a_journey_into_another_voice(sentences, voice):
    profile = ["I am proud of my work.", *sentences]
    assert in_first_person([in_voice(sentence, voice) for sentence in profile]) == profile


WORDS = "she He her his you You're Mara Mara's they is and , . : ' \" loves dogs A who not always 24 \u2019 ( - I"


@SEEDED
@given(st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join), min_size=1, max_size=3))
def test_any_words_give_a_valid_sentence_for_each(sentences):
    profile = [each for each in sentences if any(map(str.isalpha, each))] or ["Mara"]
    assert len(as_profile(in_first_person(profile))) == len(profile)


def test_expansions_return_to_the_first_person_by_their_profiles_voice():
    expansion = {"text": "Jack wants to walk his dog.", "anchor": "He flies."}
    [found] = expansions_in_first_person([expansion], ["Jack is a pilot.", "He flies."])
    assert found == {"text": "I want to walk my dog.", "anchor": "I fly."}


def test_another_language_is_refused_but_not_notes():
    with pytest.raises(peck_hf.InputError, match="English"):
        as_record("Je suis infirmi\u00e8re. J'aime les chiens.")
    assert as_record("Nurse, coffee addict")["persona"]


def test_expansions_come_back_in_the_users_person():
    first, third = peck_hf.expand([["I hate dogs."], ["Mara hates dogs."]], per_relation=1)
    assert third["persona"] == ["Mara hates dogs."]
    assert {each["anchor"] for each in third["expansions"] + third["rejected"]} == {"Mara hates dogs."}
    assert [each["score"] for each in third["expansions"]] == [each["score"] for each in first["expansions"]]
    assert [each["text"].split()[:2] for each in third["expansions"]] == [
        ["Mara", verb] for verb in ("wants", "needs", "is", "feels")
    ]


def test_a_conflict_is_found_across_name_and_pronoun_and_named_as_written():
    profile = ["Mara has no pets.", "She walks her dog every day."]
    assert [[each["first"], each["second"]] for each in peck_hf.check(profile)["conflicts"]] == [profile]
    for statement in ("I have a dog.", "You have a dog."):
        assert peck_hf.check(["You have no pets."], statement)["conflicts"][0]["second"] == statement


def test_links_are_those_of_the_first_person_and_named_as_written():
    personas = ["Mara is a nurse.", "She has two dogs."]
    found, plain = (peck_hf.link("i have two dogs", each)["links"] for each in (personas, in_first_person(personas)))
    assert found[0] == plain[0] | {"persona": personas[1]}
    record = {"persona": ["You are tall."], "dialogue": ["hi", "i have two dogs"]}
    assert [each["persona"] for each in peck_hf.augment(record, personas)["linked"]] == personas[1:]


def test_a_ranker_reads_a_system_prompt_in_the_first_person():
    prompt = {"role": "system", "content": "You are a knight. You must be brief."}
    record = {"messages": [prompt, {"role": "user", "content": "hi"}], "candidates": ["hello"]}
    assert record_choices(record)[0].persona == ["I am a knight."]
