"""What expansion and the judge change in a chat's replies."""

from collections.abc import Sequence
from typing import Any

from tqdm.auto import tqdm

from ..data.dialogues import Dialogue
from ..data.expansions import profile_key
from ..jobs.chat import chat_records
from ..jobs.chatter import Chatter
from ..metrics.base import contradicts
from ..models.embedder import Embedder
from ..models.judge import Judge
from ..models.reply_guard import nearest
from ..models.reply_prompts import REPLY_TOKENS
from ..models.sentences import normalize
from .intervals import by_profile, ratio_with_interval, relative_with_interval
from .reply_quality import first_samples, sample_quality
from .tables import markdown, with_interval

CHAT, PLAIN_CHAT, GENERATOR = "chat", "chat, no expansion or judge", "the generator's first sample"

_USE_COSINE = 0.5


def chat_quality(chatter: Chatter, dialogues: Sequence[Dialogue], scorer: Judge, encoder: Embedder) -> dict[str, Any]:
    """Return each way's measures and replies.

    In all rows, a reply uses the persona if it is near one of its sentences or of their expansions. Neither `scorer`
    nor `encoder` may be one that the chat chooses with.
    """
    plain, profiles = chatter.with_options(None, expand=False, guard=False), [each.persona for each in dialogues]
    replies = {
        name: [record["reply"] for record in tqdm(chat_records(dialogues, own, 0), name, len(dialogues))]
        for name, own in ((CHAT, chatter), (PLAIN_CHAT, plain))
    }
    replies[GENERATOR] = first_samples(chatter.responder, plain.situations(dialogues), REPLY_TOKENS)
    known = [situation.sentences for situation in chatter.situations(dialogues)]
    flags = {
        name: by_profile([(flag, 1) for flag in contradicts(scorer, own, profiles)], profiles)
        for name, own in replies.items()
    }
    rows = {}
    for name, own in replies.items():
        cosines = [nearest(reply, sentences, encoder, 1)[0][1] for reply, sentences in zip(own, known, strict=True)]
        rows[name] = sample_quality(own, profiles, scorer) | {
            "chat_over_this": relative_with_interval(flags[CHAT], flags[name]),
            "uses_persona": ratio_with_interval(by_profile([(each >= _USE_COSINE, 1) for each in cosines], profiles)),
            "recited": sum(normalize(one) in profile_key(its) for one, its in zip(own, profiles, strict=True))
            / len(own),
            "replies": own,
        }
    return {"scorer": scorer.name, "encoder": str(encoder.model.name_or_path), "rows": rows}


def as_markdown(report: dict[str, Any]) -> str:
    """Return the measures as a table."""
    lines = [["", "replies", "contradicting", "the chat's rate over it", "uses the persona", "recites it", "Dist-2"]]
    for name, row in report["rows"].items():
        cells = [with_interval(row[measure]) for measure in ("contradicting", "chat_over_this", "uses_persona")]
        lines.append([name, str(row["turns"]), *cells, f"{row['recited']:.3f}", f"{row['dist_2']:.3f}"])
    return f"{markdown(lines)}\n\nThe judge is {report['scorer']}, and the encoder {report['encoder']}."
