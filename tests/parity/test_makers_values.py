"""The backbones against their makers' own code, both on the same seeded weights. `make parity` runs this.

Every value goes the way of a real job: from a checkpoint file and a clip's file, through a group's extractor and
formula. Only the sampling step and the prompts are set to those of the expected values.
"""

import shutil
from itertools import groupby, pairwise

import pytest

from harness import SAMPLES, needs_samples, read_rows
from random_weights import models_with
from sample_tasks import MAKERS, measured, sample_task
from seeded_weights import write_seeded, write_tokenizer
from worldgauge.benchmarks.memobench.group import percent
from worldgauge.benchmarks.memobench.groups import GROUPS, geometry

pytestmark = needs_samples
RAW_TOLERANCE = 1e-5
# By group: the backbones of the expected rows, and under which key the group's feature has their raw values.
RAW_VALUES = {
    "quality": {"aesthetic": "aesthetic", "clipiqa": "quality"},
    "revisit_similarity": {"clip_b32": "cosine"},
    "geometry": {"depth_anything": None},
    "reward": {"image_reward": "reward"},
}


@pytest.fixture(scope="module")
def expected():
    return read_rows(MAKERS / "expected.csv")


def test_every_expected_row_belongs_to_a_group_that_is_checked(expected):
    assert {row["backbone"] for row in expected} == {name for names in RAW_VALUES.values() for name in names}


@pytest.mark.parametrize("name", RAW_VALUES)
def test_a_group_gives_its_makers_values(name, expected, tmp_path, store):
    group = GROUPS[name]
    [extractor] = group.presets["official"]
    (folder := tmp_path / "weights").mkdir()
    weights = {each: _seeded(each, expected, folder) for each in extractor.weights}
    models = models_with(weights)
    rows = sorted((row for row in expected if row["backbone"] in RAW_VALUES[name]), key=_subject)
    wrong = []
    for (clip, prompt), own_rows in groupby(rows, _subject):
        task, limits = sample_task(SAMPLES / clip, prompt, store)
        feature, columns = measured(group, task, limits, store, models)
        for row in own_rows:
            raw = _raw_values(task, feature, RAW_VALUES[name][row["backbone"]])
            if not _agrees(row, raw, columns):
                wrong.append((row, raw.get(row["frames"]), columns.get(row["quantity"])))
    shutil.rmtree(folder)  # gigabytes, which pytest would keep
    assert rows and not wrong


def _seeded(name, expected, folder):
    if name == "bert_tokenizer":
        return write_tokenizer([row["prompt"] for row in expected], folder)
    return write_seeded(MAKERS, name, folder)


def _subject(row):
    return row["clip"], row["prompt"]


def _raw_values(task, feature, key):
    """By their frames, as the expected rows spell them."""
    if key:
        return {str(frame): value for frame, value in zip(feature["frames"], feature[key], strict=True)}
    return {
        f"{first} {second}": cosine
        for phase, frames in geometry.request(task)["frames"].items()
        for (first, second), cosine in zip(pairwise(frames), feature[phase], strict=True)
    }


def _agrees(row, raw, columns):
    value, quantity = float(row["value"]), row["quantity"]
    if quantity in ("frame", "pair"):
        return abs(raw[row["frames"]] - value) <= RAW_TOLERANCE
    is_overwritten = columns[quantity] == columns[f"{quantity}_pct"]
    return columns[quantity] == (percent(value) if is_overwritten else value)
