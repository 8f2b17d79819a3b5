"""How well a judge tells contradictions, and how often it sees one in a real profile. It flags as `peck check` does."""

from itertools import combinations
from statistics import fmean

from ..data.dnli import LabelledPair
from ..models.judge import Judge, Verdict


def on_labelled_pairs(judge: Judge, pairs: list[LabelledPair]) -> dict[str, float]:
    """Return three-way accuracy, and the share that is flagged among the contradictions and among the rest."""
    texts = [(pair.premise, pair.hypothesis) for pair in pairs]
    guesses = [Verdict._fields[verdict.index(max(verdict))] for verdict in judge(texts)]
    result = {
        "pairs": len(pairs),
        "accuracy": fmean(guess == pair.label for guess, pair in zip(guesses, pairs, strict=True)),
    }
    flags = [(pair.label, found is not None) for pair, found in zip(pairs, judge.conflicts(texts), strict=True)]
    for name, is_contradiction in (("contradictions_found", True), ("false_alarms", False)):
        if group := [flag for label, flag in flags if (label == "contradiction") == is_contradiction]:
            result[name] = fmean(group)
    return result


def within_profiles(judge: Judge, profiles: list[list[str]]) -> dict[str, float]:
    """Return the share of pairs within profiles, and of whole profiles, that is flagged: mostly false alarms."""
    flags = [[found is not None for found in judge.conflicts([*combinations(profile, 2)])] for profile in profiles]
    pairs = sum(map(len, flags))
    return {
        "profile_pairs": pairs,
        "profile_pairs_flagged": sum(map(sum, flags)) / max(pairs, 1),
        "profiles_flagged": fmean(map(any, flags)),
    }
