"""The measures of `peck evaluate` that concern linking."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..data.utterances import read_utterances
from . import common, matching

_HELPERS = {
    "small": "the small untrained encoder, whose word vectors start the kernel rankers",
    "large": "the large untrained encoder",
    "cross_encoder": "what the cross-encoder starts from",
    "paraphraser": "an instruction-tuned sequence-to-sequence model",
    "paraphrase_encoder": "what tells paraphrases from other pairs",
}


def add_parsers(add: Callable[..., argparse.ArgumentParser]) -> None:
    """Add each measure through `add`, which gives it the usual options."""
    data = "utterances with their 'personas', and perhaps 'revised'"
    one = add("links", "recall of a linker, and its matches for small talk", _links, "a linker", data)
    common.add_exact_option(one)
    common.add_plot_option(one, "a map of the embeddings")
    one.add_argument("--small-talk", metavar="FILE", help="utterances that reveal no persona")
    one.add_argument("--denials", metavar="FILE", help="records with 'persona', 'utterance' and 'denial'")
    table = add("linkers", "Persona-Link beside other linkers", _linkers, "the last row's linker", data, 1000)
    table.add_argument("--dataset", required=True, metavar="FOLDER", help="from `peck data link`")
    table.add_argument("--runs", required=True, metavar="FOLDER", help="where the models, scores and table go")
    table.add_argument("--wordnet", default="/usr/share/wordnet", metavar="FOLDER", help="(default: %(default)s)")
    for name, summary in _HELPERS.items():
        table.add_argument(f"--{name.replace('_', '-')}", metavar="FOLDER_OR_HUB_ID", help=summary)
    table.epilog = "Other options, such as --config paper, go to each linker's trainer."
    table.set_defaults(settings=[], for_people=_as_markdown)
    for parser in (one, table):
        parser.add_argument("--personas", required=True, metavar="FILE", help="the personas to rank")
        parser.add_argument("--revised", metavar="FILE", help="the revised personas to rank")
        parser.add_argument("--part", metavar="NAME", help="use only the rows with this 'part'")
    recall = add("matching", "how many entailments `peck data link` finds", _matching, limit=20)
    matching.add_options(recall)
    recall.add_argument("--sampled", type=common.positive, metavar="N", help="judge the rest with a chance of N / rank")


def _tests(args: argparse.Namespace) -> Any:
    from ..experiments.link_quality import read_tests

    return read_tests(args.input, args.personas, args.revised, args.part, args.limit)


def _links(args: argparse.Namespace) -> dict[str, Any]:
    from ..experiments.link_quality import denial_quality, link_quality, read_denials
    from ..jobs.loading import load_linker

    small_talk = [record["utterance"] for record in read_utterances(args.small_talk)] if args.small_talk else []
    tests, denials = _tests(args), read_denials(args.denials, args.part) if args.denials else []
    plots, linker = common.plots(args), load_linker(args.model, args.device, exact=args.exact)
    if plots:
        plots.plot_links(linker, tests["original"], args.plot)
    return link_quality(linker, tests, small_talk) | (denial_quality(linker, denials) if denials else {})


def _linkers(args: argparse.Namespace) -> dict[str, Any]:
    with common.needing_extra("baselines"):
        from ..experiments.link_comparison import Helpers, LinkComparison

    helpers = Helpers(**{name: getattr(args, name) for name in _HELPERS if getattr(args, name)})
    shared = args.dataset, args.wordnet, Path(args.runs), args.model, args.settings, args.device
    return LinkComparison(_tests(args), *shared, helpers).run()


def _as_markdown(report: dict[str, Any]) -> str:
    from ..experiments.link_comparison import as_markdown

    return as_markdown(report)


def _matching(args: argparse.Namespace) -> dict[str, Any]:
    from ..data.verdicts import stored_entailments
    from ..experiments.match_recall import match_recall

    corpus, settings, retriever, verifier = matching.from_options(args)
    entailments = stored_entailments(verifier, args.cache)
    report = match_recall(corpus, settings, retriever, entailments, args.limit, args.sampled)
    return {"judge": verifier.name, **report}
