"""Blocks marked `python` in the docs run as they stand. Those marked `py` need files that the reader makes."""

import re
from pathlib import Path

import pytest

from peck_hf.cli.main import main

ROOT = Path(__file__).parents[1]
EXAMPLES = {
    f"{page.name}-{number}": code
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, code in enumerate(re.findall(r"(?s)```python\n(.*?)```", page.read_text(encoding="utf-8")))
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_runs(name):
    exec(EXAMPLES[name], {})


def test_the_readme_shows_real_output(capsys):
    shown = re.search(r"(?s)```text\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"))[1].splitlines()
    # Rounding to int8 can go another way on another processor.
    assert main(["expand", "--input", str(ROOT / "examples/profile.txt"), "--exact"]) == 0
    assert set(shown) - set(capsys.readouterr().out.splitlines()) == {"  ..."}
