"""A Scorer gives the values of a real run on the same frames, and asks the judge the same."""

import json

import numpy as np
import pytest

from clips import animation, drifting, frame_folder, memobench_config, panning
from harness import Project
from judging import videoscience_config, worldreason_config
from worldgauge import Scorer
from worldgauge.io.outputs import write_csv
from worldgauge.settings.section import merged

QUESTION = {"ID": 1, "Question": "Does it move?", "Dimension": "Physics Adherence", "Dimension Polarity": "Positive"}
PLUGIN = "import worldgauge\n@worldgauge.metric(higher_is_better=True)\ndef rate(clip): return clip.fps\n"


def raw_scores(project, target):
    per_metric = project.card("gen", target)["metrics"]["per_metric"]
    return {name: score["raw_score"] for name, score in per_metric.items() if score["available"]}


def bodies(server):
    return sorted(json.dumps(seen.body, sort_keys=True) for seen in server.seen)


def test_memobench_groups(tmp_path):
    config = memobench_config(tmp_path, generators=(), clips=1, metrics=("pixel", "motion"))
    frames = drifting(panning(count=10), 0.7)
    frame_folder(tmp_path / "gen/Real/001", frames)
    project = Project(tmp_path, config | {"generators": {"gen": {"memobench": str(tmp_path / "gen")}}})
    project.run("results/memobench/gen/scorecard.json")
    with Scorer(config) as scorer:
        scores = scorer.score("memobench", "001", np.stack(frames))
        assert scores == raw_scores(project, "memobench") and {"gt_all_psnr", "motion_smoothness"} < scores.keys()
        assert scorer.score("memobench", "001", frames[::-1])["gt_all_psnr"] != scores["gt_all_psnr"]


@pytest.mark.slow
def test_all_three_benchmarks_with_a_judge_and_a_plugin(tmp_path, server):
    frames = drifting(panning(count=30), 0.7)
    config = merged(videoscience_config(tmp_path, [], prompts=1), worldreason_config(tmp_path, cases=1))
    config |= memobench_config(tmp_path, generators=(), clips=1, metrics=("camera", "vqa"), count=30)
    write_csv(tmp_path / "data/vqa_questions/failure-cases.csv", [{"scene": "Real", "video_id": 1, "folder": "001"}])
    write_csv(tmp_path / "data/vqa_questions/Real-1-questions.csv", [{"Final questions": json.dumps([QUESTION])}])
    (tmp_path / "mine.py").write_text(PLUGIN)
    config["worldreasonbench"]["judge"] = {"media": "video"}
    config |= {"judge": server.judge(), "plugins": [str(tmp_path / "mine.py")]}
    cases = {"memobench": ("001", None), "videoscience": ("1", 10), "worldreasonbench": ("1-a-0", None)}
    frame_folder(tmp_path / "gen/memobench/Real/001", frames)
    animation(tmp_path / "gen/videoscience/1.apng", frames, duration=100, format="PNG")
    frame_folder(tmp_path / "gen/worldreasonbench/1-a-0", frames)
    project = Project(tmp_path, config | {"generators": {"gen": {name: f"gen/{name}" for name in cases}}})
    project.run(*(f"results/{target}/gen/scorecard.json" for target in cases))
    asked = bodies(server)
    server.seen.clear()
    with Scorer(config) as scorer:
        for target, (case, fps) in cases.items():
            scores = scorer.score(target, case, frames, fps)
            assert scores == raw_scores(project, target) and scores["rate"] == (fps or 16)
            assert {"physics_adherence", "videoscience_average", "score_pr"} & scores.keys()
    assert bodies(server) == asked
