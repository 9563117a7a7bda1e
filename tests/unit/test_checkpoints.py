"""Which checkpoints and seeds a generator with a command has, and when a checkpoint is whole."""

import io
import json
import threading
import time
import zipfile

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from stand_in_generator import checkpoint
from worldgauge.benchmarks.config import validate
from worldgauge.errors import UserError
from worldgauge.generating.checkpoint import Checkpoint
from worldgauge.settings.commands import arguments
from worldgauge.workflow.seeds_and_steps import expand_generators

OURS = {
    "videoscience": "runs/step{step}/seed{seed}",
    "checkpoints": "ckpt/{step}.pt",
    "seeds": [1, 2],
    "generate": "python sample.py {cases} --checkpoint {checkpoint} --seed {seed}",
}


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def expanded(others=None, **changes):
    generators = {"ours": OURS | changes} | (others or {})
    validate({"generators": generators})
    expansion = expand_generators(generators)
    return validate({"generators": expansion.generators}).generators, expansion.notes


def zipped():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("data.pkl", b"0123456789" * 20)
    return data.getvalue()


def test_each_checkpoint_has_each_seed_and_a_deleted_one_keeps_the_folders_that_it_has(tmp_path):
    checkpoint(tmp_path / "ckpt/epoch=1-0020.pt")
    checkpoint(tmp_path / "ckpt/epoch=2-0030.pt", zipped()[:-9])
    for folder in ("step10/seed1", "step10/seed7", "step0020/seed2"):
        (tmp_path / "runs" / folder).mkdir(parents=True)
    generators, notes = expanded(checkpoints="ckpt/epoch=*-{step}.pt")
    assert {name: (own.videoscience, own.step, own.seed, own.model) for name, own in generators.items()} == {
        "ours-step10-seed1": ("runs/step10/seed1", 10, 1, "ours"),
        "ours-step20-seed1": ("runs/step20/seed1", 20, 1, "ours"),
        "ours-step20-seed2": ("runs/step0020/seed2", 20, 2, "ours"),
    }
    assert generators["ours-step20-seed1"].checkpoints == "ckpt/epoch=1-0020.pt"
    assert notes == ["ckpt/epoch=2-0030.pt waits for a later run, since epoch=2-0030.pt ends early."]


def test_a_pattern_that_matches_nothing_is_named_although_there_are_videos(tmp_path):
    (tmp_path / "runs/step1/seed1").mkdir(parents=True)
    assert "nothing matches ckpt/{step}.pt" in expanded()[1][0]


def test_a_command_needs_neither_checkpoints_nor_seeds():
    generators, _ = expanded(videoscience="out", checkpoints=None, seeds=None, generate="sample {cases}")
    assert [(name, own.videoscience, own.model) for name, own in generators.items()] == [("ours", "out", None)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"generate": "python sample.py"}, "needs {cases}"),
        ({"generate": "python sample.py {cases} --ckpt={ckpt}"}, "{ckpt} is unknown"),
        ({"generate": "cd code && python sample.py {cases}"}, "without a shell"),
        ({"generate": "HF_TOKEN=abc python sample.py {cases}"}, "no key or token"),
        ({"generate": "python 'sample.py {cases}"}, "No closing quotation"),
        ({"generate": "sample {cases} {seed}"}, "needs {checkpoint} or {step}"),
        ({"generate": "sample {cases} {checkpoint}"}, "needs {seed}"),
        ({"generate": None}, "`checkpoints` goes with a `generate` command"),
        ({"checkpoints": None}, "needs `checkpoints`"),
        ({"seeds": None}, "needs `seeds`"),
        ({"videoscience": None}, "needs a benchmark's folder"),
        ({"videoscience": "runs/seed{seed}"}, "{step} must be in `checkpoints` and in every folder"),
        ({"videoscience": "runs/step{step}"}, "`seeds` needs {seed} in every folder"),
        ({"videoscience": "runs/*-{step}/{seed}"}, r"cannot hold a \*"),
        ({"others": {"twin": OURS}}, "would both generate into runs/step1/seed1"),
    ],
)
def test_a_config_that_would_mix_up_videos_is_refused(tmp_path, changes, message):
    checkpoint(tmp_path / "ckpt/1.pt")
    with pytest.raises(UserError, match=message):
        expanded(**changes)


@given(st.text(), st.text())
def test_a_value_is_one_argument_whatever_it_holds(cases, path):
    words = arguments("run '{\"a\": 1}' {cases} --from={checkpoint}", {"cases": cases, "checkpoint": path})
    assert words == ["run", '{"a": 1}', cases, f"--from={path}"]


@pytest.mark.parametrize(
    ("name", "data"), [("a.pt", zipped()), ("a.safetensors", safetensors.numpy.save({"w": np.ones(9)}))]
)
def test_a_file_that_is_cut_anywhere_is_not_whole(tmp_path, name, data):
    for length in [0, *range(4, len(data), 7)]:
        assert Checkpoint(str(checkpoint(tmp_path / name, data[:length]))).why_not_whole(), length
    assert Checkpoint(str(checkpoint(tmp_path / name, data))).why_not_whole() == ""


@pytest.mark.parametrize(
    ("first", "content", "last"),
    [
        ("model.bin.index.json", json.dumps({"weight_map": {"w": "shard-2.bin"}}), "shard-2.bin"),
        ("__0_0.distcp", "weights", ".metadata"),
    ],
)
def test_a_folder_is_whole_once_it_has_the_file_that_its_format_promises(tmp_path, first, content, last):
    checkpoint(tmp_path / "1" / first, content.encode())
    assert last in Checkpoint("1").why_not_whole()
    checkpoint(tmp_path / "1" / last)
    assert Checkpoint("1").why_not_whole() == ""


def test_a_fresh_checkpoint_is_watched_until_it_is_quiet(tmp_path, monkeypatch):
    monkeypatch.setattr("worldgauge.generating.checkpoint.QUIET_SECONDS", 1)
    (tmp_path / "1.pt").write_bytes(b"half")
    threading.Timer(0.05, (tmp_path / "1.pt").write_bytes, [b"half, and the rest"]).start()
    assert not Checkpoint("1.pt").has_settled()
    time.sleep(0.1)
    assert Checkpoint("1.pt").has_settled()
