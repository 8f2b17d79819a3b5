"""Write the repositories that the Hub keeps as Spaces: the demo, and each metric."""

import shutil
from importlib.metadata import requires, version
from importlib.resources import files
from pathlib import Path

from ..cards import write_card
from ..metrics import metric_path
from ..staging import staged_folder

# These are installed into the package from elsewhere in the source tree.
_DATA_PACKAGES = ("facts", "hub_cards", "links", "recipes", "written")


def export_demo(folder: str | Path) -> None:
    """Write a Gradio Space that holds the package itself."""
    with staged_folder(folder, "exported demo") as staged:
        for name in ("peck_hf", *(f"peck_hf.{each}" for each in _DATA_PACKAGES)):
            ignored, target = shutil.ignore_patterns("__pycache__"), staged.joinpath(*name.split("."))
            shutil.copytree(str(files(name)), target, ignore=ignored, copy_function=shutil.copyfile, dirs_exist_ok=True)
        needed = [each for each in requires("peck_hf") or () if "extra ==" not in each]
        (staged / "requirements.txt").write_text("".join(f"{each}\n" for each in needed))
        (staged / "app.py").write_text("from peck_hf.demo.app import launch\n\nlaunch()\n")
        write_card("demo", staged, gradio=version("gradio"))


def export_metric(folder: str | Path, name: str) -> None:
    """Write a metric for `evaluate.load`, which looks for a module named like the folder or the repository."""
    with staged_folder(folder, "exported metric") as staged:
        shutil.copyfile(metric_path(name), staged / f"{Path(folder).resolve().name}.py")
        card = files("peck_hf.hub_cards").joinpath(f"{name}.md").read_text(encoding="utf-8")
        metadata = f"title: {name}\nsdk: static\napp_file: README.md\nlicense: apache-2.0\ntags: [evaluate, metric]"
        (staged / "README.md").write_text(f"---\n{metadata}\n---\n\n{card}", encoding="utf-8")
