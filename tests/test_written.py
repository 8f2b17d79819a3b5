import json
from itertools import batched

import pytest

from peck_hf import InputError
from peck_hf.cli.main import main
from peck_hf.data.written import read_written
from peck_hf.training.collator import ExpanderCollator
from peck_hf.training.sampler import StagedSampler

LINE = {
    "anchor": "i'm a Runner",
    "expansions": ["I want to win.", "I'm fit.", "I need to train."],
    "negatives": ["I am idle."],
    "blockers": [{"sentence": "I don't race.", "blocks": ["i want to win"]}],
}


def folder_with(folder, *lines):
    folder.mkdir(exist_ok=True)
    (folder / "mine.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder


def test_a_line_becomes_a_row_of_the_anchors_config(tmp_path):
    assert read_written(folder_with(tmp_path, LINE)) == [
        {
            "anchor": "I am a runner.",
            "positives": {
                "xWant": ["I want to win."],
                "xNeed": ["I need to train."],
                "xAttr": ["I am fit."],
                "xReact": [],
            },
            "negatives": {"xWant": [], "xNeed": [], "xAttr": ["I am idle."], "xReact": []},
            "opposites": [],
            "blockers": [{"sentence": "I do not race.", "blocks": ["I want to win."]}],
        }
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"anchor": " "}, "an 'anchor'"),
        ({"expansions": "I am fit."}, "a list of 'expansions'"),
        ({"negatives": [3]}, "'negatives' must be a list"),
        ({"negatives": ["I hate running."]}, "begins with none of"),
        ({"negative": ["I am idle."]}, "'negative' is not one of its fields"),
        ({"blockers": ["I rest."]}, "a blocker needs"),
        ({"blockers": [{"sentence": "I rest.", "blocks": ["I am slow."]}]}, "not among the expansions"),
    ],
)
def test_a_bad_line_is_named_with_its_fault(tmp_path, change, cause):
    with pytest.raises(InputError, match=rf"mine\.jsonl: line 2: .*{cause}"):
        read_written(folder_with(tmp_path, LINE, LINE | change))


def test_the_bundled_anchors_are_distinct_and_cover_every_relation():
    rows = read_written()
    assert len({row["anchor"] for row in rows}) == len(rows) > 2000
    assert all(all(row["positives"].values()) for row in rows)


@pytest.fixture
def anchors_trained_on(bases, silver, tmp_path, monkeypatch):
    def train(**settings):
        seen, collate = [], ExpanderCollator.__call__
        monkeypatch.setattr(
            ExpanderCollator, "__call__", lambda self, batch: seen.extend(batch) or collate(self, batch)
        )
        options = {
            "encoder": bases["bert"],
            "decoder": bases["gpt2"],
            "dataset": silver,
            "output_dir": tmp_path / "run",
        }
        options |= {"config": "written", "written": folder_with(tmp_path / "own", LINE), "written_passes": 2}
        options |= {"blocker_share": 0, "contrasts": 0, "per_device_train_batch_size": 1} | settings
        assert main(["train", "expander", *(f"--{name}={value}" for name, value in options.items())]) == 0
        return [example.query.anchor for example in seen]

    return train


def test_written_anchors_are_trained_on_after_the_silver_ones(anchors_trained_on):
    anchors = anchors_trained_on(silver_anchors=3)
    assert anchors[-6:] == ["I am a runner."] * 6
    assert len(set(anchors[:-6])) == 3


def test_a_run_of_set_steps_reaches_the_written_anchors(anchors_trained_on):
    assert "I am a runner." in anchors_trained_on(max_steps=12)


def test_the_sampler_batches_like_sizes_within_a_stage():
    sizes, seeds = [at % 2 for at in range(403)], iter("aab")
    sampler = StagedSampler([122, 403], 4, sizes, lambda: next(seeds))
    first, again, other = (list(sampler) for _ in range(3))
    assert first == again != other
    assert max(first[:120]) < 122
    assert sorted(first) == list(range(403))
    kinds = [{sizes[at] for at in batch} for batch in batched(first, 4, strict=False)]
    assert sum(len(kind) > 1 for kind in kinds) <= 4
    assert {0} in kinds[:10] and {1} in kinds[:10]
