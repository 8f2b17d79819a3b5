"""How well a judge tells contradictions, and how often it sees one in a real profile."""

from itertools import permutations
from statistics import fmean

from ..data.dnli import LabelledPair
from ..models.judge import Judge, Verdict


def on_labelled_pairs(judge: Judge, pairs: list[LabelledPair]) -> dict[str, float]:
    """Return three-way accuracy, and the share flagged at the judge's threshold among contradictions and the rest."""
    verdicts = judge([(pair.premise, pair.hypothesis) for pair in pairs])
    guesses = [Verdict._fields[verdict.index(max(verdict))] for verdict in verdicts]
    result = {
        "pairs": len(pairs),
        "accuracy": fmean(guess == pair.label for guess, pair in zip(guesses, pairs, strict=True)),
    }
    for name, is_contradiction in (("contradictions_found", True), ("false_alarms", False)):
        group = [
            one
            for one, pair in zip(verdicts, pairs, strict=True)
            if (pair.label == "contradiction") == is_contradiction
        ]
        if group:
            result[name] = fmean(verdict.contradiction >= judge.threshold for verdict in group)
    return result


def within_profiles(judge: Judge, profiles: list[list[str]]) -> dict[str, float]:
    """Return the share of ordered pairs from within a profile that is flagged: nearly all are false alarms."""
    verdicts = judge([(first, second) for profile in profiles for first, second in permutations(profile, 2)])
    flags = [verdict.contradiction >= judge.threshold for verdict in verdicts]
    return {"profile_pairs": len(flags), "profile_pairs_flagged": sum(flags) / max(len(flags), 1)}
