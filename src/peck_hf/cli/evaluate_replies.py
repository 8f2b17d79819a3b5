"""The measures of `peck evaluate` that concern generated replies."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from . import common, table_options


def add_parsers(add: Callable[..., argparse.ArgumentParser]) -> None:
    """Add each measure through `add`, which gives it the usual options."""
    about = "each generator with no expansion, COMET's and PECK's"
    table = add("responders", about, _table, "PECK", "dialogues to score --limit turns of", 500)
    table_options.add_training_options(table, "generator", dialogues=300)
    table.add_argument("--comet", metavar="FOLDER_OR_HUB_ID", help="a COMET of ours (default: the bundled one)")
    for name, default, about in (
        ("per-relation", 5, "expansions for each sentence and relation"),
        ("terms", 16, "how many sentences COMPAC's perplexity sums over"),
    ):
        table.add_argument(f"--{name}", type=common.positive, default=default, help=f"{about} (default: %(default)s)")
    table.set_defaults(for_people=_table_as_markdown)

    about = "what expansion and the judge change in a chat"
    chat = add("chat", about, _chat, "a generator", "Dialogue NLI's ranking cases, or records for `peck chat`")
    common.add_judge_option(chat)
    common.add_exact_option(chat)
    chat.set_defaults(for_people=_chat_as_markdown)
    for parser in (table, chat):
        table_options.add_scorer_option(parser)


def _table(args: argparse.Namespace) -> dict[str, Any]:
    from ..data.dialogues import read_dialogues
    from ..experiments.reply_comparison import ReplyComparison, ReplySettings

    given = vars(args) | {"training": args.settings}
    settings = ReplySettings(**{each.name: given[each.name] for each in fields(ReplySettings)})
    train, test = table_options.training_dialogues(args), read_dialogues(args.input)
    return ReplyComparison(train, test, settings, table_options.scorer(args), Path(args.runs), args.device).run()


def _chat(args: argparse.Namespace) -> dict[str, Any]:
    from ..data.chats import read_chats
    from ..experiments.chat_quality import chat_quality
    from ..experiments.expansion_quality import RELEVANCE_ENCODER
    from ..experiments.intervals import evenly_spaced
    from ..jobs.chatter import load_chatter
    from ..models.embedder import RememberingEmbedder

    dialogues, scorer = evenly_spaced(read_chats(args.input), args.limit), table_options.scorer(args)
    encoder = RememberingEmbedder.from_pretrained(RELEVANCE_ENCODER)
    encoder.model.to(scorer.model.device)
    chatter = load_chatter(args.model, args.judge, *common.runtime(args))
    return chat_quality(chatter, dialogues, scorer, encoder)


def _table_as_markdown(report: dict[str, Any]) -> str:
    from ..experiments.reply_comparison import as_markdown

    return as_markdown(report)


def _chat_as_markdown(report: dict[str, Any]) -> str:
    from ..experiments.chat_quality import as_markdown

    return as_markdown(report)
