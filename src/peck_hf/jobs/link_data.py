"""Build the Persona-Link data set from dialogues."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..cards import write_card
from ..data.attributes import Commonsense, with_attributes
from ..data.link_builder import FEATURES, LinkBuilder
from ..data.matching import Corpus, Match, Matching, Retriever
from ..data.parquet import write_parquet
from ..data.verdicts import stored_entailments
from ..models.errors import InputError
from ..models.judge import Judge
from ..staging import staged_folder


def build_links(
    corpus: Corpus,
    output: str | Path,
    verifier: Judge,
    retriever: Retriever,
    matching: Matching,
    commonsense: Commonsense | None,
    configs: Sequence[str] = tuple(FEATURES),
    limit: int | None = None,
    cache: str | Path | None = None,
) -> dict[str, Any]:
    """Write the data set to `output`, for `load_dataset(output, config)`, and return its statistics.

    Args:
        commonsense: Writes the attributes. Only the config of that name needs it.
        limit: How many utterances to match, as a fixed random sample. A larger one holds a smaller one.
        cache: Where the verifier's answers are kept. By default, `peck` in the Hugging Face cache.
    """
    with staged_folder(output, "link data set") as folder:
        utterances = list(corpus.utterances)[:limit]
        pairs = matching.pairs(corpus, utterances, retriever)
        entailments = stored_entailments(verifier, cache)
        if not (links := matching.links(corpus, pairs, entailments)):
            raise InputError(f"none of the {len(utterances)} utterances entails a persona, so there is no data set")
        counts = Counter(link.persona for link in links)
        rows = {
            "seed": [link._asdict() for link in links],
            "commonsense": _expanded(links, commonsense) if commonsense else [],
            "pkb": [{"persona": persona, "links": counts[persona]} for persona in corpus.pkb],
        }
        entries = [write_parquet(LinkBuilder(name, own), folder) for name, own in rows.items() if name in configs]
        statistics = {
            "dialogues_of_other_splits": corpus.left_out,
            "utterances": len(corpus.utterances),
            "utterances_matched": len(utterances),
            "utterances_linked": len({link.utterance for link in links}),
            "personas": len(corpus.pkb),
            "personas_linked": len(counts),
            "nli_calls": len(pairs),
            "links": len(links),
            "links_in_dialogue": sum(link.in_dialogue for link in links),
        }
        (folder / "statistics.json").write_text(json.dumps(statistics, indent=2))
        settings = {"verifier": verifier.name, "weights": entailments.fingerprint, **vars(matching)}
        write_card("links", folder, configs=entries, statistics=statistics, settings=settings)
    return statistics


def _expanded(links: list[Match], commonsense: Commonsense) -> list[dict[str, Any]]:
    sentences = [sentence for link in links for sentence in (link.utterance, link.persona)]
    attributes = dict(zip(sentences, commonsense(sentences), strict=True))
    return [
        {
            **link._asdict(),
            "utterance_attributes": attributes[link.utterance],
            "persona_attributes": attributes[link.persona],
            "expanded_utterance": with_attributes(link.utterance, attributes[link.utterance]),
            "expanded_persona": with_attributes(link.persona, attributes[link.persona]),
            "comet": commonsense.name,
        }
        for link in links
    ]
