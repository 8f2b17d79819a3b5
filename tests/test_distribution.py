"""What leaves the checkout: exported repositories and the wheel."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import ModelCard, get_session

import peck_hf
from peck_hf import stored_models
from peck_hf.cli.main import main
from peck_hf.jobs.loading import bundled
from peck_hf.models.embedder import Embedder

ROOT = Path(__file__).parents[1]
PROFILE = ["I am a vegan.", "I love to grill."]

# An installed class would win over the folder's code, so this process cannot import the package.
WITHOUT_THE_PACKAGE = """
import json, re, sys
for name in ("peck_hf", "peft", "datasets", "lemminflect"):
    sys.modules[name] = None
FOLDER_OR_ID, profile = sys.argv[1], json.loads(sys.argv[2])
for example in re.findall(r"(?s)```python\\n(.*?)```", open(FOLDER_OR_ID + "/README.md").read()):
    exec(example)
named = f'"my-{FOLDER_OR_ID.rpartition("/")[2]}"'
[example] = [each for each in re.findall(r"(?s)```py\\n(.*?)```", open(sys.argv[3]).read()) if named in each]
exec(example.replace(named, repr(FOLDER_OR_ID)), {"pipeline": pipeline})
"""


def without_the_package(folder, script, home):
    command = [sys.executable, "-c", WITHOUT_THE_PACKAGE + script, str(folder), json.dumps(PROFILE)]
    command += [ROOT / "docs/export.md"]
    environment = os.environ | {"HF_HOME": str(home), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "expander"
    assert main(["export", "expander", str(folder)]) == 0
    yield folder
    shutil.rmtree(folder)


def test_an_export_and_its_cards_examples_work_without_the_package(exported, tmp_path):
    script = """
generated = processor.batch_decode(model.generate(**processor(profile)))
print(json.dumps({"generated": generated, "result": expand(profile)}))
"""
    model, processor = peck_hf.load_expander()
    assert without_the_package(exported, script, tmp_path) == {
        "generated": processor.batch_decode(model.generate(**processor(PROFILE).to(model.device))),
        "result": peck_hf.expand(PROFILE),
    }


def test_an_export_loads_as_a_model_and_holds_no_pickle(exported):
    assert peck_hf.expand(PROFILE, model=exported) == peck_hf.expand(PROFILE)
    assert {file.suffix for file in exported.rglob("*.*")} <= {".json", ".md", ".py", ".safetensors", ""}
    assert "nats" in (exported / "README.md").read_text()
    assert "openai-community/gpt2" in ModelCard.load(exported / "README.md").data.base_model


def test_an_exported_judge_gives_the_same_verdicts(tmp_path):
    assert main(["export", "judge", str(tmp_path / "judge")]) == 0
    pairs = [("I have no pets.", "I have a dog."), ("I play tennis.", "I want to learn French.")]
    verdicts = peck_hf.load_judge(tmp_path / "judge")(pairs)
    assert verdicts == peck_hf.load_judge()(pairs)
    assert [verdict.contradiction > 0.5 for verdict in verdicts] == [True, False]


def test_an_exported_linker_works_without_the_package_and_in_sentence_transformers(tmp_path):
    assert main(["export", "linker", str(tmp_path / "linker")]) == 0
    script = """
del sys.modules["peft"], sys.modules["datasets"]  # installed, so sentence-transformers imports them
from sentence_transformers import SentenceTransformer
same = SentenceTransformer(FOLDER_OR_ID, trust_remote_code=True).encode(["I love hiking."], convert_to_tensor=True)
assert (same.cpu() - vectors).abs().max() < 1e-5
print(json.dumps(link(profile, personas=profile)))
"""
    assert without_the_package(tmp_path / "linker", script, tmp_path) == peck_hf.link(PROFILE, PROFILE)


def test_an_exported_ranker_guards_without_the_package(tmp_path):
    assert main(["export", "ranker", str(tmp_path / "ranker")]) == 0
    record = {
        "persona": PROFILE[:1],
        "history": ["hi", "hello", "Do you eat meat?"],
        "candidates": ["I eat meat."],
    }
    found = without_the_package(tmp_path / "ranker", f"print(json.dumps(rank({record})))", tmp_path)
    assert record | found == peck_hf.rank(record) != peck_hf.rank(record, guard=False)


def test_an_exported_responder_replies_without_the_package(tmp_path):
    assert main(["export", "responder", str(tmp_path / "responder")]) == 0
    record = {"persona": PROFILE[:1], "history": ["Do you eat meat?"]}
    found = without_the_package(tmp_path / "responder", f"print(json.dumps(reply({record}, seed=0)))", tmp_path)
    assert found == peck_hf.load_responder()(record, seed=0)


def test_an_export_never_overwrites_someone_elses_folder(tmp_path, capsys):
    (tmp_path / "README.md").write_text("mine")
    assert main(["export", "expander", str(tmp_path)]) == 2
    assert "not empty" in capsys.readouterr().err
    assert (tmp_path / "README.md").read_text() == "mine"


def test_with_their_bases_cached_the_bundled_models_ask_nothing_of_the_network(monkeypatch):
    def load_all():
        for kind in ("judge", "expander", "linker", "ranker", "generator"):
            name = str(bundled("responder" if kind == "generator" else kind))
            getattr(stored_models, f"stored_{kind}")(name, *[False] * (kind == "judge"))
        Embedder.from_pretrained()

    peck_hf.load_pipeline(), peck_hf.load_ranker()  # they fill the cache
    asked = []
    monkeypatch.setattr(type(get_session()), "send", lambda client, request, **options: asked.append(request.url))
    load_all()
    assert asked == []


def test_remote_code_imports_only_torch_transformers_and_its_siblings():
    allowed = {*sys.stdlib_module_names, "torch", "transformers", "safetensors", "jinja2"}  # they require the rest
    for file in (ROOT / "src/peck_hf/models").glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                assert {alias.name.split(".")[0] for alias in node.names} <= allowed, file
            elif isinstance(node, ast.ImportFrom):
                assert (node.level == 1 and node.module) or node.module.split(".")[0] in allowed, file


def test_the_wheel_works_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__"))
    install = ["pip", "install", "--no-deps", "--no-build-isolation", "--target", site, source]
    subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)
    shutil.rmtree(source)
    assert (site / "peck_hf/hub_cards/expander.md").exists()
    assert (site / "peck_hf/recipes/expander-cpu.yaml").exists()

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=environment, check=True, capture_output=True, text=True
        ).stdout

    assert run("-c", "import peck_hf; print(peck_hf.__file__)").startswith(str(site))
    assert len(json.loads(run(site / "bin/peck", "expand", "I love hiking.", "--json"))["expansions"]) == 20
