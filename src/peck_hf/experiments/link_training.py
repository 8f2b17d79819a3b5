"""Train the linkers of a comparison on one data set, each once."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..data.links import Link, as_links
from ..data.parquet import read_config
from ..jobs.loading import load_commonsense
from ..models.devices import choose_device
from ..models.pipeline_link import PersonaLinkPipeline
from ..stored_models import stored_linker
from ..training.linker_trainer import LinkerConfig, train_linker
from .link_baselines import Scorer
from .tables import row_config, train_once


@dataclass
class LinkerRuns:
    """Each linker has a folder of its name in `folder`.

    Attributes:
        training: More options for each `peck train linker`.
        exact: Whether the linkers and their COMET keep to fp32.
    """

    dataset: str
    folder: Path
    training: list[str]
    device: str | None
    exact: bool = True

    @cached_property
    def links(self) -> list[Link]:
        """The data set's links, without attributes."""
        return [link for row in read_config(self.dataset, "seed", "train") for link in as_links(row)]

    @cached_property
    def pkb(self) -> list[str]:
        """The data set's personas, linked or not."""
        return [row["persona"] for row in read_config(self.dataset, "pkb", "train")]

    def first_stage(self) -> PersonaLinkPipeline:
        """Return the plain bi-encoder."""
        return self._trained("bi-encoder", f"--dataset={self.dataset}")

    def second_stage(self, name: str, data: str) -> PersonaLinkPipeline:
        """Return a linker trained on the expanded texts that the option `data` names."""
        teacher = train_once(self.config("bi-encoder", f"--dataset={self.dataset}"), train_linker)
        return self._trained(name, data, f"--teacher={teacher}")

    def with_commonsense(self) -> PersonaLinkPipeline:
        """Return the paper's own linker."""
        return self.second_stage("commonsense", f"--dataset={self.dataset}")

    def config(self, name: str, *options: str) -> LinkerConfig:
        """Return a linker's settings."""
        return row_config(LinkerConfig, "linker", self.folder / name, self.device, self.training, options)

    def _trained(self, name: str, *options: str) -> PersonaLinkPipeline:
        model, tokenizer = stored_linker(train_once(self.config(name, *options), train_linker))
        comet = model.config.comet
        expand = load_commonsense(comet, self.device, cache=None, exact=self.exact).expand if comet else None
        return PersonaLinkPipeline(model, tokenizer, expand, device=choose_device(self.device), exact=self.exact)


def as_scorer(linker: PersonaLinkPipeline) -> Scorer:
    """Return what gives a linker's score for each utterance and persona."""
    return lambda utterances, personas: linker.scores(utterances, linker.index(personas)).cpu()
