"""Whatever interrupts a run, a rerun ends in a clean run's scores, and no stored answer is paid for twice."""

import json
import random
import shutil
import subprocess
import time
import zlib
from collections import Counter

import pytest

from clips import memobench_config
from harness import Project, kill
from judging import worldreason_config
from scripted_server import ScriptedServer, well_behaved
from worldgauge.cli.main import main
from worldgauge.settings.section import merged

TARGETS = ("memobench", "worldreasonbench")
CONCURRENCY = 2


def varied(seen):
    """Each reply depends on its request and names it, so that a mix-up shows in the scores."""
    mark = zlib.crc32(json.dumps(seen.body).encode())
    reply = json.dumps({"score": mark % 2}) if "Mark their" in seen.text else well_behaved(seen)
    return f"request-{mark}. {reply}"


@pytest.fixture(scope="module")
def judge():
    with ScriptedServer(varied, latency=0.03) as server:
        yield server


@pytest.fixture(scope="module")
def clean(tmp_path_factory, judge):
    folder = tmp_path_factory.mktemp("clean")
    config = merged(memobench_config(folder, clips=6), worldreason_config(folder, cases=10, protocols=["qa"]))
    project = Project(folder, config | {"judge": judge.judge(concurrency=CONCURRENCY), "clips_per_shard": 5})
    project.run(*TARGETS)
    project.requests = len(judge.seen)
    return project


@pytest.fixture
def project(tmp_path, clean, judge):
    judge.seen.clear()
    return Project(tmp_path, dict(clean.config))


def assert_same_scores(project, clean):
    for target in TARGETS:
        assert project.card("gen", target)["metrics"] == clean.card("gen", target)["metrics"]


def stored_replies(project):
    return {json.loads(path.read_text())["value"]["text"] for path in project.stored("answers")}


@pytest.mark.slow
def test_twenty_kills_at_random_moments(project, clean, judge):
    chance, kills = random.Random(0), 0
    while kills < 20:
        paid, made = stored_replies(project), len(judge.seen)
        process = project.start(*TARGETS)
        # Counted from the first job, since a kill during start-up interrupts nothing.
        if not any(line.startswith(("localrule", "rule ")) for line in process.stdout):
            assert process.wait() == 0
            assert_same_scores(project, clean)
            shutil.rmtree(project.results)
            continue
        time.sleep(chance.uniform(0, 3))
        kills += process.poll() is None
        kill(process)
        assert paid.isdisjoint(map(varied, judge.seen[made:]))
    paid, made = stored_replies(project), len(judge.seen)
    project.run(*TARGETS)
    assert paid.isdisjoint(map(varied, judge.seen[made:]))
    assert_same_scores(project, clean)


@pytest.mark.slow
def test_a_full_disk(project, clean, judge):
    project.results.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", project.results], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        project.run("check")
        room_for_some_answers = shutil.disk_usage(project.results).used + 80_000
        subprocess.run(["mount", "-o", f"remount,size={room_for_some_answers}", project.results], check=True)
        assert "No space left on device" in project.run("worldreasonbench", fails=True)
        paid, made = stored_replies(project), len(judge.seen)
        assert paid and made <= len(paid) + CONCURRENCY
        subprocess.run(["mount", "-o", "remount,size=20m", project.results], check=True)
        project.run(*TARGETS)
        assert paid.isdisjoint(map(varied, judge.seen[made:]))
        assert_same_scores(project, clean)
    finally:
        subprocess.run(["umount", "--lazy", project.results], check=True)


def test_corrupt_store_entries_cost_only_themselves(project, clean, judge):
    shutil.copytree(clean.results / "cache", project.results / "cache")
    for kind in ("answers", "features", "probes"):
        path = min(project.stored(kind))
        path.write_bytes(path.read_bytes()[:-20])
    assert project.run(*TARGETS).count("is corrupt") == 3
    assert len(judge.seen) == 1
    assert_same_scores(project, clean)


@pytest.mark.slow
def test_two_runs_share_one_store_and_pruning_spares_both(project, clean, judge, capsys, monkeypatch):
    shared = project.config | {"cache": str(project.folder / "store")}
    runs = [
        Project(project.folder / name, merged(shared, {"memobench": {"max_side": side}}))
        for name, side in (("a", 640), ("b", 64))
    ]
    for process in [run.start(*TARGETS) for run in runs]:
        output, _ = process.communicate()
        assert process.returncode == 0, output
    assert set(Counter(map(varied, judge.seen)).values()) == {1} and len(judge.seen) == clean.requests
    assert_same_scores(runs[0], clean)
    assert runs[1].scores("gen", TARGETS[1]) == clean.scores("gen", TARGETS[1])

    monkeypatch.chdir(runs[0].folder)

    def after(*flags):
        assert main(["store", "--configfile", str(runs[0].folder / "my.yaml"), *flags]) == 0
        return [len(list(project.folder.glob(f"store/{kind}/*/*.json"))) for kind in ("features", "answers")]

    assert after("--prune") == [12, clean.requests]
    shutil.rmtree(runs[1].results)
    assert after() == [12, clean.requests] and "no results refer to: 6 " in capsys.readouterr().out
    assert after("--prune") == [6, clean.requests]
    assert after("--prune", "--drop-answers") == [6, 0]


def test_a_store_inside_the_results_is_described_and_loses_nothing_to_pruning(clean, capsys, monkeypatch):
    monkeypatch.chdir(clean.folder)
    before = set(clean.results.glob("cache/*/*/*.json"))
    assert main(["store", "--configfile", "my.yaml", "--prune"]) == 0
    shown = capsys.readouterr().out
    assert "  features: 6 " in shown and "no results refer to: 0 " in shown
    assert before and set(clean.results.glob("cache/*/*/*.json")) == before
