"""Own scenes go from a table to a report, and never pass for the benchmark."""

import pytest

from clips import video
from harness import Project, edit
from own_scenes import add_scene, drafting_judge
from worldgauge.benchmarks.memobench.metrics import OFFICIAL

TITLE = "Own scenes, by MemoBench"


@pytest.mark.slow
def test_questions_are_drafted_edited_and_scored_apart_from_the_benchmark(tmp_path, server):
    server.script = drafting_judge
    for name, prompt in {"cart": "A cart", "kettle": ""}.items():
        add_scene(name, prompt, folder=tmp_path / "set")
    section = {"clips": "set/scenes.csv", "metrics": ["pixel", "vqa"]}
    project = Project(tmp_path, {"memobench": section, "judge": server.judge(max_frames=2)})
    assert "1 of 2 scene(s) have a usable bank" in project.run("questions")

    for seed, path in enumerate(["a/cart", "a/kettle", "b/cart", "b/kettle"]):
        video(tmp_path / f"{path}.mp4", seed=seed)
    columns = ",".join(metric.column for metric in OFFICIAL)
    (tmp_path / "board.csv").write_text(f"Model,{columns}\n" + "".join(f"{name}{',0.5' * 14}\n" for name in "xyz"))
    section["controls"] = ["frozen"]
    project.config |= {
        "generators": {name: {"memobench": name} for name in "ab"},
        "imports": [{"benchmark": "memobench", "path": "board.csv"}],
        "baselines": "published",
    }
    assert "run `questions` before" in project.run("questions", "memobench", fails=True)
    project.run()
    card = project.card("a")
    assert not (card["leaderboard_valid"] or card["official_benchmark_verified"]) and TITLE in card["benchmark"]["name"]
    scores = card["metrics"]["per_metric"]
    assert (scores["physics_adherence"]["sample_count"], scores["gt_all_psnr"]["sample_count"]) == (1, 2)
    rows = project.rows("memobench/leaderboard.csv", "Model")
    assert {name for name, row in rows.items() if row["rank"]} == {"a", "b"}
    assert rows["x"]["not_ranked"] == "it was not scored on these scenes"
    assert not list(project.results.glob("tables/*submission*"))
    for file in [*project.results.glob("tables/memobench*.md"), project.results / "report/index.html"]:
        assert TITLE in file.read_text() and "CogVideoX" not in file.read_text()

    server.seen.clear()
    edit(tmp_path / "set/scenes_questions.csv", "Physics Adherence 1 of A cart", "Is it hopeless")
    project.run("results/memobench/a/scorecard.json")
    assert ["Is it hopeless?" in seen.text for seen in server.seen] == [True]
    assert (scores["physics_adherence"]["score"], project.scores("a")["physics_adherence"]) == (1, 0.8)
