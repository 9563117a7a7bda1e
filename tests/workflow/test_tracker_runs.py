"""Scoring targets send their scores to the trackers, and a tracker that is down costs nothing."""

import shutil

import pytest

from clips import memobench_config
from harness import Project
from tracker_readers import WandbServer, points_of, tensorboard_points


@pytest.mark.slow
def test_a_run_ends_well_without_its_tracker_and_the_next_sends_what_is_missing(tmp_path):
    config = memobench_config(tmp_path, generators=("step1", "step2"))
    config["generators"] = {"m": {"memobench": "step{step}", "table_step": "best"}}
    config |= {"trackers": {"tensorboard": "tb", "wandb": "p"}, "report": {"previews": False}}
    with WandbServer() as server:
        env = {"WANDB_MODE": "online", "WANDB_BASE_URL": server.url, "WANDB_API_KEY": "a1b2c3d4e5" * 4}
        project = Project(tmp_path, config, env=env | {"WANDB_INIT_TIMEOUT": "3", "HOME": str(tmp_path / "home")})
        server.refusing = ("graphql",)
        assert "Warning: Weights & Biases did not get the scores of memobench" in project.run()
        assert "was chosen on these cases" in (project.results / "report/index.html").read_text()
        points = points_of(project.results / "memobench/models.csv", "m", "memobench")
        shown = {"worldgauge/m/memobench": [(step, tag, pytest.approx(value)) for step, tag, value in points]}
        assert {step for step, _, _ in points} == {1, 2} and tensorboard_points(tmp_path / "tb") == shown

        server.refusing = ()
        assert "Warning: Weights" not in project.run("memobench")
        assert "Nothing to be done" in project.run("tables")
        shutil.rmtree(tmp_path / "tb")
        project.run("report")
        assert server.points == {"m on memobench": points} and tensorboard_points(tmp_path / "tb") == shown
