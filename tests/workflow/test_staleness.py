"""No result of another config, another folder or other code passes for a current one."""

import json
import shutil

import pytest

from clips import memobench_config, video
from harness import Project, copy_of_checkout, edit
from judging import videoscience_config
from scripted_server import RUBRIC

RATINGS = {"X": 2, "Y": 4}
TARGET = "videoscience_score"


@pytest.fixture
def judged_by(tmp_path, server):
    """Projects in several working folders, all with the same results folder."""
    server.script = lambda seen: json.dumps({"scores": dict.fromkeys(RUBRIC, RATINGS[seen.body["model"]])})
    config = videoscience_config(tmp_path) | {"results": str(tmp_path / "results")}
    return lambda model, folder="a": Project(tmp_path / folder, config | {"judge": server.judge(model=model)})


def rating(project):
    return project.card("gen", "videoscience")["metrics"]["per_metric"]["immutability"]["raw_score"]


def test_a_second_working_folder(judged_by, server):
    a, b = judged_by("X"), judged_by("Y", "b")
    a.run(TARGET)
    assert "judge.model changed: judge_videoscience" in b.run(TARGET)
    assert rating(b) == RATINGS["Y"]
    a.run("check")
    a.run(TARGET)
    assert rating(a) == RATINGS["X"] and len(server.seen) == 4
    assert "Nothing to be done" in judged_by("X", "b").run(TARGET)


def test_a_restored_backup_whole_or_in_part(judged_by, server, tmp_path):
    x, y = judged_by("X"), judged_by("Y")
    x.run(TARGET)
    backup = shutil.copytree(x.results, tmp_path / "backup")
    y.run(TARGET)
    shutil.copytree(backup, x.results, dirs_exist_ok=True)
    assert rating(y) == RATINGS["X"]
    y.run(TARGET)
    assert rating(y) == RATINGS["Y"]

    shutil.copyfile(backup / "videoscience/gen/scorecard.json", x.results / "videoscience/gen/scorecard.json")
    y.run(TARGET)
    assert rating(y) == RATINGS["Y"] and len(server.seen) == 4


def test_lost_records_of_snakemake_cost_nothing_and_hide_nothing(judged_by):
    x, y = judged_by("X"), judged_by("Y")
    x.run(TARGET)
    shutil.rmtree(x.folder / ".snakemake")
    assert "Nothing to be done" in x.run(TARGET)
    assert "judge_videoscience" in y.run(TARGET, "--dry-run")
    assert "Nothing to be done" in x.run(TARGET)
    y.run(TARGET)
    assert rating(y) == RATINGS["Y"]


def test_one_scorecard_pays_for_one_generator_and_the_graph_stays_the_same(tmp_path, server):
    config = videoscience_config(tmp_path) | {"judge": server.judge()}
    video(tmp_path / "other/1.mp4", seed=7)
    config["generators"]["Other, 14B"] = {"videoscience": "other"}
    project = Project(tmp_path, config)

    def graph():
        return sorted(line for line in project.run("--rulegraph").splitlines() if "label" in line or "->" in line)

    before = graph()
    project.run("results/videoscience/Other, 14B/scorecard.json")
    assert len(server.seen) == 1 and project.card("Other, 14B", "videoscience")["coverage"]["scored"] == 1
    assert not (project.results / "videoscience/gen/judge").exists()
    assert len(before) > 20 and len(graph()) == len(before)
    assert "no generator nobody" in project.run("results/videoscience/nobody/scorecard.json", fails=True)


@pytest.mark.slow
def test_edited_code_and_upgraded_packages_are_used_and_named(tmp_path):
    home = copy_of_checkout(tmp_path / "checkout")
    project = Project(tmp_path, memobench_config(tmp_path, clips=1), home)
    project.run("memobench_score")
    psnr = project.scores("gen")["gt_all_psnr"]
    module = home / "src/worldgauge/backbones/psnr_ssim.py"

    edit(module, "def psnr(", "# A remark.\ndef psnr(")
    assert "0 computed, 1 reused" in project.run("memobench_score")

    edit(module, "10 * math.log10", "20 * math.log10")
    project.run("memobench_score")
    assert project.scores("gen")["gt_all_psnr"] == pytest.approx(2 * psnr, abs=1e-5)

    (upgrade := tmp_path / "upgrade/opencv_python_headless-99.0.dist-info").mkdir(parents=True)
    (upgrade / "METADATA").write_text("Name: opencv-python-headless\nVersion: 99.0\n")
    project.env["PYTHONPATH"] = str(upgrade.parent)
    assert "1 computed, 0 reused" in project.run("memobench_score")
    [made_with] = project.card("gen")["provenance"]["features"]["pixel"]
    assert made_with["packages"]["opencv-python-headless"] == "99.0"

    # A scorecard that is written in another env still names the packages that made its features.
    project.env.clear()
    project.run("results/memobench/gen/scorecard.json", "--force", "--allowed-rules", "scorecard")
    assert project.card("gen")["provenance"]["versions"]["opencv-python-headless"] == "99.0"
