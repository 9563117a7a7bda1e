"""The judge's memory score, from the example's videos to the tables, the report and the data frames."""

import pytest

import worldgauge
from harness import Project
from seeing_judge import recall, remembering
from worldgauge.example.render import render_example

GENERATORS = ("faithful", "stale", "never-turns")


@pytest.mark.slow
def test_it_stands_beside_the_official_scores_only_while_the_judge_passes(tmp_path, server):
    render_example(tmp_path)
    config = {
        "generators": {name: {"memobench": f"{name}/memobench"} for name in GENERATORS},
        "memobench": {"data": "memobench", "metrics": ["pixel", "judged_memory"]},
        "backbones": {"preset": "portable"},
        "judge": server.judge(),
    }
    project, server.script = Project(tmp_path, config), remembering
    project.run("tables", "report")
    assert [project.scores(name)["judged_memory"] for name in GENERATORS] == [1, 0.5, 0]
    assert "Judged memory" in (project.results / "tables/memobench_memory.md").read_text()
    assert "judged" not in (project.results / "tables/memobench_submission.csv").read_text().lower()
    answers = worldgauge.load(project.results).answers.query("generator == 'stale' and item == '001'")
    assert dict(zip(answers.question, answers.answer, strict=True)) == {"same_subject": "Yes", "state_moved_on": "No"}
    average = project.scores("stale")["memobench_average"]

    server.script, config["judge"] = (lambda _: recall(True, True)), server.judge(server_name="agreeable")
    assert project.run("tables", "report").count("No memory score: the judge did not tell") == 1
    assert "judged_memory" not in project.scores("stale") and project.scores("stale")["memobench_average"] == average
    for page in ("tables/memobench_memory.md", "report/index.html"):
        assert "No memory score" in (project.results / page).read_text()
