"""`peck evaluate`."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..data.profiles import read_profiles
from ..models.errors import InputError
from . import common, evaluate_links, evaluate_people, evaluate_ranks, evaluate_replies


def add_parser(commands: Any) -> None:
    """Add the command."""
    measures = commands.add_parser("evaluate", help="measure a model").add_subparsers(metavar="MEASURE", required=True)

    def add(name: str, summary: str, measure: Any, model: str = "", data: str = "", limit: int | None = None) -> Any:
        parser = measures.add_parser(name, help=summary, description=summary)
        if model:  # otherwise the measure adds its own
            parser.add_argument("--input", required=True, metavar="PATH", help=data)
            common.add_model_option(parser, model)
            common.add_runtime_options(parser)
        parser.add_argument(
            "--limit", type=common.positive, default=limit, metavar="N", help="how many of its items to use"
        )
        common.add_output_option(parser)
        parser.set_defaults(run=_run, measure=measure, name=name, for_people=_for_people)
        return parser

    judge = add("judge", "accuracy and false alarms of a judge", _judge, "an NLI model", "a Dialogue NLI file")
    common.add_exact_option(judge)
    judge.add_argument("--profiles", metavar="FILE", help="also count the pairs flagged within these profiles")
    add("conditioning", "how much an expander uses its input", _conditioning, "an expander", "ANION's folder", 500)
    add("blockers", "whether other sentences can rule a tail out", _blockers, "an expander", "a silver data set", 1000)
    scored = add(
        "expansions",
        "consistency, variety and relevance",
        _expansions,
        "the judge to score with",
        "peck expand's output",
    )
    scored.add_argument("--sample", type=common.positive, metavar="N", help="also list N random expansions, to read")
    table = add("comparison", "PECK beside COMET", _comparison, "the judge to score with", "a file of profiles", 30)
    table.add_argument("--anion", required=True, metavar="FOLDER", help="ANION, for COMET on ATOMIC")
    table.add_argument("--dataset", required=True, metavar="FOLDER", help="from `peck data silver --blockers`")
    table.add_argument("--runs", required=True, metavar="FOLDER", help="where the models, outputs and table go")
    table.add_argument("--minutes", type=float, default=10, help="training time for each row (default: 10)")
    table.add_argument("--baseline", metavar="FOLDER_OR_HUB_ID", help="a published COMET, in place of ours on ATOMIC")
    table.epilog = "Other options, such as --bf16, go to each trainer."
    table.set_defaults(settings=[], for_people=_as_markdown)
    for drawn in (scored, table):
        common.add_plot_option(drawn, "consistency against diversity")
    for timed in (
        add("speed", "time beside stock transformers", _speed, "an expander", "a file of profiles", 5),
        add("scaling", "time and yield as a profile grows", _scaling, "an expander", "a file with a long profile"),
    ):
        common.add_judge_option(timed)
        common.add_exact_option(timed)
    evaluate_links.add_parsers(add)
    evaluate_ranks.add_parsers(add)
    evaluate_replies.add_parsers(add)
    evaluate_people.add_parsers(add)


def _run(args: argparse.Namespace) -> None:
    def report() -> Iterator[dict[str, Any]]:
        common.hide_loading_bars()
        names = {name: getattr(args, name) or "bundled" for name in ("model", "judge") if hasattr(args, name)}
        yield {"measure": args.name, "data": args.input, **names, **args.measure(args)}

    common.emit(report(), args.output, args.json, args.for_people)


def _as_markdown(report: dict[str, Any]) -> str:
    from ..experiments.comparison import as_markdown

    return as_markdown(report)


def _for_people(report: dict[str, Any]) -> str:
    def show(value: Any) -> str:
        if isinstance(value, list):
            return "".join(f"\n  {item}" for item in value)
        if isinstance(value, dict):
            return "{value:.4f} ({low:.4f} to {high:.4f})".format(**value)
        return f"{value:.3f}" if isinstance(value, float) else str(value)

    return "\n".join(f"{name}: {show(value)}" for name, value in report.items())


def _judge(args: argparse.Namespace) -> dict[str, Any]:
    from ..data.dnli import read_dnli
    from ..experiments.judge_quality import on_labelled_pairs, within_profiles
    from ..jobs.loading import load_judge

    pairs = read_dnli(args.input)[: args.limit]
    profiles = [record["persona"] for record in read_profiles(args.profiles)] if args.profiles else []
    judge = load_judge(args.model, args.device, trust_remote_code=args.trust_remote_code, exact=args.exact)
    return on_labelled_pairs(judge, pairs) | (within_profiles(judge, profiles) if profiles else {})


def _conditioning(args: argparse.Namespace) -> dict[str, Any]:
    from ..data.anchors import Tally, collect_anchors
    from ..data.anion import read_anion
    from ..experiments.conditioning import conditioning
    from ..jobs.loading import load_expander

    splits = collect_anchors(read_anion(args.input), Tally())
    if "validation" not in splits:
        raise InputError(f"{args.input} has no dev files")
    return conditioning(*load_expander(args.model, args.device), splits["validation"], args.limit)


def _blockers(args: argparse.Namespace) -> dict[str, Any]:
    from ..experiments.blocking import blocking
    from ..jobs.loading import load_expander
    from ..training.expander_trainer import read_anchors

    anchors = read_anchors(args.input, "validation")
    return blocking(*load_expander(args.model, args.device), anchors, args.limit)


def _records_and_pipeline(args: argparse.Namespace) -> tuple[list[dict[str, Any]], Any]:
    from ..jobs.loading import load_pipeline

    records = read_profiles(args.input)[: args.limit]
    return records, load_pipeline(args.model, args.judge, True, *common.runtime(args))


def _scoring(args: argparse.Namespace) -> Callable[..., dict[str, Any]]:
    from ..experiments.expansion_quality import RELEVANCE_ENCODER, expansion_quality
    from ..jobs.loading import load_scoring_judge
    from ..metrics.f_bert import BertScorer
    from ..models.embedder import Embedder

    judge = load_scoring_judge(args.model, args.device, args.trust_remote_code)
    encoder = Embedder.from_pretrained(RELEVANCE_ENCODER)
    encoder.model.to(judge.model.device)
    return partial(expansion_quality, judge=judge, encoder=encoder, scorer=BertScorer(device=args.device))


def _expansions(args: argparse.Namespace) -> dict[str, Any]:
    from ..experiments.expansion_quality import require_expansions, sample_to_read
    from ..jobs.calls import each_numbered

    records = each_numbered(read_profiles(args.input)[: args.limit], require_expansions)
    plots, report = common.plots(args), _scoring(args)(records)
    if plots:
        plots.plot_tradeoff({args.input: report}, args.plot)
    return report | ({"sample": sample_to_read(records, args.sample)} if args.sample else {})


def _comparison(args: argparse.Namespace) -> dict[str, Any]:
    from ..experiments.comparison import Comparison

    profiles = [record["persona"] for record in read_profiles(args.input)[: args.limit]]
    shared = args.anion, args.dataset, args.minutes, args.baseline, args.settings, args.device, args.model or "bundled"
    plots, table = common.plots(args), Comparison(profiles, *shared).run(Path(args.runs), _scoring(args))
    if plots:
        plots.plot_tradeoff(table["rows"], args.plot)
    return table


def _scaling(args: argparse.Namespace) -> dict[str, Any]:
    from ..experiments.scaling import scaling

    records, pipeline = _records_and_pipeline(args)
    return scaling(pipeline, max((record["persona"] for record in records), key=len))


def _speed(args: argparse.Namespace) -> dict[str, Any]:
    from ..experiments.speed import speed

    records, pipeline = _records_and_pipeline(args)
    return speed(pipeline, [record["persona"] for record in records])
