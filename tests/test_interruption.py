"""Processes that are really killed, or run out of disk, lose nothing and go on."""

import json
import multiprocessing
import pkgutil
import resource
import signal
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
import torch
from command_fixtures import TRAINERS
from datasets import load_dataset
from safetensors.torch import load_file

from peck_hf.cli.main import main

# Each process is forked from one that has done the slow imports.
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["peck_hf.jobs.loading", *(f"peck_hf.training.{name}_trainer" for name in TRAINERS)])


def until_call(command, function, number, pipe):
    """Run a command, and wait to be killed at that call of a function."""
    owner, _, name = function.rpartition(".")
    owner, calls = pkgutil.resolve_name(owner), count(1)
    real = getattr(owner, name)

    def counted(*args, **kwargs):
        if next(calls) == number:
            pipe.send("there")
            signal.pause()
        return real(*args, **kwargs)

    setattr(owner, name, counted)
    main(command)
    pipe.send("finished")


@contextmanager
def killed_at(command, function, number):
    here, there = CONTEXT.Pipe()
    process = CONTEXT.Process(target=until_call, args=(command, function, number, there))
    process.start()
    there.close()
    try:
        assert here.recv() == "there"
        yield
    finally:
        process.kill()
        process.join()
    assert process.exitcode == -signal.SIGKILL


def with_room(command, size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    sys.exit(main(command))


def on_a_full_disk(command, size):
    process = CONTEXT.Process(target=with_room, args=(command, size))
    process.start()
    process.join()
    return process.exitcode


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("name", "kept"), [("expand", 8), ("check", 384), ("augment", 64)])
def test_a_killed_job_goes_on_and_no_record_is_lost_or_doubled(commands, tmp_path, capsys, name, kept):
    whole, output = tmp_path / "whole.jsonl", tmp_path / "out" / "out.jsonl"
    status, command = main([*commands[name], f"--output={whole}"]), [*commands[name], f"--output={output}"]
    output.parent.mkdir()
    output.write_text("good")
    with killed_at(command, "peck_hf.cli.common.as_line", kept + 7):
        assert main(command) == 2
        assert "another run is writing" in capsys.readouterr().err
    assert output.read_text() == "good"
    assert main(command) == status
    assert f"after the {kept} records" in capsys.readouterr().err
    assert contents(output.parent) == {Path("out.jsonl"): whole.read_bytes()}


def test_a_killed_jobs_records_are_not_used_for_other_options(commands, tmp_path):
    command = [*commands["check"], f"--output={tmp_path}/out.jsonl"]
    with killed_at(command, "peck_hf.cli.common.as_line", 300):
        pass
    main([*command, "--statement=I win."])
    assert [json.loads(line)["statement"] for line in (tmp_path / "out.jsonl").open()] == ["I win."] * 600
    assert [path.name for path in tmp_path.iterdir()] == ["out.jsonl"]


def test_a_full_disk_keeps_the_good_output_and_the_job_goes_on(commands, tmp_path, capsys):
    output = tmp_path / "out.jsonl"
    status = main(command := [*commands["check"], f"--output={output}"])
    good = output.read_bytes()
    assert on_a_full_disk(command, len(good) // 2 + 1) == 2
    assert output.read_bytes() == good
    assert main(command) == status
    assert "after the 256 records" in capsys.readouterr().err
    assert output.read_bytes() == good


def test_a_killed_build_leaves_the_good_data_set(commands, tmp_path):
    command = [*commands["match"], f"--output={tmp_path}/data", f"--cache={tmp_path}/cache"]
    assert main([*command, "--limit=3"]) == 0
    good = contents(tmp_path / "data")
    with killed_at(command, "peck_hf.jobs.link_data.write_card", 1):
        pass
    assert good.items() <= contents(tmp_path / "data").items()
    assert main(command) == 0
    assert len(contents(tmp_path / "data")) == len(good), "nothing of the killed run is left"
    assert len(set(load_dataset(f"{tmp_path}/data", "seed", split="train")["utterance"])) == 7


def training(command, folder):
    options = ["--save_strategy=steps", "--save_steps=1", "--save_total_limit=1", "--per_device_train_batch_size=3"]
    return [*command, f"--output_dir={folder}", *options, "--optim=adamw_torch", "--learning_rate=1e-2"]


@pytest.mark.parametrize("name", TRAINERS)
def test_training_that_is_killed_while_it_saves_ends_as_if_it_had_not_been(commands, tmp_path, name):
    assert main(training(commands[name], tmp_path / "whole")) == 0
    command = training(commands[name], tmp_path / "run")
    with killed_at(command, "transformers.TrainerState.save_to_json", 3):
        (tmp_path / "run/checkpoint-3/trainer_state.json").write_text('{"global_')
    with killed_at(command, "peck_hf.training.runs.write_card", 1):
        assert not (tmp_path / "run/adapter_model.safetensors").exists()
    assert main(command) == 0
    whole, resumed = (load_file(tmp_path / each / "adapter_model.safetensors") for each in ("whole", "run"))
    torch.testing.assert_close(resumed, whole, atol=1e-3, rtol=1e-2)


def test_a_full_disk_keeps_the_trained_model(commands, tmp_path):
    command = [*commands["judge"], f"--output_dir={tmp_path}", "--save_strategy=no", "--lora_rank=0"]
    assert main(command) == 0
    good = contents(tmp_path)
    assert on_a_full_disk(command, len(good[Path("model.safetensors")]) // 2) != 0
    assert contents(tmp_path) == good
