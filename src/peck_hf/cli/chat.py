"""`peck chat`."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..jobs.calls import each_numbered
from ..models.errors import InputError
from ..processes import process_count
from . import common
from .bulk import Bulk, Loaded


def add_parser(commands: Any) -> None:
    """Add the command."""
    summary = "talk with a persona, or say the next line of recorded conversations"
    parser = commands.add_parser("chat", help=summary, description=summary)
    parser.add_argument("sentences", nargs="*", metavar="SENTENCE", help="the persona to talk with")
    parser.add_argument("--profile", metavar="FILE", help="that persona, in a file")
    parser.add_argument("--input", metavar="FILE", help="records with 'persona' and 'history'; - is standard input")
    common.add_column_options(parser, "--profile or --input")
    common.add_personas_option(parser, required=False)
    parser.add_argument("--seed", type=int, help="repeat a run")
    parser.add_argument("--explain", action="store_true", help="show the sentence behind each reply, and new facts")
    parser.add_argument("--no-expand", action="store_true", help="use the persona's own sentences alone")
    parser.add_argument("--no-guard", action="store_true", help="let a reply contradict the persona")
    common.add_output_option(parser)
    common.add_model_option(parser, "a responder, or any instruction-tuned model")
    common.add_judge_option(parser)
    common.add_runtime_options(parser)
    common.add_exact_option(parser)
    parser.set_defaults(run=_run, is_shared=True)


def _run(args: argparse.Namespace) -> None:
    from ..data.chats import read_chats

    if sum(map(bool, (args.sentences, args.profile, args.input))) != 1:
        raise InputError('give a persona, such as "I love hiking.", or --profile FILE, or --input FILE')
    if process_count() > 1 and not args.input:
        raise InputError("a talk is with one process: start it without `accelerate launch`")
    if args.personas:
        common.check_personas_option(args)

    def for_people(record: dict[str, Any]) -> str:
        notes = [f"(from: {record['grounding'].strip()})"] if record["grounding"] else []
        notes += [] if args.input else [f"(new fact: {fact.strip()})" for fact in record["new_facts"]]
        return "\n  ".join([record["reply"], *notes * args.explain])

    if args.input:
        dialogues = read_chats(common.with_column(args.input, args))
        bulk = Bulk(
            args, [each.records[0] for each in dialogues], partial(_load, dialogues, args), "Replying", "record"
        )
        bulk.run(for_people, spaced=False)
    else:
        records = _talk(_persona(args), args)
        shown = _printed(records, for_people) if args.output else records
        common.emit(shown, args.output, args.json, for_people, spaced=False)


def _persona(args: argparse.Namespace) -> dict[str, Any]:
    if "-" in (args.profile, args.personas):
        raise InputError("standard input is for your side of the talk: name a file")
    if args.profile and args.output and Path(args.output).resolve() == Path(args.profile).resolve():
        raise InputError(f"the output would replace the persona in {args.profile}: name another file")
    records = common.profiles(argparse.Namespace(**vars(args) | {"input": args.profile}), "--profile")
    if len(records) > 1:
        raise InputError(f"{args.profile} holds {len(records)} profiles, and a talk is with one")
    return records[0]


def _options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("model", "judge", "device", "trust_remote_code", "exact")}


def _load(dialogues: list[Any], args: argparse.Namespace) -> Loaded:
    from ..jobs.chat import RECORDS_PER_CALL, chat_records
    from ..jobs.chatter import load_chatter

    chatter = load_chatter(**_options(args)).with_options(args.personas, not args.no_expand, not args.no_guard)
    each_numbered(dialogues, chatter.check, "record")
    return RECORDS_PER_CALL, lambda part: chat_records(dialogues[part], chatter, args.seed, part.start)


def _talk(persona: dict[str, Any], args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """Yield a record for each line that the user types, until the input ends or they press Ctrl-C."""
    print("Getting into character...", file=sys.stderr)
    from ..jobs.chat import Conversation

    common.hide_loading_bars()
    switches = {"seed": args.seed, "expand": not args.no_expand, "guard": not args.no_guard}
    conversation = Conversation(persona, args.personas, **switches, **_options(args))
    with suppress(KeyboardInterrupt):
        for text in filter(str.strip, _typed_lines()):
            known = len(conversation.facts)
            try:
                reply = conversation.say(text)
            except InputError as error:
                if not sys.stdin.isatty():
                    raise
                print(f"peck: {error}", file=sys.stderr)
                continue
            yield {
                "message": text,
                "reply": reply,
                "grounding": conversation.grounding,
                "new_facts": conversation.facts[known:],
            }


def _typed_lines() -> Iterator[str]:
    is_typed = sys.stdin.isatty()
    if is_typed:
        print("Say something. Ctrl-D or Ctrl-C ends the talk.", file=sys.stderr)
        with suppress(ImportError):
            import readline  # noqa: F401  # gives `input` its line editing
    with suppress(EOFError):
        while True:
            yield input("> " * (is_typed and sys.stdout.isatty())).removeprefix("\ufeff")


def _printed(records: Iterator[dict[str, Any]], for_people: Any) -> Iterator[dict[str, Any]]:
    """Show the replies of a talk that also goes to a file."""
    for record in records:
        print(for_people(record), file=sys.stderr)
        yield record
