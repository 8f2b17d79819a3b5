"""Build the silver profile data set from ANION."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..cards import write_card
from ..data.anchors import Tally, collect_anchors
from ..data.anion import read_anion
from ..data.blockers import add_blockers
from ..data.parquet import write_parquet
from ..data.silver import make_silver
from ..data.silver_builder import SilverAnchors, SilverProfiles
from ..data.silver_statistics import silver_statistics, statistics_markdown
from ..data.verdicts import StoredVerdicts
from ..models.embedder import Embedder
from ..models.errors import InputError
from ..models.judge import Judge
from ..staging import staged_folder

BUILDERS = {builder.NAME: builder for builder in (SilverAnchors, SilverProfiles)}


def build_silver(
    anion: str | Path,
    output: str | Path,
    judge: Judge,
    configs: Sequence[str] = tuple(BUILDERS),
    cache: str | Path | None = None,
    blockers_by: Embedder | None = None,
) -> dict[str, Any]:
    """Write the data set to `output`, for `load_dataset(output, config)`, and return its statistics.

    Args:
        anion: ANION's folder, in its official layout.
        judge: Filters tails and confirms opposites.
        configs: Which of "anchors" and "profiles" to write.
        cache: Where the judge's verdicts are kept. By default, `peck` in the Hugging Face cache.
        blockers_by: An embedder to look for blockers with. The paper's construction has none.
    """
    if not configs or set(configs) - set(BUILDERS):
        raise InputError(f"the configs are {' and '.join(BUILDERS)}, not {list(configs)}")
    with staged_folder(output, "silver data set") as folder:
        tally = Tally()
        anchors = collect_anchors(read_anion(anion), tally)
        verdicts = StoredVerdicts(judge, cache)
        silver = {split: make_silver(rows, verdicts, tally) for split, rows in anchors.items()}
        if not silver["train"]:
            raise InputError(f"no training event in {anion} is usable: {dict(+tally.events)}")
        if blockers_by:
            for rows in silver.values():
                add_blockers(rows, blockers_by, verdicts, tally)
        entries = [write_parquet(builder(silver), folder) for name, builder in BUILDERS.items() if name in configs]
        statistics = silver_statistics(silver, tally)
        (folder / "statistics.json").write_text(json.dumps(statistics, indent=2))
        write_card(
            "silver",
            folder,
            configs=entries,
            tables=statistics_markdown(statistics),
            judge={"base": judge.model.name_or_path, "weights": verdicts.fingerprint, "threshold": judge.threshold},
        )
    return statistics
