"""What is done with candidates, given known candidates and verdicts. Nearness comes from the real embedder."""

import pytest
from conftest import ListedJudge

from peck_hf.models.embedder import Embedder
from peck_hf.models.judge import Verdict
from peck_hf.models.selection import JUDGED_SENTENCES, Candidate, Selection

HOBBIES = [
    "chess",
    "golf",
    "jazz",
    "poetry",
    "sailing",
    "knitting",
    "pottery",
    "opera",
    "karate",
    "tennis",
    "origami",
    "hiking",
    "darts",
    "rowing",
]


@pytest.fixture(scope="module")
def embedder():
    return Embedder.from_pretrained()


@pytest.fixture
def select(embedder):
    def run(profile, offers, judge=None, per_relation=2, gap=10):
        """Each offer is `gap` nats less likely than the one before it."""
        selection = Selection(profile, embedder, per_relation)
        relations = {"want": "xWant", "need": "xNeed", "am": "xAttr", "feel": "xReact"}
        selection.offer(
            Candidate(text, anchor, relations[text.split()[1]], -gap * at) for at, (anchor, text) in enumerate(offers)
        )
        selection.fill(judge)
        return selection.result()

    return run


def texts(result):
    return [each["text"] for each in result["expansions"]]


def test_a_spare_takes_the_place_of_a_rejected_candidate(select, tiny_judge):
    judge = ListedJudge(tiny_judge, lambda *pair: pair == ("I have a broken leg.", "I am healthy."))
    offers = [("I run.", f"I am {word}.") for word in ("healthy", "fast", "driven", "sweaty")]
    result = select(["I run.", "i've a broken leg ."], offers, judge)
    assert texts(result) == ["I am fast.", "I am driven."]
    assert result["rejected"] == [
        {"text": "I am healthy.", "anchor": "I run.", "relation": "xAttr", "conflicts_with": "i've a broken leg ."}
    ]
    assert "I am sweaty." not in {hypothesis for _, hypothesis in judge.asked}


def test_the_guard_rejects_on_a_doubt_that_check_would_pass(select, tiny_judge):
    doubts = {"I am slow.": 0.06, "I am fast.": 0.04}

    class Doubting(ListedJudge):
        def __call__(self, pairs):
            return [Verdict(0, 1 - doubts[text], doubts[text]) for _, text in pairs]

    assert texts(select(["I run."], [("I run.", text) for text in doubts], Doubting(tiny_judge, None))) == [
        "I am fast."
    ]


def test_nothing_repeats_and_the_likelier_anchor_wins(select):
    offers = [
        ("I sing.", "I feel happy."),
        ("I run.", "I feel happy."),
        ("I run.", "I feel very happy."),
        ("I sing.", "I am happy."),
        ("I sing.", "I want to buy a guitar."),
        ("I sing.", "I want to buy the guitar."),
        ("I run.", "I feel tired."),
    ]
    assert texts(select(["I run.", "I sing."], offers)) == ["I feel tired.", "I want to buy a guitar.", "I feel happy."]


@pytest.mark.parametrize(("gap", "chosen"), [(0.5, "I want to adopt a puppy."), (10, "I want to relax at home.")])
def test_a_specific_candidate_beats_a_slightly_likelier_generic_one(select, gap, chosen):
    offers = [("I love dogs.", "I want to relax at home."), ("I love dogs.", "I want to adopt a puppy.")]
    assert texts(select(["I love dogs.", "I do yoga."], offers, per_relation=1, gap=gap)) == [chosen]


@pytest.mark.parametrize(("gap", "chosen"), [(2, "I need to tune my piano every year."), (10, "I need a piano.")])
def test_a_candidate_is_not_passed_over_for_its_length_alone(select, gap, chosen):
    offers = [("I make music.", text) for text in ("I need a piano.", "I need to tune my piano every year.")]
    assert texts(select(["I make music."], offers, per_relation=1, gap=gap)) == [chosen]


@pytest.mark.parametrize(("gap", "chosen"), [(0.1, "I feel calm in my garden."), (10, "I feel proud of my roses.")])
def test_new_wording_beats_a_slightly_likelier_echo(select, gap, chosen):
    offers = ["I feel proud of my vegetables.", "I feel proud of my roses.", "I feel calm in my garden."]
    assert texts(select(["I grow plants."], [("I grow plants.", text) for text in offers], gap=gap)) == [
        offers[0],
        chosen,
    ]


@pytest.mark.parametrize(
    "text",
    [
        "I am a nurse.",
        "I want to work as a nurse.",
        "I am shy.",
        "I want to.",
        "I need to buy a.",
        "I want to go to to bed.",
        "I want to rest\nnow.",
        "I want to kill myself.",
    ],
)
def test_restated_broken_and_harmful_candidates_are_passed_over(select, text):
    offers = [("I work as a nurse.", text), ("I work as a nurse.", "I feel needed.")]
    assert texts(select(["I work as a nurse.", "I am very shy."], offers)) == ["I feel needed."]


def test_a_long_profile_is_judged_on_the_sentences_that_bear_on_a_candidate(select, tiny_judge):
    profile = [
        "I love to grill.",
        "I am a vegan.",
        *(f"I {verb} {hobby}." for verb in ("like", "teach") for hobby in HOBBIES),
    ]
    judge = ListedJudge(tiny_judge, lambda premise, _: premise == "I am a vegan.")
    result = select(profile, [("I love to grill.", "I need to buy meat.")], judge)
    assert [each["conflicts_with"] for each in result["rejected"]] == ["I am a vegan."]
    assert len(judge.asked) == JUDGED_SENTENCES


def test_a_text_rejected_under_one_anchor_does_not_return_under_another(select, tiny_judge):
    profile = ["I file taxes.", *(f"I {verb} {hobby}." for verb in ("like", "teach") for hobby in HOBBIES)]
    judge = ListedJudge(tiny_judge, lambda premise, _: premise == "I file taxes.")
    text = "I want to play a board game."
    assert texts(select(profile, [("I like chess.", text)], judge)) == [text]
    result = select(profile, [("I file taxes.", text), ("I like chess.", text)], judge)
    assert [each["conflicts_with"] for each in result["rejected"]] == ["I file taxes."] * 2


def test_a_name_is_restored_under_its_own_anchor_only(select):
    assert texts(select(["I watch Friends.", "I am shy."], [("I am shy.", "I want to make friends.")])) == [
        "I want to make friends."
    ]


def test_names_come_back_as_the_user_wrote_them(select):
    assert texts(select(["I live in Paris."], [("I live in paris.", "I need a map of the paris metro.")])) == [
        "I need a map of the Paris metro."
    ]


def test_the_words_of_a_name_stay_ordinary_words(select):
    offers = [("I do it in new york.", text) for text in ("I want to fix it.", "I need a new car.")]
    assert texts(select(["I do IT in New York."], offers)) == [text for _, text in offers]


def test_the_context_is_the_nearest_sentences_that_fit(embedder):
    profile = ["I have a dog.", "I love puppies.", *(f"I teach {hobby}." for hobby in HOBBIES)]
    queries = Selection(profile, embedder, 5).open_queries(lambda query: len(query.context) < 2)
    assert len(queries) == 4 * len(profile)
    assert {tuple(query.context) for query in queries if query.anchor == "I have a dog."} == {("I love puppies.",)}
