"""What a bare yes or no says about its speaker. The judge reads statements, and would let it pass."""

import re

_QUESTION = re.compile(
    r"(?:^|[.!?,;]\s*)(?:(?:and|but|so) )?(do|did|are|were|have|can|could|will|would) you ([^.!?,;]+)[?\s]*$"
)
_YES = re.compile(r"\W*(?:yes|yeah|yep|yup|sure|of course)\b", re.IGNORECASE)
_NO = re.compile(r"\W*(?:no|nope|nah|of course not)\b", re.IGNORECASE)
_TURNED = {"are": "am", "were": "was", "your": "my", "yourself": "myself", "my": "your", "me": "you", "you": "I"}
_LONGEST_QUESTION = 300


def claims(question: str, reply: str) -> list[str]:
    """Return the statement that a reply makes by answering the question that ends a turn, if it does.

    >>> claims("Hi! Are you close to your family?", "No, sadly."), claims("How are you doing?", "Yes, fine.")
    (['I am not close to my family.'], [])
    >>> claims("Do you like where you live?", "Of course not!")
    ['I do not like where I live.']
    """
    asked = _QUESTION.search(question[-_LONGEST_QUESTION:].strip().lower())
    if not asked or not (_YES.match(reply) or _NO.match(reply)):
        return []
    verb, rest = (" ".join(_TURNED.get(word, word) for word in part.split()) for part in asked.groups())
    return [f"I {verb} {'not ' * bool(_NO.match(reply))}{rest}."]
