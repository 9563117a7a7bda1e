"""What is recomputed, and what is not."""

import shutil

import pytest

from clips import frame_folder, memobench_config, panning, video
from harness import Project


@pytest.mark.slow
def test_only_what_changed_is_recomputed(tmp_path):
    project = Project(tmp_path, memobench_config(tmp_path, ["a", "b"], clips=4) | {"clips_per_shard": 2})
    (tmp_path / "b/Real/002.mp4").unlink()
    frames = frame_folder(tmp_path / "b/Real/002", panning())
    assert "4 of 4" in project.run("memobench")
    before, untouched = project.stored("features"), project.scores("b")
    assert "Nothing to be done" in project.run("memobench")

    (project.results / "memobench/a/eval_both.csv").unlink()
    assert "rule memobench_features:" not in project.run("memobench")
    assert (project.results / "memobench/a/eval_both.csv").exists()

    video(tmp_path / "a/Real/001.mp4", seed=99)
    output = project.run("memobench")
    assert output.count("rule memobench_features:") == 1 < len(list(project.results.glob("memobench/clips/*.json")))
    assert len(project.stored("features").items() - before.items()) == 1
    assert project.scores("b") == untouched

    frame_folder(frames, panning(seed=5, count=1))
    project.run("memobench")
    assert len(project.stored("features").items() - before.items()) == 2
    assert project.scores("b") != untouched

    del project.config["generators"]["b"]
    assert "not part of these results: results/memobench/b/" in project.run("memobench")
    assert "a: 4 of 4 clips are usable" in project.run("check")


@pytest.mark.slow
def test_changes_made_together_are_all_seen_even_if_snakemake_has_lost_its_records(tmp_path):
    project = Project(tmp_path, memobench_config(tmp_path, clips=4) | {"clips_per_shard": 2})
    project.run("memobench")
    shutil.rmtree(tmp_path / ".snakemake")
    video(tmp_path / "gen/Real/001.mp4", seed=98)
    project.config["memobench"]["max_side"] = 48
    output = project.run("memobench")
    assert output.count("rule probe_clips:") == 1 and len(project.stored("features")) == 8


@pytest.mark.slow
def test_a_killed_run_resumes_and_no_sharding_or_company_changes_a_number(tmp_path):
    config = memobench_config(tmp_path, ["a", "b"], clips=8, metrics=["pixel", "camera"])
    killed = Project(tmp_path / "killed", config)
    killed.kill_when(lambda: len(killed.stored("features")) >= 3, "memobench")
    finished = killed.stored("features")
    assert not (killed.results / "memobench/a/scorecard.json").exists()
    killed.run("memobench")
    assert finished.items() < killed.stored("features").items()

    alone = Project(tmp_path / "alone", config | {"clips_per_shard": 4, "generators": {"b": config["generators"]["b"]}})
    alone.run("memobench")
    assert alone.rows("memobench/b/eval_both.csv") == killed.rows("memobench/b/eval_both.csv")
    assert alone.card("b")["metrics"] == killed.card("b")["metrics"]
