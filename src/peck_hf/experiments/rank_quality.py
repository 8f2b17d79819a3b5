"""How well a ranker finds the true reply, and how often its first choice contradicts the persona."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..data.dialogues import Dialogue
from ..data.records import convert_each, parse_json_records
from ..data.replies import Protocol, Reply, offered_replies, record_choices
from ..data.tables import read_text
from ..metrics.base import contradicts
from ..models.choices import Scores, ranking
from ..models.errors import InputError, located
from ..models.judge import Judge
from ..models.pipeline_rank import ReplyRankingPipeline
from .intervals import evenly_spaced, ratio_with_interval


class RankTest(NamedTuple):
    """Turns to rank, and the profiles that their replies must not contradict, be they shown or not."""

    replies: list[Reply]
    profiles: list[Sequence[str]]


class Case(NamedTuple):
    """One of Dialogue NLI's ranking cases, with the candidates that are known to contradict its persona."""

    reply: Reply
    contradicting: set[str]


def rank_test(
    shown: Sequence[Dialogue], true: Sequence[Dialogue], protocol: Protocol = "history", limit: int | None = None
) -> RankTest:
    """Return the turns with candidates, or `limit` of them, as `shown` gives them, with the profiles of `true`."""
    replies = offered_replies(shown, protocol)
    if wrong := next((reply for reply in replies if reply.text not in reply.choice.candidates), None):
        raise InputError(f"the reply {wrong.text!r} is not among its candidates")
    profiles: list[Sequence[str]] = [
        dialogue.profile(turn.speaker) for dialogue in true for turn in dialogue.turns if turn.candidates
    ]
    return RankTest(evenly_spaced(replies, limit), evenly_spaced(profiles, limit))


def place(scores: Scores, true: str) -> int:
    """Return the true reply's place, from 1. A tie counts against it."""
    return sum(not score < scores[true] for score in scores.values())


def reply_quality(test: RankTest, scores: Sequence[Scores], scorer: Judge, judged: int) -> dict[str, Any]:
    """Return R@1, R@5, MRR and, on `judged` turns, the share of first choices that the scoring judge flags."""
    places = [place(own, reply.text) for own, reply in zip(scores, test.replies, strict=True)]
    return {
        "turns": len(places),
        "r_at_1": ratio_with_interval([(each == 1, 1) for each in places]),
        "r_at_5": sum(each <= 5 for each in places) / len(places),
        "mrr": sum(1 / each for each in places) / len(places),
        "contradict_at_1": _flagged([_first(own) for own in scores], test, scorer, judged),
    }


def _flagged(replies: Sequence[str], test: RankTest, scorer: Judge, judged: int) -> dict[str, float] | None:
    """Return the share that contradict their profile, of `judged` of these replies to the test's turns."""
    verdicts = contradicts(scorer, evenly_spaced(replies, judged), evenly_spaced(test.profiles, judged))
    return ratio_with_interval([(flag, 1) for flag in verdicts])


def read_cases(path: str | Path) -> list[Case]:
    """Read a file of Dialogue NLI's ranking cases."""
    text = read_text(path)
    with located(str(path)):
        values = parse_json_records(text, ["prefix"])
    return convert_each(values, str(path), "case", _case)


def case_quality(cases: Sequence[Case], scores: Sequence[Scores]) -> dict[str, Any]:
    """Return R@1 and Contradict@1 by the cases' own labels."""
    rows = list(zip(cases, scores, strict=True))
    return {
        "cases": len(rows),
        "cases_r_at_1": ratio_with_interval([(place(own, case.reply.text) == 1, 1) for case, own in rows]),
        "cases_contradict_at_1": ratio_with_interval([(_first(own) in case.contradicting, 1) for case, own in rows]),
    }


def rank_quality(
    ranker: ReplyRankingPipeline, test: RankTest, cases: Sequence[Case], scorer: Judge, judged: int, guard: bool
) -> dict[str, Any]:
    """Return the measures of the model alone and, with `guard`, those with the judge too."""
    # The Contradict@1 of a perfect ranker, which is mostly the judge's false alarms.
    true_replies = [reply.text for reply in test.replies]
    report: dict[str, Any] = {"true_replies_flagged": _flagged(true_replies, test, scorer, judged)}
    for replies, measure in (
        (test.replies, lambda scores: reply_quality(test, scores, scorer, judged)),
        ([case.reply for case in cases], lambda scores: case_quality(cases, scores) if cases else {}),
    ):
        choices = [reply.choice for reply in replies]
        report |= measure(scores := ranker.scores(choices))
        if guard:
            guarded = measure(ranker.guarded(choices, scores))
            report |= {f"guarded_{name}": value for name, value in guarded.items() if not isinstance(value, int)}
    return report


def _first(scores: Scores) -> str:
    replies = list(scores)
    return replies[ranking(replies, scores)[0]]


def _case(value: Any) -> Case:
    match value:
        case {"persona": persona, "prefix": history, "candidates": {"label": [true], "neg": list(wrong)} as groups}:
            candidates = [reply for group in groups.values() for reply in group]
            [choice] = record_choices({"persona": persona, "history": history, "candidates": candidates})
            return Case(Reply(choice, true), set(wrong) - {true})
    raise InputError("a ranking case has 'persona', 'prefix', and 'candidates' with a 'label' and 'neg'")
