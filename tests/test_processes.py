"""Two real processes on loopback do what one does."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from accelerate.commands.config.config_args import load_config_from_file
from command_fixtures import TRAINERS
from datasets import load_dataset
from safetensors.torch import load_file

from peck_hf.cli.main import main

CONFIGS = Path(__file__).parents[1] / "trainers/accelerate"

# One launch for all commands, since starting takes longer than any of them.
SCRIPT = """
import json, os, sys
from peck_hf.cli.main import main
from peck_hf.data import store, verdicts
verdicts._CHUNK, asked, answers = 10, [], store.Store._answers
store.Store._answers = lambda self, questions: asked.extend(questions) or answers(self, questions)
for command in json.loads(sys.argv[1]):
    assert main(command) == 0, command
json.dump(asked, open(f"asked-{os.environ['RANK']}.json", "w"))
"""


def with_output(command, folder, name):
    if command[0] == "train":
        return [*command, f"--output_dir={folder}/{name}", "--per_device_train_batch_size=2"]
    return [*command, f"--output={folder}/{name}", *[f"--cache={folder}/cache"] * (name == "match")]


@pytest.fixture(scope="module")
def two(commands, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    (folder / "script.py").write_text(SCRIPT)
    run = [with_output(command, folder, name) for name, command in commands.items() if name != "check"]
    run += [with_output([*commands["responder"], "--kind=compac"], folder, "compac")]
    launch = [sys.executable, "-m", "accelerate.commands.launch", f"--config_file={CONFIGS}/gpus.yaml"]
    launch += ["--num_cpu_threads_per_process=1", "script.py", json.dumps([*run, [*commands["expand"], "--json"]])]
    environment = os.environ | {"HF_DATASETS_CACHE": str(folder / "datasets"), "GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(launch, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    (folder / "printed").write_text(done.stdout)
    return folder


@pytest.mark.parametrize("name", TRAINERS)
def test_two_processes_make_the_update_of_one(commands, two, tmp_path, name):
    # A ranker's negatives are those of its own process, and a linker's those of all.
    twice = "--gradient_accumulation_steps=2" if name == "ranker" else "--per_device_train_batch_size=4"
    assert main([*with_output(commands[name], tmp_path, name), twice]) == 0
    alone, shared = (load_file(folder / name / "adapter_model.safetensors") for folder in (tmp_path, two))
    assert max(tensor.abs().max() for key, tensor in alone.items() if "lora_B" in key) > 0.01
    torch.testing.assert_close(shared, alone, atol=5e-4, rtol=2e-3)


def test_two_processes_train_compac(two):
    # Each draws its own sentences, so the update is not that of one.
    tensors = load_file(two / "compac/adapter_model.safetensors")
    assert max(tensor.abs().max() for key, tensor in tensors.items() if "lora_B" in key) > 0.01
    assert [tensor < 0 for key, tensor in tensors.items() if key.endswith("baseline")] == [True]


@pytest.mark.parametrize("name", ["expand", "augment"])
def test_two_processes_write_the_records_of_one(commands, two, tmp_path, name):
    assert main(with_output(commands[name], tmp_path, name)) == 0
    assert (two / name).read_text() == (tmp_path / name).read_text()


def test_only_the_main_process_prints(two):
    printed = [json.loads(line) for line in (two / "printed").read_text().splitlines() if line.startswith("{")]
    assert [record["id"] for record in printed if "id" in record] == list(range(20))


def test_two_processes_share_the_matching_and_build_the_data_set_of_one(commands, two, tmp_path):
    assert main(with_output(commands["match"], tmp_path, "match")) == 0
    alone, shared = (load_dataset(f"{each}/match", "commonsense", split="train").to_list() for each in (tmp_path, two))
    assert [row | {"entailment": pytest.approx(row["entailment"], abs=1e-5)} for row in alone] == shared
    first, second = (set(map(tuple, json.loads((two / f"asked-{rank}.json").read_text()))) for rank in (0, 1))
    assert first and second and not first & second


@pytest.mark.parametrize("command", [["export", "judge", "out"], ["check", "--input", "-"], ["chat", "I paint."]])
def test_what_processes_cannot_share_is_refused(command, monkeypatch, capsys):
    for name, value in {"WORLD_SIZE": "2", "RANK": "0", "LOCAL_RANK": "0"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("peck_hf.data.sources.read_text", lambda path: "I paint.")
    assert main(command) == 2
    assert "process" in capsys.readouterr().err


def test_accelerate_reads_each_ready_config():
    counts = {file.stem: load_config_from_file(str(file)).num_processes for file in CONFIGS.glob("*.yaml")}
    assert counts == {"one-gpu": 1, "gpus": 2, "machines": 16}
