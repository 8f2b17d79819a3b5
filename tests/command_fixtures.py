"""A short command for each trainer and bulk job, on tiny models."""

import json
import re
from pathlib import Path

from link_fixtures import DIALOGUES, tiny_comet, write_lines

from peck_hf import PersonaLinkModel

SENTENCES = ["I love dogs.", "I bake bread.", "I paint.", "I run daily.", "I hate cats.", "I call my sister.", "I eat."]
TRAINERS = ["expander", "judge", "linker", "ranker", "responder"]


def profiles(count):
    return [{"id": at, "persona": [SENTENCES[at % 7], SENTENCES[at % 5 - 5]]} for at in range(count)]


def run_card(folder):
    """Run the examples in a folder's card, and return what they define."""
    names = {"FOLDER_OR_ID": str(folder)}
    examples = re.findall(r"(?s)```python\n(.*?)```", Path(folder, "README.md").read_text(encoding="utf-8"))
    assert examples
    exec("\n".join(examples), names)
    return names


def tiny_commands(bases, silver, folder):
    """Each command without its output. Training has no chance in it, so that runs can be compared."""
    tiny_comet(bases, folder / "comet")
    for part in PersonaLinkModel.from_base(bases["bert"]):
        part.save_pretrained(folder / "linker")
    labels = ["positive", "negative", "neutral", "neutral"] * 2
    pairs = [
        {"sentence1": SENTENCES[at % 3], "sentence2": SENTENCES[at % 7], "label": label}
        for at, label in enumerate(labels)
    ]
    (folder / "dnli.json").write_text(json.dumps(pairs))
    # Personas repeat within and across batches, and one batch has an odd number of them.
    links = [{"utterance": f"{at} win", "persona": SENTENCES[at]} for at in (0, 1, 2, 0, 3, 4, 5)]
    links = write_lines(folder / "links.jsonl", [*links, {"utterance": "chat ?", "persona": None}])
    talks = [{"persona": [one], "dialogue": [f"{at} ?", one]} for at, one in enumerate([*SENTENCES, "I rest."])]
    talks = write_lines(folder / "talks.jsonl", talks)
    only_dnli = [
        f"--{name}=0" for name in ("fact_passes", "moved_pairs", "unrelated_pairs", "tail_pairs", "profile_pairs")
    ]
    own = {
        "expander": [
            f"--encoder={bases['bert']}",
            f"--decoder={bases['gpt2']}",
            f"--dataset={silver}",
            "--blocker_share=0",
        ],
        "judge": [f"--base_model={bases['nli']}", f"--dnli={folder}/dnli.json", *only_dnli],
        "linker": [f"--base_model={bases['bert']}", f"--links={links}"],
        "ranker": [f"--base_model={bases['bert']}", f"--dialogues={talks}"],
        "responder": [f"--base_model={bases['gpt2']}", f"--dialogues={talks}", "--kind=gpt2"],
    }
    plain = ["--use_cpu", "--max_steps=4", "--warmup_steps=0", "--eval_strategy=no", "--load_best_model_at_end=false"]
    plain += ["--dropout=0", "--train_sampling_strategy=sequential", "--optim=sgd", "--learning_rate=0.5"]
    found = {
        name: ["train", name, *options, *plain, *["--held_out_share=0"] * (name != "expander")]
        for name, options in own.items()
    }
    linker, many = f"--model={folder}/linker", write_lines(folder / "many.jsonl", DIALOGUES * 50)
    jobs = {
        "expand": ["expand", "--input", write_lines(folder / "few.jsonl", profiles(20)), f"--model={folder}/comet"],
        "check": ["check", "--input", write_lines(folder / "more.jsonl", profiles(600)), f"--model={bases['nli']}"],
        "augment": ["augment", "--input", many, "--personas", talks, linker, "--no-guard"],
        "match": ["data", "link", "--input", many, linker, f"--judge={bases['nli']}", "--min-entailment=0.01"],
    }
    jobs["expand"] += ["--no-guard"]
    jobs["match"] += ["--min-similarity=-1", f"--comet={folder}/comet"]
    return found | {name: [*arguments, "--device=cpu"] for name, arguments in jobs.items()}
