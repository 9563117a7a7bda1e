"""Leaderboards, tables and figures, with names that try to be markup."""

import pytest

from clips import memobench_config, video
from harness import Project
from judging import worldreason_config
from latex import PAGES, compiled
from scripted_server import ScriptedServer
from worldgauge.settings.section import merged

ODD = r"=[a]|*b* <img src=x onerror=alert(1)> $x^2$ \input{c}_#%&~ é水α"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("publication")
    config = merged(memobench_config(folder, ["gen", ODD], clips=3), worldreason_config(folder))
    config["memobench"]["controls"] = ["frozen", "black", "shuffled", "ground_truth"]
    config["generators"][ODD]["worldreasonbench"] = config["generators"]["gen"]["worldreasonbench"]
    (folder / ODD / "Real/003.mp4").unlink()

    with ScriptedServer() as server:
        project = Project(folder, config | {"judge": server.judge()})
        project.run("tables")
    return project


def test_every_table_compiles_as_latex(project, tmp_path):
    tables = [path.read_text() for path in project.results.glob("*/*.tex") if not path.name.endswith(".body.tex")]
    assert len(tables) >= 8 and not any("Overfull" in compiled(tables, tmp_path, page=page) for page in PAGES)


def test_controls_show_floor_and_ceiling_but_take_no_rank(project):
    board = project.rows("memobench/leaderboard.csv", "Model")
    assert (board["control-ground_truth"]["GT_ALL_PSNR"], board["control-ground_truth"]["rank"]) == ("99.0", "")
    assert [
        project.rows(f"memobench/control-{name}/manifest.csv")["001"]["flag"]
        for name in ("frozen", "black", "shuffled")
    ] == [
        "frozen",
        "black",
        "",
    ]
    assert not board["gen"]["interval_low"] and "too few" in board["gen"]["interval_reason"]
    assert [row["rank"] for row in board.values()] == ["1", "", "", "", "", ""] and f"'{ODD}" in board


def test_the_reason_for_no_rank_travels_with_every_form_of_a_ranking(project):
    for name in ("memobench/leaderboard", "tables/memobench", "tables/consensus"):
        for suffix in ("csv", "md", "tex"):
            text = (project.results / f"{name}.{suffix}").read_text()
            assert "it lacks 1 of the 3 cases" in text and "2 of 3" in text
    assert "it lacks" not in (project.results / "worldreasonbench/leaderboard.csv").read_text()


def test_figures_and_the_papers_point_wise_scale(project):
    names = ["memobench_phases", "memobench_scores", "worldreasonbench_scores", "worldreasonbench_static_dynamic"]
    assert sorted(path.name for path in project.results.glob("tables/figures/*")) == [
        f"{n}.{s}" for n in names for s in ("pdf", "png")
    ]
    assert project.rows("tables/worldreasonbench_pointwise.csv", "Model")["gen"]["World-Knowledge"] == "55.0"


@pytest.mark.slow
def test_rankings_never_claim_more_than_was_compared(tmp_path):
    def clips(name, scores):
        (tmp_path / f"{name}.csv").write_text("id,GT_ALL_PSNR\n" + "".join(f"{n},{s}\n" for n, s in enumerate(scores)))
        return {"benchmark": "memobench", "path": f"{name}.csv"}

    (tmp_path / "alone.csv").write_text("metric_id,score\nvideoscience_average,0.5\n")
    imports = [clips("easy", [30] * 12), clips("full", [35] * 12 + [5] * 12), clips("twin", [35] * 12 + [5] * 12)]
    config = memobench_config(tmp_path, clips=1) | {
        "imports": [*imports, {"benchmark": "videoscience", "path": "alone.csv"}]
    }
    config["memobench"]["controls"] = ["frozen"]
    video(tmp_path / "gen/Real/001.mp4", seed=7)
    project = Project(tmp_path, config)
    project.run("tables")
    board = project.rows("memobench/leaderboard.csv", "Model")
    assert (board["easy"]["rank"], board["easy"]["not_ranked"]) == ("", "it lacks 12 of the 24 cases")
    consensus = {name: row["Consensus"] for name, row in project.rows("tables/consensus.csv", "Model").items()}
    assert (consensus["full"], consensus["twin"], consensus["easy"], consensus.get("alone", "")) == ("1", "1", "", "")
    assert project.rows("tables/memobench_controls.csv", "Metric")["PSNR"]["Beats every generator"] == "frozen"
