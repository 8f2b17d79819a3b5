"""The options of out-dialogue matching, which `peck data link` and `peck evaluate matching` share."""

import argparse
from typing import Any

from . import common


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the dialogues, the two models and the thresholds."""
    parser.add_argument("--input", required=True, nargs="+", metavar="FILE", help="training dialogues with personas")
    parser.add_argument("--judge", metavar="FOLDER_OR_HUB_ID", help="an NLI model (default: the bundled judge's base)")
    common.add_model_option(parser, "the linker that retrieves candidates")
    parser.add_argument("--candidates", type=common.positive, metavar="N", help="the most to verify for an utterance")
    parser.add_argument("--min-similarity", type=float, metavar="COSINE", help="verify no candidate below this")
    parser.add_argument("--min-entailment", type=float, metavar="P", help="the probability that makes a link")
    parser.add_argument("--in-dialogue", action="store_true", help="verify only the speaker's own personas")
    common.add_judge_cache_options(parser)
    common.add_runtime_options(parser)


def from_options(args: argparse.Namespace) -> tuple[Any, Any, Any, Any]:
    """Return the corpus, the `Matching`, the retriever and the verifier."""
    from ..data.matching import DEFAULT_VERIFIER, Matching, read_corpus
    from ..jobs.loading import load_judge, load_linker

    common.hide_loading_bars()
    corpus, linker = read_corpus(args.input), load_linker(args.model, args.device, exact=True)
    given = {name: value for name in vars(Matching()) if (value := getattr(args, name)) is not None}
    matching = Matching(**{"min_similarity": linker.model.config.match_threshold} | given)
    verifier = load_judge(args.judge or DEFAULT_VERIFIER, args.device, args.dtype, args.trust_remote_code, exact=True)
    return corpus, matching, linker.embed, verifier
