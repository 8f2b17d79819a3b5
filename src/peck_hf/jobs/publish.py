"""Upload what this package wrote to the Hub."""

from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, HfApi

from ..models.errors import InputError
from ..staging import written_files

_ADAPTER_CONFIG = "adapter_config.json"
_SPACE_SDKS = {"exported demo": "gradio", "exported metric": "static"}


def push_to_hub(folder: str | Path, repo_id: str, *, private: bool = True, token: str | None = None) -> str:
    """Upload an export, a built data set or a training run's result in one commit, and return the repository's URL.

    Files that you added to the folder stay at home, and so do a run's checkpoints.

    Args:
        private: A new repository is private, and one that is public already is refused. False makes a new one public.
        token: By default, that of `hf auth login`.
    """
    kind, names = _contents(Path(folder))
    repo_type = "space" if kind in _SPACE_SDKS else "model" if kind.startswith(("exported", "training")) else "dataset"
    # `evaluate.load` looks for a module that is named like the repository.
    module = {
        name: f"{repo_id.rpartition('/')[2]}.py" for name in names if kind == "exported metric" and name != "README.md"
    }
    api, files = HfApi(token=token), [CommitOperationAdd(module.get(name, name), Path(folder, name)) for name in names]
    try:
        url = api.create_repo(
            repo_id, private=private, exist_ok=True, repo_type=repo_type, space_sdk=_SPACE_SDKS.get(kind)
        )
        known: Any = api.repo_info(url.repo_id, repo_type=repo_type)
        if _ADAPTER_CONFIG not in names and any(each.rfilename == _ADAPTER_CONFIG for each in known.siblings or ()):
            raise InputError("it holds an adapter, which would be loaded in place of this model: name another")
        if private and not known.private:
            raise InputError("it is public, so say that everyone may see this: --public, or private=False")
        api.create_commit(url.repo_id, files, commit_message="Upload with peck_hf", repo_type=repo_type)
    except Exception as error:  # the client raises many types
        raise InputError(f"cannot upload {folder} to {repo_id}: {error}") from error
    return str(url)


def _contents(folder: Path) -> tuple[str, list[str]]:
    kind, names = written_files(folder)
    names = [name for name in names if name != "training_args.bin"]  # a pickle, with local paths
    if kind.startswith("copy") or "README.md" not in names or not (folder / "README.md").exists():
        raise InputError(f"{folder} holds no finished export, data set or training run")
    if missing := [name for name in names if not (folder / name).exists()]:
        raise InputError(f"{folder} has lost its file {missing[0]}: make it again")
    if outside := [name for name in names if not (folder / name).resolve().is_relative_to(folder.resolve())]:
        raise InputError(f"{outside[0]} lies outside {folder}")
    return kind, names
