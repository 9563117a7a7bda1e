"""`judge.serve`: the server starts once, only if it is needed, and never outlives its run."""

import os
import shlex
import signal
import sys
import time

import psutil
import pytest

from clips import video
from harness import ROOT, Project, kill
from judging import videoscience_config, worldreason_config
from worldgauge.settings.section import merged

TARGET = "videoscience_score"


def served(folder, config, habit="", **judge):
    command = shlex.join([sys.executable, str(ROOT / "tests/support/served_judge.py"), str(folder), "{port}", habit])
    env = {"OPENAI_API_KEY": "sk-meant-for-openai", "CUDA_VISIBLE_DEVICES": "4,5,6"}
    own = {"serve": command, "model": "mine", "probe": False, "backoff_seconds": 0.01, **judge}
    return Project(folder, config | {"judge": own, "backbones": {"device": "cpu"}}, env=env)


def lines(path):
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def survivors(folder):
    pids = [int(pid) for start in lines(folder / "started") for pid in start[:2]]
    assert pids
    return [pid for pid in pids if psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE]


@pytest.mark.slow
def test_one_start_serves_a_whole_run_and_stored_answers_need_none(tmp_path):
    config = merged(videoscience_config(tmp_path), worldreason_config(tmp_path, cases=1))
    config["generators"]["other"] = {"videoscience": str(tmp_path / "other")}
    video(tmp_path / "other/vid_001.mp4", seed=7)
    project = served(tmp_path, config, serve_gpus=2, max_frames=2, batch=True)
    project.run("results/videoscience/gen/scorecard.json")
    assert len(lines(tmp_path / "asked")) == 2  # and nothing that this target does not cover

    project.config["audit"] = True
    output = project.run("videoscience", "worldreasonbench")
    assert "`batch` has no effect" in output and "judge_audit" in project.card("other", "videoscience")
    assert [start[3] for start in lines(tmp_path / "started")] == ["4,5"] * 2 and not survivors(tmp_path)
    assert {key for _, key in lines(tmp_path / "asked")} == {"EMPTY"}
    assert project.card("gen", "worldreasonbench")["coverage"]["scored"] == 1
    assert "Nothing to be done" in project.run("videoscience")

    project.run("videoscience", "--forceall")
    assert len(lines(tmp_path / "started")) == 2
    project.config["judge"]["max_frames"] = 3
    project.run(TARGET)
    assert len(lines(tmp_path / "started")) == 3 and project.card("other", "videoscience")["coverage"]["scored"] == 1


def test_a_server_is_not_started_on_fewer_gpus_than_it_needs(tmp_path):
    project = served(tmp_path, videoscience_config(tmp_path), serve_gpus=2)
    output = project.run(TARGET, "--resources", "gpu=1", fails=True)
    assert "needs 2 GPUs, but this run may use only 1. Pass `--resources gpu=2`" in output
    assert not lines(tmp_path / "started")


@pytest.mark.parametrize(
    ("habit", "words"),
    [
        ("crashes", ["ended with status 1", "CUDA out of memory"]),
        ("hangs", ["not ready after 3 s", "Loading the weights"]),
        ("dies", ["ended with status 3", "The engine is dead"]),
    ],
)
def test_a_server_that_fails_gives_the_end_of_its_log(tmp_path, habit, words):
    project = served(
        tmp_path, videoscience_config(tmp_path), habit, serve_timeout_seconds=3 if habit == "hangs" else 60
    )
    output = project.run(TARGET, fails=True)
    assert all(each in output for each in words) and "judge.skip" not in output and not survivors(tmp_path)


@pytest.mark.parametrize("how", ["the whole group", "snakemake alone", "interrupt while it loads"])
def test_no_server_outlives_a_killed_run(tmp_path, how):
    is_loading = how.startswith("interrupt")
    process = served(tmp_path, videoscience_config(tmp_path), "hangs" if is_loading else "stalls").start(TARGET)
    while not lines(tmp_path / ("started" if is_loading else "asked")):
        assert process.poll() is None
        time.sleep(0.05)
    assert len(survivors(tmp_path)) == 2
    if how == "the whole group":
        os.killpg(process.pid, signal.SIGKILL)
    else:
        os.kill(process.pid, signal.SIGINT if is_loading else signal.SIGKILL)
    deadline = time.monotonic() + 60
    while survivors(tmp_path) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not survivors(tmp_path)
    kill(process)
