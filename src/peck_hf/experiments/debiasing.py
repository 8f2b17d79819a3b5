"""The Persona-Link paper's algorithm 1: a linker, dialogues debiased with it, and a ranker trained on those."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm.auto import tqdm

from ..cards import write_card
from ..data.dialogues import Dialogue
from ..jobs.augment import augment_records, load_augmenter
from ..jobs.loading import load_judge
from ..staging import staged_folder
from ..training.checkpoints import digest
from ..training.ranker_trainer import RankerConfig, train_ranker
from .link_training import LinkerRuns
from .tables import claim, row_config, train_once


@dataclass
class Debiasing:
    """Each stage writes a folder in `folder`, its card last, and is skipped if that card is there.

    Attributes:
        build_links: Writes the link data set to a folder.
        linker_training, ranker_training: More options for the trainers.
    """

    dialogues: Sequence[Dialogue]
    build_links: Callable[[Path], object]
    linker_training: list[str]
    ranker_training: list[str]
    folder: Path
    device: str | None
    exact: bool

    def run(self, link_settings: dict[str, object]) -> dict[str, str]:
        """Run the stages that are not done, and return each one's folder.

        Args:
            link_settings: What `build_links` depends on. A folder that was begun with others is refused.
        """
        links, augmented = self.folder / "links", self.folder / "dialogues"
        runs = LinkerRuns(str(links), self.folder, self.linker_training, self.device, self.exact)
        data = [f"--dialogues={augmented / 'train.jsonl'}"]
        ranker = row_config(RankerConfig, "ranker", self.folder / "ranker", self.device, self.ranker_training, data)
        runs.config("commonsense")
        claim(
            self.folder,
            link_settings | {"linker": self.linker_training, "ranker": self.ranker_training},
            self.dialogues,
        )
        for folder, stage in ((links, self.build_links), (augmented, lambda path: self._augment(runs, path))):
            if not (folder / "README.md").exists():
                print(f"== {folder.name}", file=sys.stderr)
                stage(folder)
        train_once(ranker, train_ranker)
        return {name: str(self.folder / name) for name in ("links", "commonsense", "dialogues", "ranker")}

    def _augment(self, runs: LinkerRuns, path: Path) -> None:
        linker = runs.with_commonsense()
        records = [record for dialogue in self.dialogues for record in dialogue.records]
        judge = load_judge(device=self.device, exact=self.exact)
        results = augment_records(records, load_augmenter(linker, runs.pkb, 1, judge))
        with staged_folder(path, "augmented dialogues") as staged:
            with (staged / "train.jsonl").open("w", encoding="utf-8") as file:
                file.writelines(json.dumps(each) + "\n" for each in tqdm(results, "Augmenting", len(records)))
            write_card("augmented", staged, content=digest((staged / "train.jsonl").read_bytes())[:16])
