"""A Scorer beside a training job: what it leaves alone, what it keeps, and how it fails."""

import logging
import os
import random
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import psutil
import pytest
import torch

from clips import arm, faulty_ffmpeg, memobench_config, panning
from harness import ROOT
from judging import videoscience_config, worldreason_config
from scripted_server import Ended, well_behaved
from worldgauge import Scorer, UserError
from worldgauge.locks import locked
from worldgauge.media.encode import write_uncompressed
from worldgauge.scorer import judges
from worldgauge.scorer.messages import Request, Setup
from worldgauge.scorer.own_store import RecentStore
from worldgauge.scorer.session import Session
from worldgauge.settings.section import merged

PLUGIN = """
import os, random, signal, time, numpy, worldgauge
print(os.getpid(), file=open("loaded", "a"), flush=True)

@worldgauge.metric(higher_is_better=True)
def brightness(clip):
    random.seed(1), numpy.random.seed(1), os.environ.update(FROM_PLUGIN="1")
    level = next(clip.frames()).mean()
    if level == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    if level == 2:
        open("stalled", "w"), time.sleep(60)
    return None if level == 3 else level
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The Scorer's temporary folder lies in this one."""
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def with_plugin(folder):
    (folder / "mine.py").write_text(PLUGIN)
    return memobench_config(folder, generators=()) | {"plugins": ["mine.py"]}


def flat(level):
    return np.full((12, 64, 96, 3), level, np.uint8)


def files_in(folder):
    return {path: path.stat().st_size for path in folder.rglob("*") if path.is_file()}


def process_state():
    return [
        *(random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()),
        *(torch.is_grad_enabled(), torch.get_num_threads(), cv2.getNumThreads(), threading.active_count()),
        *(torch.backends.cudnn.allow_tf32, torch.backends.cudnn.deterministic, torch.get_default_dtype()),
        *(signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM), dict(os.environ), list(sys.path)),
        list(logging.getLogger("worldgauge").handlers),
    ]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


def test_it_loads_once_and_leaves_the_process_and_the_disk_as_they_were(tmp_path, scratch, monkeypatch):
    config, frames = with_plugin(tmp_path), np.stack(panning(step=3))
    before = process_state()
    with Scorer(config) as scorer, locked(tmp_path / "results"):
        first = scorer.score("memobench", "001", frames)
        on_disk = files_in(tmp_path)
        table = tmp_path / "data/Real_Raw/Real_ExitReenter.csv"
        table.rename(tmp_path / "away")
        with torch.autocast("cpu", torch.bfloat16), torch.no_grad():
            assert scorer.score("memobench", 1, torch.tensor(frames) / 255) == first
        with ThreadPoolExecutor(3) as pool:
            each = pool.map(lambda level: scorer.score("memobench", "002", flat(level)), [40, 50, 60])
            assert [scores["brightness"] for scores in each] == [40, 50, 60]
        without = scorer.score("memobench", "001", flat(3))
        assert "brightness" not in without and "no value" in without.unscored["brightness"]
        assert "not in memobench.metrics" in without.unscored["motion_smoothness"] and "it is black" in without.warnings
        for arguments, said in [
            (("memobench", "009", frames), "no id '009' among the config's cases, which are 001, 002"),
            (("memobnch", "001", frames), "no benchmark 'memobnch'"),
            (("videoscience", "1", frames), "names no cases for videoscience"),
            (("memobench", "001", frames[:2]), "Nothing could be scored for memobench 001: it has 2 frame"),
            (("memobench", "001", frames, 0), "fps must be a number"),
        ]:
            with pytest.raises(UserError, match=said):
                scorer.score(*arguments)
        (tmp_path / "away").rename(table)
        assert files_in(tmp_path) == on_disk
    assert process_state() == before
    [worker] = (tmp_path / "loaded").read_text().split()
    assert not is_running(int(worker)) and not list(scratch.iterdir())
    with pytest.raises(UserError, match="closed"):
        scorer.score("memobench", "001", frames)


def test_a_killed_worker_and_an_interrupted_call_leave_it_usable(tmp_path):
    def interrupt():
        wait_for((tmp_path / "stalled").exists)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with Scorer(with_plugin(tmp_path)) as scorer:
        with pytest.raises(UserError, match="ended with status -9"):
            scorer.score("memobench", "001", flat(1))
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            scorer.score("memobench", "001", flat(2))
        assert scorer.score("memobench", "001", flat(70))["brightness"] == 70


def test_caps_cover_all_calls_and_a_failure_is_no_zero(tmp_path, server):
    def script(seen):
        return Ended("refusal") if "Prompt 2" in seen.text or "detail?" in seen.text else well_behaved(seen)

    server.script = script
    config = merged(videoscience_config(tmp_path, []), worldreason_config(tmp_path, cases=1))
    with Scorer(config | {"judge": server.judge(max_requests=11, batch=True)}) as scorer:
        with pytest.raises(UserError, match="Nothing could be scored for videoscience 2: .*the judge refused"):
            scorer.score("videoscience", 2, flat(40))
        partly = scorer.score("worldreasonbench", "1-a-0", flat(40))
        assert partly["state_score"] == 1 and "fidelity_score" not in partly and "refused" in partly.warnings[0]
        assert "no question" in partly.unscored["fidelity_score"] and len(server.seen) == 9
        assert scorer.score("videoscience", 1, flat(50)) == scorer.score("videoscience", 1, flat(60))
        with pytest.raises(UserError, match="cap of 11 request"):
            scorer.score("videoscience", 1, flat(70))
        assert scorer.score("videoscience", 1, flat(50)) and len(server.seen) == 11
    assert not (tmp_path / "results").exists()


def test_a_paid_judge_without_a_cap_is_asked_only_so_much(tmp_path, server, monkeypatch):
    monkeypatch.setattr(judges, "lacks_cap", lambda judge: True)  # a server on this machine never counts as paid
    monkeypatch.setattr(judges, "MOST_WITHOUT_CAP", 2)
    session = Session(Setup(videoscience_config(tmp_path, []) | {"judge": server.judge()}, tmp_path / "own", 0))

    def score(level):
        write_uncompressed(video := tmp_path / str(level) / "frames.avi", flat(level), 8, 60)
        return session.score(Request("videoscience", "1", video, has_rate=True))

    assert score(40) and score(50)
    with pytest.raises(UserError, match="made 2 requests to a paid judge, and this video needs 1 more"):
        score(60)
    assert len(server.seen) == 2


# A killed process loses its connections a moment before it loses its children. An exec makes that moment last.
@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)", "os.execlp('sleep', 'sleep', '2')"])
def test_a_served_judge_starts_once_and_ends_with_the_caller(tmp_path, scratch, ending):
    command = shlex.join([sys.executable, str(ROOT / "tests/support/served_judge.py"), str(tmp_path), "{port}"])
    config = videoscience_config(tmp_path, []) | {"judge": {"serve": command, "model": "mine", "probe": False}}
    program = f"""
import os, sys, numpy, worldgauge
scorer = worldgauge.Scorer({config!r})
for level in (40, 50):
    assert scorer.score("videoscience", 1, numpy.full((8, 32, 32, 3), level, "uint8"))
    if os.fork() == 0:
        sys.exit()
    os.wait()
{ending}
"""
    subprocess.run([sys.executable, "-c", program], timeout=100)
    [started] = (tmp_path / "started").read_text().splitlines()
    assert len((tmp_path / "asked").read_text().splitlines()) == 2
    wait_for(lambda: not any(is_running(int(pid)) for pid in started.split()[:2]) and not list(scratch.iterdir()))


def test_its_store_keeps_what_is_used_and_never_writes_to_the_shared_one(tmp_path, store):
    store.put("answers", "checklist", "of the workflow")
    own = RecentStore(tmp_path / "own", store, most_bytes=100)
    own.put("probes", "truth", "kept")
    for number in range(50):
        own.put("features", str(number), "x" * 20)
        assert own.get("probes", "truth") == "kept"
    assert [number for number in range(50) if own.get("features", str(number))] == [46, 47, 48, 49]
    assert own.get("answers", "checklist") == "of the workflow" and len(files_in(tmp_path)) == 1


def test_a_ground_truth_is_decoded_once_for_each_size(tmp_path, monkeypatch):
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(faulty_ffmpeg(tmp_path)))
    config, frames = memobench_config(tmp_path, generators=()), np.stack(panning(step=3))
    with Scorer(config) as scorer:
        scorer.score("memobench", "001", flat(40))
        arm(tmp_path, "exit 1", when="*001.mp4*")
        from_memory = scorer.score("memobench", "001", frames)
        with pytest.raises(UserError, match="its ground truth is unusable"):
            scorer.score("memobench", "001", frames[:, :48])
    with Scorer(config) as fresh:
        assert fresh.score("memobench", "001", frames) == from_memory
