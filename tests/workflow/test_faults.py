"""Bad input gets a clear reason, and costs no other clip its result."""

import fcntl

import pytest

from clips import arm, faulty_ffmpeg, memobench_config, panning, video
from harness import Project
from worldgauge.run_state import RunState


def test_bad_clips_are_named_and_the_rest_are_scored(tmp_path):
    name = "Wan 2.2 é {x} <i>"
    project = Project(tmp_path, memobench_config(tmp_path / "in {put}", [name], clips=7) | {"results": "out {1}"})
    folder = tmp_path / "in {put}" / name / "Real"
    (folder / "002.mp4").rename(folder / "two.mp4")
    (folder / "003.mp4").write_bytes(b"")
    video(folder / "004.mp4", count=3)
    (tmp_path / "in {put}/data/Real_Raw/005/005.mp4").write_bytes(b"not a video")
    video(folder / "006.mp4", [panning()[0]] * 12)

    output = project.run("memobench")
    for said in ("3 of 7 clips are usable", "missing: 002", "unrecognised: Real/two.mp4", "frozen: 006"):
        assert said in output
    card, rows = project.card(name), project.rows(f"memobench/{name}/eval_both.csv")
    reasons = {failure["id"]: failure["reason"] for failure in card["coverage"]["failed"]}
    assert (card["coverage"]["expected"], card["coverage"]["scored"], card["coverage"]["missing"]) == (
        7,
        3,
        ["002"],
    )
    assert "empty" in reasons["003"] and "at least 5" in reasons["004"] and "ground truth" in reasons["005"]
    scored = [float(rows[clip]["GT_ALL_PSNR"]) for clip in ("001", "006", "007")]
    assert card["metrics"]["per_metric"]["gt_all_psnr"]["raw_score"] == pytest.approx(sum(scored) / 3)
    assert (rows["003"]["GT_ALL_PSNR"], rows["003"]["error"]) == ("", "the file is empty")
    assert card["metrics"]["per_metric"]["gt_all_lpips"]["score"] is None
    assert not card["leaderboard_valid"]
    assert "Nothing to be done" in project.run("memobench")

    project.config["strict"] = True
    assert "`strict` is set" in project.run("memobench", fails=True)
    assert project.rows(f"memobench/{name}/manifest.csv")["002"]["status"] == "missing"


def test_a_plain_rerun_makes_up_for_a_fault_of_the_machine(tmp_path):
    env = {"IMAGEIO_FFMPEG_EXE": str(faulty_ffmpeg(tmp_path))}
    project = Project(tmp_path, memobench_config(tmp_path), env=env)
    arm(tmp_path, "kill -KILL $$", when="*gen/Real/002.mp4*framecrc*")
    assert "a fault of the machine" in project.run("check")
    assert project.rows("memobench/gen/manifest.csv")["002"]["status"] == "failed"
    assert "2 of 2 clips are usable" in project.run("check")
    assert project.rows("memobench/gen/manifest.csv")["002"]["status"] == "ok"


def test_folders_without_an_expected_name_stop_the_run_before_any_features(tmp_path):
    project = Project(tmp_path, memobench_config(tmp_path, ["odd", "empty"], clips=1))
    (tmp_path / "odd/Real/001.mp4").rename(tmp_path / "odd/Real/sample-a.mp4")
    (tmp_path / "empty/Real/001.mp4").unlink()
    output = project.run("memobench", fails=True)
    for said in ("expected: Real/001.mp4", "found:    Real/sample-a.mp4", "found:    nothing"):
        assert said in output
    assert not (project.results / "memobench/features").exists()


def test_a_config_mistake_is_one_message(tmp_path):
    output = Project(tmp_path, {"memobnch": {}}).run(fails=True)
    assert "Did you mean `memobench`?" in output and "Traceback" not in output


def test_a_target_without_inputs_says_so(tmp_path):
    output = Project(tmp_path, memobench_config(tmp_path, clips=1)).run("videoscience", fails=True)
    assert "the config has nothing for videoscience" in output and "Traceback" not in output


def test_a_dry_run_imports_no_torch(tmp_path):
    config = memobench_config(tmp_path, clips=1, metrics=["identity"])
    output = Project(tmp_path, config, env={"PYTHONPROFILEIMPORTTIME": "1"}).run("--dry-run")
    imported = {line.rpartition("|")[2].strip() for line in output.splitlines() if line.startswith("import time")}
    assert "worldgauge.workflow.project" in imported
    assert not imported & {"torch", "transformers", "cv2", "matplotlib", "openai"}


def test_two_runs_cannot_write_one_results_folder(tmp_path):
    project = Project(tmp_path, memobench_config(tmp_path, clips=1))
    project.results.mkdir()
    with open(project.results / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another run is writing" in project.run("check", fails=True)


def test_a_cluster_job_whose_run_has_ended_touches_no_output(tmp_path):
    project = Project(tmp_path, memobench_config(tmp_path, clips=1))
    project.env = {RunState.of(project.results, project.results / "cache").id_variable: "an-ended-run"}
    output = project.run("check", "--mode", "remote", fails=True)
    assert "the run that submitted this job has ended" in output and not project.results.exists()
