import json

import pytest

from harness import SAMPLES, Project, needs_samples, read_rows
from judging import videoscience_config, write_pairs
from scripted_server import RUBRIC


@needs_samples
def test_published_tables_come_from_ratings_and_imports_alone(tmp_path):
    published = SAMPLES / "imports/memobench/leaderboard.csv"
    config = {"videoscience": {"human_ratings": str(SAMPLES / "videoscience/annotations.json")}}
    config["worldreasonbench"] = {"pairs": write_pairs(tmp_path, with_videos=False)}
    project = Project(tmp_path, config | {"imports": [{"benchmark": "memobench", "path": str(published)}]})
    output = project.run()
    assert "stray keys" in output and "outside 1 to 4" in output

    means = {}
    for row in read_rows(project.results / "videoscience/human_means.csv"):
        means.setdefault(row["generator"], {})[row["dimension"]] = {"mean": float(row["mean"]), "n": int(row["n"])}
    assert means == json.loads((SAMPLES / "videoscience/published_human_means.json").read_text())["means"]
    assert list(project.rows("worldreasonbench/human_elo.csv", "generator")) == ["a", "b", "c"]

    ours = [list(row.values())[:15] for row in read_rows(project.results / "tables/memobench.csv")]
    assert ours == [list(row.values()) for row in read_rows(published)]
    latex = (project.results / "tables/memobench.tex").read_text()
    assert r"\textbf{0.455}" in "".join(line for line in latex.splitlines() if line.startswith("SVC"))  # LPIPS
    assert r"\underline{0.482}" in "".join(line for line in latex.splitlines() if line.startswith("LingBot"))


def test_the_judge_is_compared_with_people_on_the_runs_that_both_rated(tmp_path, server):
    server.script = lambda seen: json.dumps({"scores": dict.fromkeys(RUBRIC, int(seen.text.split("Prompt ")[1][0]))})
    people = {1: [1, 4, 4], 2: [3, 1, 1], 3: [2, 1, 1], 4: [4, 1, 1]}
    (tmp_path / "people.json").write_text(
        json.dumps({n: dict.fromkeys(RUBRIC, {"GEN": runs}) for n, runs in people.items()})
    )
    config = videoscience_config(tmp_path, ["1", "2", "3", "4"], prompts=4) | {"judge": server.judge()}
    config["videoscience"]["human_ratings"] = "people.json"
    project = Project(tmp_path, config)
    project.run("videoscience")
    rows = read_rows(project.results / "videoscience/human_agreement.csv")
    [row] = [row for row in rows if (row["metric"], row["level"]) == ("videoscience_average", "item")]
    assert (float(row["kendall"]), float(row["spearman"]), row["n"]) == (pytest.approx(2 / 3, abs=1e-4), 0.8, "4")
