"""Write a builder's rows as Parquet that `load_dataset` finds through the card, and read them back."""

import tempfile
from pathlib import Path
from typing import Any

from datasets import load_dataset

from ..models.errors import InputError


def read_config(dataset: str, config: str, split: str) -> list[dict[str, Any]]:
    """Return the rows of one config of a data set, by folder or Hub id."""
    try:
        return load_dataset(dataset, config, split=split).to_list()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the {split} {config} of {dataset}: {str(error).splitlines()[0]}") from error


def write_parquet(builder: Any, folder: Path) -> dict[str, Any]:
    """Write one config under `folder`, and return its entry for the card's `configs`.

    `datasets` caches by the card's contents and not by the files', so the entry carries the builder's fingerprint.
    """
    name = builder.config.name
    (folder / name).mkdir()
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        built = Path(scratch, "built")
        builder.download_and_prepare(str(built), file_format="parquet", max_shard_size="500MB")
        for shard in built.glob("*.parquet"):
            stem = shard.stem.removeprefix(f"{builder.dataset_name}-")
            shard.replace(folder / name / f"{stem}-{builder.fingerprint}.parquet")
    return {
        "config_name": name,
        "description": f"Format {builder.VERSION.major}, content {builder.fingerprint}",
        "data_files": [
            {"split": split, "path": f"{name}/{split}-*{builder.fingerprint}.parquet"} for split in builder.info.splits
        ],
    }
