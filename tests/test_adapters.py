"""An adapter that a user trains works by its folder, as its card says, and merges to the same output."""

import json

import pytest
from command_fixtures import TRAINERS, run_card
from link_fixtures import write_lines

from peck_hf.cli.main import main

RECORD = {"persona": ["I paint.", "I love dogs."], "history": ["chat ?"], "utterance": "I paint the wall"}


@pytest.mark.parametrize("name", TRAINERS)
def test_an_adapter_and_its_export_give_the_same(commands, bases, tmp_path, capsys, name):
    path = write_lines(tmp_path / "a.jsonl", [RECORD | {"candidates": ["I rest.", "I paint."]}])
    job = {
        "expander": ["expand", "--no-guard"],
        "judge": ["check"],
        "linker": ["link", f"--personas={path}", "--no-guard"],
        "ranker": ["rank", "--no-guard"],
        "responder": ["chat", "--seed=0", "--no-expand", "--no-guard"],
    }[name]
    assert main([*commands[name], f"--output_dir={tmp_path}/run"]) == 0
    assert (tmp_path / "run/adapter_model.safetensors").exists()
    judge = [f"--judge={bases['nli']}"] * (name != "judge")
    assert main(["export", name, f"{tmp_path}/export", f"--model={tmp_path}/run", *judge]) == 0
    assert not list((tmp_path / "export").glob("adapter*"))

    def result(model):
        capsys.readouterr()
        assert main([*job, f"--input={path}", f"--model={tmp_path}/{model}", "--device=cpu", "--json"]) in (0, 1)
        return json.loads(capsys.readouterr().out)

    assert result("run") == result("export")
    run_card(tmp_path / "run")
