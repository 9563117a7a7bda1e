"""The whole workflow on the official backbones, with random weights."""

import json
import shutil

import pytest

from clips import frame_folder, memobench_config, panning, video
from harness import ROOT, SAMPLES, Project, needs_samples, read_rows
from importing import assert_imports_back
from judging import videoscience_config
from random_weights import seeded_lpips, write_weights
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.memobench.metrics import OFFICIAL
from worldgauge.example.render import write_memobench_texts
from worldgauge.stages.pruning import prune_store

FAKES = {"PYTHONPATH": str(ROOT / "tests/support/fake_packages")}
SIZE = (160, 128)


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return write_weights(tmp_path_factory.mktemp("weights"))


@pytest.mark.slow
def test_all_fourteen_metrics_and_their_average(tmp_path, weights, server):
    config = memobench_config(tmp_path, clips=1, size=SIZE)
    synthetic = tmp_path / "data/Synthetic_processed"
    video(tmp_path / "gen/Synthetic/Street_001.mp4", size=SIZE, count=24)
    frame_folder(synthetic / "Street/Street_001/RGB1", panning(size=SIZE))
    (synthetic / "Synthetic_ExitReenter.csv").write_text(
        "video_folder,exits,re-enter,prompt\nStreet_001,4,7,A street.\n"
    )
    write_memobench_texts(tmp_path / "data")
    del config["memobench"]["metrics"]
    project = Project(
        tmp_path, config | {"backbones": {"weights": weights}, "judge": server.judge("gemini")}, env=FAKES
    )
    project.run("memobench")

    card, scores = project.card("gen"), project.scores("gen")
    assert len(OFFICIAL) == 14 and card["coverage"]["scored"] == 2
    assert scores["memobench_average"] == pytest.approx(sum(scores[metric.id] for metric in OFFICIAL) / 14)
    assert (scores["object_background"], scores["physics_adherence"]) == (0.5, 1)
    assert card["provenance"]["clip_activation"] == "gelu" and not card["official_benchmark_verified"]
    rows = project.rows("memobench/gen/eval_both.csv")
    assert rows["Street_001"]["ImageRewardScore"] and not rows["001"]["ImageRewardScore"]
    assert (rows["001"]["ATE_RotDeg"], rows["001"]["TotalGT_RotDeg"]) == ("0.0", "11.0")
    assert 0 < float(rows["001"]["GTRevisitSim"]) <= 100
    assert project.rows("memobench/gen/ors_scores.csv", "clip_id")["001"]["n_r_frames"] == "5"
    assert_imports_back(
        project, "memobench", "gen", "eval_both.csv", "ors_scores.csv", "vqa", "vqa/Street-1.csv", "../leaderboard.csv"
    )


@pytest.mark.slow
def test_other_weights_are_used_at_once(tmp_path, weights):
    project = Project(tmp_path, memobench_config(tmp_path, clips=1, metrics=["identity"]))
    project.config["backbones"]["weights"] = {"dinov2": weights["dinov2"]}
    project.run("memobench")
    project.config["backbones"]["weights"] = {"dinov2": weights["depth_anything"]}
    assert "depth_anything: " in project.run("memobench", fails=True)


@pytest.mark.slow
def test_vision_evidence_reaches_the_judge(tmp_path, weights, server, monkeypatch):
    config = videoscience_config(tmp_path, [])
    for name in ("science/1", "science/2", "references/vid_1_ref"):
        video(tmp_path / f"{name}.mp4", seed=len(name), size=SIZE, count=3)
    config["videoscience"] |= {"evidence": True, "reference_videos": "references"}
    project = Project(tmp_path, config | {"backbones": {"weights": weights}, "judge": server.judge()})
    project.run("videoscience")

    results = json.loads((project.results / "videoscience/gen/reports/vid_001/run_1/cv_metrics.json").read_text())[
        "results"
    ]
    assert sorted(results) == ["bytetrack", "clip4clip", "grounding_dino", "lpips", "raft"]
    assert (results["raft"]["num_pairs"], results["lpips"]["num_pairs"]) == (2, 3)
    assert results["grounding_dino"]["per_frame"][0]["num_detections"] > 0
    [request] = [seen.text for seen in server.seen if "Prompt 1" in seen.text]
    for module, field in (("raft", "mean_flow_magnitude"), ("lpips", "lpips_mean"), ("bytetrack", "coherence_score")):
        assert f'"{field}": {round(results[module][field], 2)}' in request
    assert "1 video(s) are judged without lpips evidence" in " ".join(project.card("gen", "videoscience")["notes"])

    stored = project.stored("features")
    shutil.rmtree(project.results / "videoscience/features")  # so that only the config speaks for them
    monkeypatch.chdir(tmp_path)
    prune_store(validate(project.config), drop_answers=False)
    assert stored and project.stored("features") == stored


@needs_samples
@pytest.mark.slow
def test_raft_and_lpips_match_the_reference_on_seeded_weights(tmp_path, weights):
    expected = next(row for row in read_rows(SAMPLES / "memobench/expected/seeded.csv") if row["id"] == "Barnyard_001")
    config = {
        "generators": {"gen": {"memobench": str(SAMPLES / "memobench/output" / expected["generator"])}},
        "memobench": {"data": str(SAMPLES / "memobench/data"), "metrics": ["motion", "lpips"], "mode": "synthetic"},
        "backbones": {"weights": {"raft": weights["raft"], "lpips": seeded_lpips(tmp_path / "lpips.pth")}},
    }
    project = Project(tmp_path, config)
    project.run("memobench")
    actual = project.rows("memobench/gen/eval_synthetic.csv")["Barnyard_001"]
    for column in list(expected)[2:]:
        assert float(actual[column]) == pytest.approx(float(expected[column]), abs=0.002), column
