import subprocess
import sys

import pytest

from harness import Project, read_rows
from rated_pairs import REWARD, by_model, write_rated_pairs

MEASURES = ["With ties", "Without ties", "Induced accuracy", "Spearman"]
TABLE = "results/tables/worldrewardbench.csv"


def project_with(folder, judges):
    (folder / "my_reward.py").write_text(REWARD)
    return Project(folder, {"worldreasonbench": {"pairs": write_rated_pairs(folder), "judges": judges}})


def own_rows(folder):
    return {row["Judge"]: row for row in read_rows(folder / TABLE) if row["published"] == "False"}


def test_a_knowing_judge_scores_100_a_contrary_one_is_last_and_a_reward_stands_beside_them(tmp_path, server):
    server.script = by_model
    secret = {"extra_body": {"user": "a-private-text"}, "input_price": 1000, "output_price": 0}
    judges = {"contrary": server.judge(model="contrary"), "knows {all}": server.judge(model="knowing", **secret)}
    project_with(tmp_path, judges | {"mine": {"reward": "my_reward.py"}}).run(TABLE)

    rows = own_rows(tmp_path)
    assert list(rows) == ["knows {all}", "mine", "contrary"]
    for name in ("knows {all}", "mine"):
        assert [rows[name][column] for column in MEASURES] == ["100.00", "100.00", "100.00", "1.000"]
    assert [rows["contrary"][column] for column in MEASURES] == ["0.00", "0.00", "16.67", "-1.000"]
    tokens = sum(100 + 70 * len(seen.media) for seen in server.seen if seen.model == "knowing")
    assert [row["Cost"] for row in rows.values()] == [f"{tokens / 1000:.4f}", "", ""]
    assert [row["Position bias"] for row in rows.values()] == ["0.0", "", "16.7"]
    assert len(server.seen) == 2 * (6 + 2 * 6)
    files = [file for name in ("results", ".snakemake") for file in (tmp_path / name).rglob("*") if file.is_file()]
    assert not [file for file in files if b"a-private-text" in file.read_bytes()]


@pytest.mark.slow
def test_a_mistake_in_one_judge_stops_the_plan_and_the_run_before_another_is_asked(tmp_path, server):
    server.script = by_model
    judges = {"knowing": server.judge(model="knowing"), "mine": {"reward": "my_reward.py", "function": "brigthness"}}
    project = project_with(tmp_path, judges)
    assert "declares no reward brigthness" in project.run("plan", fails=True)
    assert "declares no reward brigthness" in project.run(TABLE, "--keep-going", fails=True)
    del judges["mine"]["function"]
    project.config["tables"] = {"columns": {"worldrewardbench": ["Kendall"]}}
    assert "no column 'Kendall'" in project.run(TABLE, "--keep-going", fails=True)
    assert not server.seen

    del project.config["tables"]
    project.run(TABLE)
    judges["first"] = server.judge(model="first")
    output = project.run(TABLE)
    assert "Asking the judge first" in output and "Asking the judge knowing" not in output


@pytest.mark.slow
def test_judges_are_planned_capped_paid_once_and_bundled(tmp_path, server):
    server.script = by_model
    judges = {"knowing": server.judge(model="knowing", max_requests=18)}
    project = project_with(tmp_path, judges)
    assert "judges.knowing: 18 request(s) to knowing" in project.run("plan") and not server.seen
    output = project.run("worldreasonbench")
    assert "Elo" not in output
    assert "knowing: 100.0% of 6 pair(s)" in output and "is older than" not in output

    judges["first"] = server.judge(model="first", max_requests=5)
    assert "judges.first: Reached the cap of 5 request(s) (its max_requests)" in project.run("tables", fails=True)
    judges["first"]["max_requests"] = 13
    project.run("all", "bundle")
    assert [seen.model for seen in server.seen] == 18 * ["knowing"] + 18 * ["first"]
    assert own_rows(tmp_path)["first"]["Position bias"] == "100.0"
    assert "judges against people" in (project.results / "report/index.html").read_text()

    command = [sys.executable, "-m", "worldgauge", "tables", "results/bundle.zip", "--output", "again"]
    subprocess.run(command, cwd=tmp_path, check=True)
    for name in ("worldrewardbench.csv", "worldrewardbench.md", "worldrewardbench.tex", "methods.tex", "contents.txt"):
        assert (tmp_path / "again" / name).read_bytes() == (project.results / "tables" / name).read_bytes()
