"""Which files are ours, and what commands do about the others."""

import json
import shutil
from contextlib import suppress

import pytest

from harness import ROOT
from worldgauge.cli.main import main
from worldgauge.errors import UserError
from worldgauge.locks import locked
from worldgauge.ownership.own_files import OwnFiles, making
from worldgauge.workflow.start import make_room
from worldgauge.workflow.summary import remove_unlisted

BUNDLE = str(ROOT / "tests/frozen/bundle-1.zip")


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def content(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def results(tmp_path):
    """With a page and a folder that a job made."""
    folder = tmp_path / "results"
    OwnFiles(folder).take_over()
    with making(folder, "job", [folder / "report/index.html", folder / "report/figures"]):
        put(folder / "report/index.html", "page")
        put(folder / "report/figures/any name.png", "figure")
    return folder


@pytest.mark.parametrize("name", ["notes.txt", ".hidden", "deep/er.png", "memobench_scores.png"])
def test_a_users_file_in_our_folder_stops_a_rerun_and_one_beside_it_does_not(results, name):
    due = [results / "report/index.html", results / "report/figures"]
    put(results / "report" / name), put(results / "report/figures/.DS_Store")
    make_room(results, due)
    mine, before = put(results / "report/figures" / name), content(results)
    with pytest.raises(UserError, match=f"1 file.*: {mine}. They are untouched. Move them away, or set another"):
        make_room(results, due)
    assert content(results) == before


def test_a_link_of_the_users_is_theirs_even_if_it_leads_nowhere(results):
    (results / "bundle.zip").symlink_to("elsewhere.zip")
    assert OwnFiles(results).foreign([results / "bundle.zip"]) == [results / "bundle.zip"]


def test_a_copy_and_a_link_to_it_are_ours(results, tmp_path):
    copy = shutil.copytree(results, tmp_path / "copy", copy_function=shutil.copyfile)
    (tmp_path / "link").symlink_to(copy)
    for folder in (copy, tmp_path / "link"):
        assert OwnFiles(folder).foreign([copy / "report"]) == OwnFiles(folder).edited([copy / "report"]) == []


def test_an_edited_result_is_set_aside_and_an_intact_one_is_not(results, capsys):
    put(results / "report/index.html", "reworded")
    make_room(results, [results / "report/index.html", results / "report/figures"])
    [(name, kept)] = content(results / "edited").items()
    assert (
        name.endswith("/report/index.html") and kept == b"reworded" and "report/index.html" in capsys.readouterr().err
    )


def test_what_a_killed_or_failed_job_left_is_ours_and_nothing_else_there(results):
    reports = results / "videoscience/gen/reports"
    killed = making(results, "another", [reports], [results / "logs/another.log"])
    killed.__enter__()
    put(reports / "vid_001/run_1/report.json"), put(results / "logs/another.log")
    mine = put(reports / "vid_001/notes.json")
    assert OwnFiles(results).foreign([reports, results / "logs"]) == [mine]

    with suppress(ZeroDivisionError), making(results, "failing", [results / "a.csv", results / "b.csv"]):
        put(results / "a.csv"), 1 / 0
    assert OwnFiles(results).foreign([results / "a.csv", put(results / "b.csv")]) == [results / "b.csv"]


def test_pages_of_an_earlier_config_go_unless_they_are_edited_or_hold_a_users_file(results):
    put(results / "report/figures/mine.png")
    remove_unlisted(OwnFiles(results), "report", [results / "report/index.html"])
    assert content(results / "report") == {"index.html": b"page", "figures/mine.png": b"mine"}
    put(results / "report/index.html", "reworded")
    remove_unlisted(OwnFiles(results), "report", [])
    assert content(results / "report")["index.html"] == b"reworded"


def test_the_first_releases_files_are_ours_but_not_the_users_among_them(tmp_path):
    old = shutil.copytree(ROOT / "tests/frozen/format-1", tmp_path / "old", ignore=shutil.ignore_patterns("cache"))
    put(old / "tables/.written.json", '["memobench.tex"]')
    for name in ("tables/memobench.tex", "tables/contents.txt", "logs/probe_clips/memobench-000.log"):
        put(old / name)
    names = ["logs/train.log", "report/index.html", "tables/consensus.tex", "videoscience/gen/reports/notes.txt"]
    mine = {put(old / name) for name in [*names, "memobench/gen/vqa/notes-2.csv", "memobench/gen/judge/vqa/notes.json"]}
    assert set(OwnFiles(old).foreign([old])) == {*mine, old / "tables/.written.json"}


def test_the_same_names_are_not_ours_where_no_run_has_been(tmp_path):
    names = ["logs/data.log", "videoscience/gen/reports/vid_001/run_1/report.json", "videoscience/gen/scorecard.json"]
    theirs = [put(tmp_path / name, '{"schema_version": "worldfoundry-scorecard"}') for name in names]
    assert OwnFiles(tmp_path).foreign([tmp_path]) == theirs


def test_the_second_releases_receipts_tell_ours_and_edited_ones(tmp_path):
    table = put(tmp_path / "old/tables/memobench.tex", "table")
    saved = {"params": {}, "inputs": {}, "outputs": {"tables/memobench.tex": "0d4fc4a78d3706ed"}}
    receipt = put(tmp_path / "old/receipts/score_table/memobench.json", json.dumps(saved))
    own = OwnFiles(tmp_path / "old")
    assert own.foreign([table, receipt]) == own.edited([table, receipt]) == []
    assert own.edited([put(table, "reworded")]) == [table]


def test_tables_overwrites_only_its_own_unedited_files(tmp_path, capsys):
    words, table = ["tables", BUNDLE, "--output", str(tmp_path)], tmp_path / "memobench.tex"
    put(table), put(tmp_path / "main.tex")
    assert main(words) == 1 and f"{table}. They are untouched" in capsys.readouterr().err
    assert content(tmp_path) == {"memobench.tex": b"mine", "main.tex": b"mine"}

    put(tmp_path / ".written.json", '["memobench.tex", "memobench_gone.tex"]')  # as earlier releases listed theirs
    put(tmp_path / "memobench_gone.tex")
    assert main(words) == 0 and "tabular" in table.read_text() and not (tmp_path / "memobench_gone.tex").exists()

    put(table, "reworded")
    assert main(words) == 1 and table.read_text() == "reworded" and (tmp_path / "main.tex").read_text() == "mine"


def test_init_does_not_write_through_a_link(tmp_path):
    (tmp_path / "worldgauge.yaml").symlink_to("elsewhere.yaml")
    assert main(["init", str(tmp_path)]) == 1 and not (tmp_path / "elsewhere.yaml").exists()


def test_score_keeps_what_the_user_put_among_its_inputs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    words = ["score", str(put(tmp_path / "a.mp4")), "--truth", str(put(tmp_path / "b.mp4"))]
    for _ in range(2):
        assert main(words) == 1 and "b.mp4: " in capsys.readouterr().err  # it is no video
    [link] = tmp_path.glob("results/single/*/given/memobench/videos/Real/001.mp4")
    link.unlink()
    put(link)
    assert main(words) == 1 and "They are untouched" in capsys.readouterr().err and not link.is_symlink()


def test_benchmark_run_stops_before_any_work_at_a_users_scorecard_or_config_or_a_lock(tmp_path, capsys):
    board, output = put(tmp_path / "board.csv", "Model,PSNR\na,14\n"), tmp_path / "out"
    words = ["benchmark-run", "--benchmark-id", "memobench", "--output-dir", str(output), "--model-name", "a"]
    words += ["--official-results-path", str(board)]
    for name in ("scorecard.json", "workflow/config.json"):
        mine = put(output / name)
        assert main(words) == 1 and f"{mine}. They are untouched" in capsys.readouterr().err
        assert mine.read_text() == "mine" and not (output / "workflow/logs").exists()
        mine.unlink()
    with locked(output / "workflow"):  # by the workflow of a command that was killed
        assert main(words) == 1 and "Another run is writing" in capsys.readouterr().err
