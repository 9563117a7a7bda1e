"""The audit, controls, a second judge and a spot check, as they reach scorecards, tables and the report."""

import csv
import json
import re

import openpyxl
import pytest
from PIL import Image

from clips import video
from harness import Project, edit, read_rows
from judging import videoscience_config, worldreason_config
from scripted_server import RUBRIC, ScriptedServer
from seeing_judge import seeing, varied
from worldgauge.settings.section import merged

PROMPTS = 10


def two_generators(folder, prompts=PROMPTS):
    config = videoscience_config(folder, [f"vid_{n + 1}" for n in range(prompts)], prompts)
    for number in range(prompts):
        video(folder / f"rival/vid_{number + 1}.mp4", seed=50 + number, count=6)
    config["generators"]["rival"] = {"videoscience": str(folder / "rival")}
    return config


def ranks(project):
    return {name: row["rank"] for name, row in project.rows("videoscience/leaderboard.csv", "Model").items()}


@pytest.mark.slow
def test_a_judge_loses_its_ranks_by_failing_the_audit_and_wins_them_back_by_passing(tmp_path, server):
    server.script = seeing(share_seen=0.5)
    project = Project(tmp_path, two_generators(tmp_path, 2) | {"judge": server.judge(max_frames=4)})
    project.run("videoscience")
    assert sorted(ranks(project).values()) == ["1", "2"] and len(server.seen) == 4

    project.config["audit"] = True
    assert re.search(r"(?s)failed its audit.*new judge.server_name", project.run("audit"))
    assert json.loads((project.results / "audit/audit.json").read_text())["passed"] is False
    project.run()
    assert set(ranks(project).values()) == {""} and not project.card("gen", "videoscience")["judge_audit"]["passed"]
    for name in (
        "tables/videoscience.md",
        "tables/videoscience.tex",
        "videoscience/leaderboard.md",
        "report/index.html",
    ):
        text = (project.results / name).read_text()
        assert "the judge failed its audit" in text and not re.search(r"(\*\*|textbf\{)\d", text), name
    assert "frames may be dropped" in text  # the report also says how

    server.script, project.config["judge"]["server_name"] = seeing(), "mended"
    assert "The audit: 48 request(s)" in project.run("plan")
    assert "passed its audit, with 40 of 40" in project.run("videoscience")
    assert sorted(ranks(project).values()) == ["1", "2"]


def test_the_audit_needs_only_a_judge(tmp_path, server):
    server.script = seeing()
    project = Project(tmp_path, {"judge": server.judge(max_frames=4)})
    assert "passed its audit" in project.run("audit")
    assert "names nothing to score" in project.run(fails=True)


@pytest.mark.slow
def test_controls_a_second_judge_and_ratings_that_never_vary(tmp_path, server):
    config = merged(two_generators(tmp_path, 3), worldreason_config(tmp_path, controls=["black", "frozen"]))
    config["videoscience"]["controls"] = ["black"]
    cases = json.loads((tmp_path / "qa.json").read_text())
    Image.new("RGB", (65, 49), "red").save(tmp_path / "start.png")
    (tmp_path / "qa.json").write_text(json.dumps([cases[0] | {"image": "start.png"}, cases[1]]))

    def second_script(seen):
        return '{"score": 0}' if "Mark their answer" in seen.text and "1-a-1 detail?" in seen.text else varied(seen)

    with ScriptedServer(second_script) as second:
        project = Project(tmp_path, config | {"judge": server.judge(), "second_judge": second.judge(model="second")})
        assert "VideoScience-Bench, second judge: 6 request(s) to second" in project.run("plan")
        output = project.run("videoscience", "worldreasonbench")
    assert "gives every clip the same score" in output and set(ranks(project).values()) == {""}
    assert "scripted and second differ on 1 of 16 verdicts" in output
    [difference] = read_rows(project.results / "second_judge/worldreasonbench/differences.csv")
    assert [difference[key] for key in ("clip", "text", "first", "second")] == ["1-a-1", "1-a-1 detail?", "1", "0"]
    agreement = project.rows("second_judge/worldreasonbench/agreement.csv", "metric")
    assert (agreement["qa_accuracy"]["same"], agreement["fidelity_score"]["same"]) == ("0.875", "0.5")
    assert len(read_rows(project.results / "second_judge/videoscience/ranks.csv")) == 12

    assert project.card("control-black", "videoscience")["coverage"]["scored"] == 3
    manifest = project.rows("worldreasonbench/control-frozen/manifest.csv")
    assert manifest["1-a-0"]["flag"] == "frozen" and "input image was not found" in manifest["1-a-1"]["reason"]
    assert project.rows("worldreasonbench/leaderboard.csv", "Model")["control-black"]["source"] == "control"


def test_an_embedded_second_judges_weights_are_checked_and_fetched_ahead(tmp_path, server):
    judges = {"judge": server.judge(), "second_judge": {"provider": "embedded", "model": str(tmp_path / "model")}}
    project = Project(tmp_path, two_generators(tmp_path, 1) | judges)
    output = project.run("videoscience", fails=True)
    assert "(for the second judge)" in output and "no such file or folder" in output and not server.seen

    (tmp_path / "model").mkdir()
    (tmp_path / "model/config.json").write_text("{}")
    project.run("weights")
    fetched = json.loads((project.results / "videoscience/weights/second_judge.json").read_text())
    assert fetched["path"] == str(tmp_path / "model")


@pytest.mark.slow
def test_a_spot_check_from_a_blind_sheet_to_corrected_scores(tmp_path, server):
    config = two_generators(tmp_path) | {"judge": server.judge(max_frames=2), "spot_check": {"videos": 9}}
    project, folder = Project(tmp_path, config), tmp_path / "results/spot_check/videoscience"
    assert "18 video(s) to check" in project.run("spot_check") and not server.seen
    with open(folder / "sheet.csv", encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert {f"{row[0]}.mp4" for row in rows} == {path.name for path in (folder / "videos").glob("*.mp4")}
    assert len(rows) == 90 and "rival" not in (folder / "sheet.csv").read_text()

    # People give 2 throughout, and leave one of the rival's videos half done and another untouched.
    key = json.loads((folder / ".key.json").read_text())
    half, untouched = [code for code, drawn in key.items() if drawn["generators"] == ["rival"]][:2]
    book = openpyxl.Workbook()
    book.active.append(header)
    for row in reversed(rows):
        is_blank = row[0] == untouched or (row[0], row[1]) == (half, "coherence")
        book.active.append([*row[:-1], None if is_blank else 2])
    book.save(folder / "sheet.xlsx")
    output = project.run("spot_check", "tables")
    assert "7 video(s) are checked in full, and a correction needs 8" in output
    corrected = project.card("gen", "videoscience")["corrected"]["videoscience_average"]
    assert corrected["value"] == pytest.approx(2) and corrected["low"] < 2 < corrected["high"] < 2.65
    assert project.scores("gen", "videoscience")["prompt_consistency"] == (RUBRIC["prompt_consistency"] - 1) / 3
    assert project.card("rival", "videoscience")["corrected"]["immutability"]["checked"] == 8
    assert "as corrected by 9 checked videos" in (project.results / "tables/videoscience.md").read_text()

    filled = (folder / "sheet.xlsx").read_bytes()
    project.config["spot_check"]["videos"] = 10
    project.run("spot_check", "--forceall")
    assert (folder / "sheet.xlsx").read_bytes() == filled and len(read_rows(folder / "sheet-2.csv")) == 10
    assert len(server.seen) == 20

    # Answers follow the video and its question, not the generator's name.
    project.config["generators"]["renamed"] = project.config["generators"].pop("gen")
    edit(tmp_path / "experiments.csv", f"Outcome {key[half]['clip']},", "Another outcome,")
    assert "its questions have changed" in project.run("spot_check")
    corrected = [row for row in read_rows(folder / "corrected.csv") if row["generator"] == "renamed"]
    assert {row["checked"] for row in corrected} == {"8"}
    project.config["spot_check"]["seed"] = 1
    sheets = sorted(folder.glob("sheet*"))
    assert "no answer is about a video of this sample" in project.run("spot_check", fails=True)
    assert sorted(folder.glob("sheet*")) == sheets
