"""Time each way to do each job in a process of its own, and print a Markdown table for each job."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from peck_hf.cli.common import hide_loading_bars
from peck_hf.experiments.tables import markdown

from . import encoders
from .jobs import JOBS

_COMMAND = "command line, with its start"
_WARM_UP = 1
_RSS_PER_GB = 2**30 if sys.platform == "darwin" else 2**20


class Timing(NamedTuple):
    """One size's time, and the process's peak memory until then."""

    seconds: float
    gigabytes: float


def timings(name: str, way: str, folder: Path, sizes: list[int], seconds: float) -> dict[int, Timing]:
    """Time one way at each size, until the next would take over `seconds` at the rate that the last two show."""
    job, found = JOBS[name], {0: Timing(0, 0)}
    hide_loading_bars()
    with redirect_stdout(sys.stderr):
        work: Callable[[list[Any]], object] = partial(_run_command, name, folder)
        if way != _COMMAND:
            work = (job.peers | job.ours)[way](folder)
            work(job.inputs(_WARM_UP + 1)[_WARM_UP:])
        for size in sorted(sizes):
            if len(found) > 2:
                (first, before), (last, after) = list(found.items())[-2:]
                if after.seconds + (after.seconds - before.seconds) / (last - first) * (size - last) > seconds:
                    break
            given, start = job.inputs(size), time.perf_counter()
            work(given)
            usage = resource.getrusage(resource.RUSAGE_CHILDREN if way == _COMMAND else resource.RUSAGE_SELF)
            found[size] = Timing(time.perf_counter() - start, usage.ru_maxrss / _RSS_PER_GB)
    return {size: timing for size, timing in found.items() if size}


def _run_command(name: str, folder: Path, given: list[Any]) -> None:
    arguments, as_record = JOBS[name].command or ("", dict)
    command = [sys.executable, "-m", "peck_hf", *arguments.split(), "--input=-", "--output=out.jsonl"]
    records = "".join(json.dumps(as_record(each)) + "\n" for each in given)
    done = subprocess.run(command, cwd=folder, input=records, capture_output=True, text=True)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:  # 1 is a contradiction
        raise RuntimeError(done.stderr)


def _table(name: str, rows: dict[str, dict[int, Timing]], sizes: list[int]) -> str:
    job, lines = JOBS[name], [[name, *(f"{size:,} {JOBS[name].unit}" for size in sizes)]]
    for way, row in rows.items():
        cells = dict.fromkeys(sizes, "-")
        for size, (seconds, gigabytes) in row.items():
            peers = [rows[peer][size].seconds for peer in job.peers if size in rows[peer] and way in job.ours]
            cells[size] = f"{seconds:.3g} s, {gigabytes:.1f} GB" + (f", {min(peers) / seconds:.1f}x" if peers else "")
        lines.append([way, *cells.values()])
    return markdown(lines)


def _apart(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    """Run the jobs that the command line names."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.run", description=__doc__)
    parser.add_argument("jobs", nargs="*", choices=JOBS, help="(default: all)")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 3, 100, 1000, 10_000], help="counts of inputs")
    parser.add_argument("--seconds", type=float, default=120, help="skip a size that would take longer")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        _apart(encoders.prepare, folder := Path(scratch))
        if any(name.startswith("link") for name in args.jobs or JOBS):
            _apart(encoders.prepare_personas, folder)
        for name in args.jobs or JOBS:
            ways = [*JOBS[name].peers, *JOBS[name].ours, *[_COMMAND] * bool(JOBS[name].command)]
            rows = {way: _apart(timings, name, way, folder, args.sizes, args.seconds) for way in ways}
            print(_table(name, rows, args.sizes), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
