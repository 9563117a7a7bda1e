"""Figures in a whole run: their colours across benchmarks, the strip, and a bundle without it."""

import pytest

from clips import memobench_config
from figure_checks import pdf_colours, pdf_inches
from harness import Project
from worldgauge.cli.main import main


def as_bytes(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.fixture
def project(tmp_path):
    """Only the imported files say which models they hold."""
    (tmp_path / "memory.csv").write_text("Model,PSNR\nfirst,14\nsecond,13\n")
    (tmp_path / "science.csv").write_text("Model,immutability\nsecond,3\n")
    imports = [{"benchmark": "memobench", "path": "memory.csv"}, {"benchmark": "videoscience", "path": "science.csv"}]
    figures = {"width": "column", "metrics": {"memobench": ["PSNR"]}, "cases": {"memobench": ["002"]}}
    return Project(tmp_path, memobench_config(tmp_path) | {"imports": imports, "figures": figures})


@pytest.mark.parametrize(
    ("figures", "message"),
    [
        ({"cases": {"memobench": ["003"]}}, "this run scores no case '003'. It scores 001, 002."),
        ({"cases": {"videoscience": ["1"]}}, "figures.cases: no generator has videos for videoscience."),
    ],
)
def test_a_wrong_case_stops_the_run_before_any_work(project, figures, message):
    project.config["figures"] = figures
    assert message in project.run("tables", fails=True) and not (project.results / "memobench").exists()


@pytest.mark.slow
def test_colours_hold_across_benchmarks_and_a_bundle_remakes_all_but_the_strip(project, tmp_path):
    tables, science = project.results / "tables", project.results / "tables/figures/videoscience_scores.pdf"
    project.run(science)
    alone = science.read_bytes()
    assert pdf_colours(science) == {"#009e73"}  # the third model's, after gen and first

    project.run("tables", "bundle")
    assert science.read_bytes() == alone and pdf_inches(tables / "figures/memobench_strip.pdf")[0] == 3.25
    made = as_bytes(tables)
    assert main(["tables", str(project.results / "bundle.zip"), "--output", str(tmp_path / "again")]) == 0
    assert as_bytes(tmp_path / "again") == {name: data for name, data in made.items() if "_strip." not in name}
    assert main(["tables", str(project.results / "bundle.zip"), "--output", str(tables)]) == 0
    assert as_bytes(tables) == made

    del project.config["figures"]["cases"]
    project.config["figures"]["metrics"] = {"memobench": ["PSNR", "ORS"]}
    assert "Warning: The figure memobench_scores leaves out Object revisit score" in project.run("tables")
    assert not list(tables.glob("figures/*_strip.*"))
