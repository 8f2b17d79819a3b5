"""`peck expand` and `peck_hf.expand`, on the bundled checkpoints."""

import io
import json
import subprocess
import sys
from collections import Counter

import pytest
from conftest import ListedJudge
from datasets import Dataset

import peck_hf
from peck_hf.cli.main import main
from peck_hf.models.sentences import RELATIONS

PROFILE = ["I'm an athlete.", "I have a leg injury.", "My sister plays the piano."]


@pytest.fixture(scope="module")
def result():
    return peck_hf.expand(PROFILE)


def pairs(result):
    return {(result["persona"].index(each["anchor"]), each["text"]) for each in result["expansions"]}


def test_each_sentence_gets_five_new_expansions_a_relation(result):
    assert result["persona"] == PROFILE
    counts = Counter((each["anchor"], each["relation"]) for each in result["expansions"])
    assert counts == {(sentence, relation): 5 for sentence in PROFILE for relation in RELATIONS}
    assert len({each["text"] for each in result["expansions"]}) == 60
    for each in result["expansions"]:
        assert list(each) == ["text", "anchor", "relation", "score"]
        assert each["text"].startswith(RELATIONS[each["relation"]] + " ")
        assert each["text"].endswith(".")


def test_expansions_are_about_their_anchor():
    subjects = {"I have a new puppy.": ("dog", "pupp", "pet"), "I am learning the guitar.": ("music", "guitar", "song")}
    expansions = peck_hf.expand(list(subjects))["expansions"]
    for anchor, words in subjects.items():
        about = Counter(each["anchor"] for each in expansions if any(word in each["text"] for word in words))
        assert about[anchor] >= 2
        assert about[anchor] > about.total() - about[anchor]


def test_the_guard_leaves_no_contradiction_that_the_judge_can_see():
    judge, profile = peck_hf.load_judge(), ["I love to barbecue.", "I am a vegetarian."]

    def flagged(found):
        verdicts = judge([(sentence, each["text"]) for each in found["expansions"] for sentence in profile])
        return sum(verdict.contradiction >= judge.threshold for verdict in verdicts)

    result, unguarded = peck_hf.expand(profile), peck_hf.expand(profile, guard=False)
    assert flagged(unguarded) > 0 == flagged(result)
    assert unguarded["rejected"] == []
    assert {each["conflicts_with"] for each in result["rejected"]} <= set(profile)


def test_order_and_spelling_do_not_matter(result):
    other = peck_hf.expand(["my sister plays the piano .", "i've a leg injury .", "i am an athlete ."])
    assert {(2 - at, text) for at, text in pairs(other)} == pairs(result)


def test_a_repeated_sentence_is_expanded_once():
    result = peck_hf.expand(["I love hiking.", "i love hiking ."], per_relation=1)
    assert [each["anchor"] for each in result["expansions"]] == ["I love hiking."] * 4


@pytest.mark.parametrize("batched", [False, True])
def test_it_maps_over_a_dataset(batched):
    profiles = [["I love hiking."], ["I am a baker."]]
    dataset = Dataset.from_dict({"id": [7, 8], "personality": profiles})
    mapped = dataset.map(peck_hf.expand, batched=batched, fn_kwargs={"per_relation": 1})
    assert list(mapped["id"]) == [7, 8]
    assert [pairs(row) for row in mapped] == [pairs(one) for one in peck_hf.expand(profiles, per_relation=1)]


def test_it_maps_over_streamed_batches():
    stream = Dataset.from_dict({"persona": [["I love hiking."], ["I am a baker."]]}).to_iterable_dataset()
    rows = stream.map(peck_hf.expand, batched=True, fn_kwargs={"per_relation": 1})
    assert [{each["anchor"] for each in row["expansions"]} for row in rows] == [{"I love hiking."}, {"I am a baker."}]


def test_a_first_batch_without_rejections_does_not_fix_their_type(tiny_judge):
    judge = ListedJudge(tiny_judge, lambda premise, hypothesis: premise == "I am a baker." and "feel" in hypothesis)
    dataset = Dataset.from_dict({"persona": ["I love hiking.", "I am a baker."]})
    mapped = dataset.map(
        lambda batch: peck_hf.expand(batch, judge=judge), batched=True, batch_size=1, new_fingerprint="x"
    )
    assert mapped[0]["rejected"] == []
    assert {each["conflicts_with"] for each in mapped[1]["rejected"]} == {"I am a baker."}


@pytest.mark.parametrize("profile", [[], "", [" "], None, [1], [["I run."], []], {"text": "I run."}])
def test_bad_input_is_an_input_error(profile):
    with pytest.raises(peck_hf.InputError):
        peck_hf.expand(profile)


def test_the_command_keeps_records_in_order_with_their_fields(tmp_path, monkeypatch, capsys, result):
    records = [{"id": 1, "Persona": PROFILE}, {"note": "caf\xe9", "personality": "I love hiking."}]
    lines = "".join(json.dumps(record) + "\n" for record in records)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    assert main(["expand", "--input", "-", "--output", str(tmp_path / "out.jsonl")]) == 0
    assert capsys.readouterr().out == ""
    first, second = map(json.loads, (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines())
    assert (first["id"], pairs(first)) == (1, pairs(result))
    assert list(second) == ["note", "persona", "expansions", "rejected"]


def test_the_command_prints_for_people(capsys, result):
    assert main(["expand", PROFILE[0], "--device", "cpu", *PROFILE[1:]]) == 0
    printed = capsys.readouterr().out
    assert all(each["text"] in printed for each in result["expansions"] + result["rejected"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give either sentences"),
        ([""], "empty"),
        (["I", "love", "dogs"], "quotes"),
        (["--input", "missing.txt"], "cannot read missing.txt"),
        (["I run.", "--model", "./missing"], "not a folder"),
        (["I run.", "--model", "."], "not an expander"),
        (["I run.", "--device", "abacus"], "abacus"),
        (["I run.", "--per-relation", "0"], "from 1 to 20"),
        (["I run.", "-o", "out"], "unrecognized"),
        (["profiles.jsonl"], "--input"),
        (["I run.", "--colour"], "unrecognized"),
    ],
)
def test_a_mistake_gives_one_line_and_keeps_the_old_output(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out.jsonl").write_text("old")
    assert main(["expand", *arguments, "--output", "out.jsonl"]) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert cause in error
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.jsonl", "old")]


def test_help_does_not_import_torch():
    code = "import sys, peck_hf.cli.main; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_pipeline_that_was_loaded_without_a_judge_cannot_guard():
    with pytest.raises(peck_hf.InputError, match="without its judge"):
        peck_hf.load_pipeline(guard=False)(["I run."], guard=True)


def test_no_model_will_fetch_compiled_layers_from_the_hub():
    pipeline = peck_hf.load_pipeline()
    models = pipeline.model.encoder, pipeline.model.decoder, pipeline.judge.model, pipeline.embedder.model
    assert [model.use_kernels for model in models] == [False] * 4
