"""A run costs the user no file, and leaves no old score that passes for a new one."""

import json
import shutil
import subprocess
import sys
import threading
import time
import warnings

import pytest

import worldgauge
from clips import memobench_config, video
from harness import Project
from judging import videoscience_config
from scripted_server import well_behaved
from worldgauge.cli.main import main
from worldgauge.locks import locked
from worldgauge.ownership.unfinished import mark_unfinished

SCORE = "memobench_score"


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_a_run_stops_at_the_users_files_even_in_its_own_folders_and_takes_up_its_killed_self(tmp_path, server):
    config = videoscience_config(tmp_path) | {"judge": server.judge(), "audit": False}
    project = Project(tmp_path, config)
    names = ["logs/check_clips/videoscience.log", "logs/benchmarks/judge/videoscience/gen.tsv", "report/index.html"]
    mine = [put(project.results / name) for name in [*names, "videoscience/gen/reports/vid_001/run_1/report.json"]]
    output = project.run(fails=True)
    assert "4 file(s) that no run of worldgauge made" in output and all(name in output for name in names)
    assert {path for path in project.results.rglob("*") if path.is_file()} == {*mine, project.results / ".lock"}
    assert all(path.read_text() == "mine" for path in mine) and not server.seen

    for path in (*mine[:2], mine[3]):  # the page is in the way of no score
        path.unlink()
    server.latency = 0.3
    project.kill_when(lambda: server.seen, "videoscience_score")
    project.run("videoscience_score")
    assert project.card("gen", "videoscience")["coverage"]["scored"] == 2 and mine[2].read_text() == "mine"

    notes = put(project.results / "videoscience/gen/judge/rubric/notes.json")
    assert "judge/rubric/notes.json. They are" in project.run("videoscience_score", fails=True)
    assert notes.read_text() == "mine"


@pytest.mark.slow
def test_a_copied_folder_gets_a_new_bundle_and_keeps_an_edited_result(tmp_path):
    config = memobench_config(tmp_path, clips=1)
    first, copy = Project(tmp_path, config), Project(tmp_path, config | {"results": "copy"})
    first.run("bundle")
    shutil.copytree(first.results, copy.results, copy_function=shutil.copyfile)
    manifest = put(copy.results / "memobench/gen/manifest.csv")
    assert f"edited since: {manifest.relative_to(tmp_path)}" in copy.run(
        "bundle", "--delete-all-output", fails=True
    ).replace(f"{tmp_path}/", "")

    video(tmp_path / "gen/Real/001.mp4", seed=9)
    assert "so kept in copy/edited/" in copy.run("bundle") and "001.mp4" in manifest.read_text()
    assert [path.read_text() for path in copy.results.glob("edited/*/memobench/gen/*")] == ["mine"]
    old, new = (worldgauge.load(each.results / "bundle.zip").scores.value.tolist() for each in (first, copy))
    assert old != new == worldgauge.load(copy.results).scores.value.tolist()


@pytest.mark.slow
def test_no_old_bundle_or_score_outlives_its_videos_without_a_word(tmp_path):
    project = Project(tmp_path, memobench_config(tmp_path, clips=1) | {"results": ".", "strict": True})
    with locked(tmp_path):
        assert "Another run is writing" in project.run("bundle", fails=True)
    project.run("bundle")
    with warnings.catch_warnings(action="error"):
        before = worldgauge.load(tmp_path).scores.value.tolist()
    assert worldgauge.load(tmp_path / "bundle.zip").scores.value.tolist() == before

    (tmp_path / "gen/Real/001.mp4").write_text("half a video")
    assert "Removed bundle.zip, since its scores are outdated" in project.run(SCORE, fails=True)
    assert not (tmp_path / "bundle.zip").exists()
    with pytest.raises(worldgauge.UserError, match="failed or did not finish.*outdated.*: memobench/gen"):
        worldgauge.load(tmp_path)

    video(tmp_path / "gen/Real/001.mp4", seed=9)
    project.run(SCORE)
    with warnings.catch_warnings(action="error"):
        assert worldgauge.load(tmp_path).scores.value.tolist() != before

    shutil.rmtree(tmp_path / "gen")  # which stops a run before its first job
    project.run(SCORE, fails=True)
    with pytest.warns(UserWarning, match="failed or did not finish, so its scores may be those of an earlier run"):
        worldgauge.load(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("spelt", [".", "./", "..", "out/", "{folder}/out", "link", "link/../link"])
def test_any_spelling_of_the_results_folder_has_a_lock_receipts_and_a_tie_to_the_run(tmp_path, server, spelt):
    config = videoscience_config(tmp_path) | {"judge": server.judge(concurrency=1), "audit": False}
    project = Project(tmp_path / "work", config | {"results": spelt.format(folder=tmp_path)})
    (tmp_path / "work/disk").mkdir(parents=True)
    (tmp_path / "work/link").symlink_to("disk")
    with locked(project.results):
        assert "Another run is writing" in project.run(fails=True)

    server.latency = 1
    run = project.start()
    while not server.seen and run.poll() is None:
        time.sleep(0.01)
    run.kill()  # and not its jobs
    run.communicate()
    assert len(server.seen) == 1

    server.latency = 0
    project.run()
    assert (project.results / "report/index.html").exists() and "Nothing to be done" in project.run()
    project.config["judge"]["model"] = "another"
    assert "judge.model changed" in project.run(project.results / "tables/videoscience.tex")
    assert "there is no target table." in project.run("table", fails=True)


def test_a_second_benchmark_run_is_refused_and_the_first_goes_on(tmp_path, server, monkeypatch, capfd):
    videoscience_config(tmp_path)
    monkeypatch.chdir(tmp_path)
    is_asked, may_answer = threading.Event(), threading.Event()
    server.script = lambda seen: (is_asked.set(), may_answer.wait(60), well_behaved(seen))[-1]
    put(tmp_path / "my.json", json.dumps({"judge": server.judge(), "audit": False}))
    words = ["benchmark-run", "--benchmark-id", "videoscience-bench", "--output-dir", "out", "--configfile", "my.json"]
    words += ["--experiments-csv", "experiments.csv", "--generated-artifact-dir", "science"]
    words += ["--evaluation-results-dir", "official", "--env", f"OPENAI_BASE_URL={server.url}/v1"]
    notes = put(tmp_path / "out/reports/notes.txt")
    with subprocess.Popen([sys.executable, "-m", "worldgauge", *words], stderr=subprocess.PIPE, text=True) as first:
        try:
            assert is_asked.wait(60) and main(words) == 1
        finally:
            may_answer.set()
        said = first.communicate()[1]
    assert "Wait for it, or set another --output-dir" in capfd.readouterr().err
    assert first.returncode == 0, said
    assert json.loads((tmp_path / "out/scorecard.json").read_text())["coverage"]["scored"] == 2
    assert notes.read_text() == "mine" and not list(tmp_path.glob("official/*/*/notes.txt"))

    [report] = tmp_path.glob("official/*/*/vid_001/run_1/report.json")
    put(report)
    assert main(words) == 1 and "set another --evaluation-results-dir" in capfd.readouterr().err
    assert report.read_text() == "mine"


@pytest.mark.slow
def test_pruning_spares_what_the_config_needs_after_a_run_on_a_sample(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    put(tmp_path / "mine.py", "import worldgauge\nframes = worldgauge.metric(lambda clip: len(list(clip.frames())))")
    config = memobench_config(tmp_path, ["s1"], clips=3) | {"plugins": ["mine.py"]}
    config["generators"] = {"gen": {"memobench": "s{seed}"}}
    config["memobench"]["controls"] = ["frozen"]
    project = Project(tmp_path, config | {"sample": 1})
    Project(tmp_path, config).run(SCORE)
    project.run(SCORE)
    stored, notes = project.stored("features"), put(project.results / "cache/features/mine/notes.json")
    assert len(stored) == 3 * 2 * 2

    def left_by(given):
        put(tmp_path / "given.json", json.dumps(given))
        code = main(["store", "--configfile", "given.json", "--prune"])
        return code, len(project.stored("features"))

    assert left_by(config) == (0, 12) and "no results refer to: 8 " in capsys.readouterr().out
    assert left_by(config | {"generators": {"gen": {"memobench": "unmounted"}}}) == (1, 12)
    mark_unfinished(project.results)  # which matters only without the config
    assert left_by({}) == (1, 12) and "did not finish" in capsys.readouterr().err
    assert left_by(config | {"plugins": []}) == (0, 8)
    assert left_by(project.config) == (0, 4) and notes.exists()
