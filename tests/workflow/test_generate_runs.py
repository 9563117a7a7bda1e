"""From checkpoints to a curve, through whole runs."""

import os
import time

import pytest

from clips import memobench_config
from harness import Project, read_rows
from stand_in_generator import COMMAND, FRAMES, calls, checkpoint, set_fault
from worldgauge.example.render import write_memobench_texts


def training(folder, steps, seeds):
    config = memobench_config(folder, generators=(), clips=3)
    write_memobench_texts(folder / "data")
    config["generators"] = {
        "ours": {
            "memobench": "runs/step{step}/seed{seed}",
            "checkpoints": "ckpt/{step}.pt",
            "seeds": seeds,
            "generate": COMMAND,
        }
    }
    for step in steps:
        checkpoint(folder / f"ckpt/{step}.pt", f"weights {step}".encode())
    return Project(folder, config)


def asked(folder):
    return sorted((os.path.basename(call["checkpoint"]), call["seed"], *call["ids"]) for call in calls(folder))


def curve(project):
    rows = read_rows(project.results / "memobench/models.csv")
    return {row["step"]: row for row in rows if row["metric"] == "gt_all_psnr"}


def test_a_failing_command_fails_the_run_only_after_the_other_checkpoints_are_scored(tmp_path):
    project = training(tmp_path, [1, 2], [1])
    set_fault(tmp_path, kind="crash", after=0, only="1.pt")
    output = project.run("memobench_score", fails=True)
    assert "worldgauge: Generating ours-step1-seed1 failed" in output and output.endswith("CUDA out of memory\n")
    assert project.card("ours-step2-seed1")["coverage"]["scored"] == 3


@pytest.mark.slow
def test_checkpoints_become_a_curve_and_each_later_run_costs_only_what_is_new(tmp_path):
    project, every = training(tmp_path, [10, 20, 30], [1, 2]), ("001", "002", "003")
    assert "18 video(s) still to generate" in project.run("plan") and not asked(tmp_path)
    project.run("tables")
    assert asked(tmp_path) == [(f"{step}.pt", seed, *every) for step in (10, 20, 30) for seed in "12"]
    first = curve(project)
    assert list(first) == ["10", "20", "30"] and (project.results / "tables/figures/memobench_steps.pdf").exists()
    assert "Nothing to be done" in project.run("tables")

    (tmp_path / "ckpt/10.pt").unlink()
    checkpoint(tmp_path / "ckpt/20.pt", b"trained again")
    checkpoint(tmp_path / "ckpt/40.pt")
    checkpoint(tmp_path / "ckpt/50.pt", b"PK\x03\x04 and no end")
    assert "50.pt waits for a later run" in project.run("memobench")
    assert asked(tmp_path) == [(f"{step}.pt", seed, *every) for step in (20, 40) for seed in "12"]
    later = curve(project)
    assert list(later) == ["10", "20", "30", "40"]
    assert [later[step] == first[step] for step in first] == [True, False, True]


@pytest.mark.slow
def test_a_kill_ends_the_command_and_loses_no_finished_video(tmp_path):
    project = training(tmp_path, [1], [1])
    set_fault(tmp_path, kind="hang", after=2)
    project.kill_when(lambda: (tmp_path / "hanging").exists() and (tmp_path / "hanging").read_text(), "generate")
    while os.path.exists(f"/proc/{(tmp_path / 'hanging').read_text()}"):
        time.sleep(0.05)
    assert asked(tmp_path) == [("1.pt", "1", "001", "002", "003")] and not list(tmp_path.glob("runs/*/*/Real/003.mp4"))
    set_fault(tmp_path)
    project.run("memobench_score")
    assert asked(tmp_path) == [("1.pt", "1", "003")]
    assert [row["frames"] for row in project.rows("memobench/ours-step1-seed1/manifest.csv").values()] == [
        str(FRAMES)
    ] * 3
