"""A job ends with its run, however that ends."""

import os
import signal
import subprocess
import sys

import pytest

from worldgauge.run_state import RunState
from worldgauge.workflow import lifeline as module
from worldgauge.workflow.lifeline import Watch, lifeline

JOB = """
import subprocess, sys, time
from pathlib import Path
from worldgauge.run_state import RunState
from worldgauge.workflow.lifeline import Watch
Watch(RunState(Path(sys.argv[1]))).start()
decoder = subprocess.Popen(["sleep", "600"])
try:
    print("working", flush=True)
    time.sleep(600)
except KeyboardInterrupt:
    print("interrupted", flush=True)
    time.sleep(600)  # for a reply that never comes
"""
RUN = """
import signal, subprocess, sys
from pathlib import Path
from worldgauge.run_state import RunState
from worldgauge.workflow.lifeline import lifeline
for number in (signal.SIGINT, signal.SIGTERM):  # like Snakemake, it goes on waiting for its jobs
    signal.signal(number, lambda *_: None)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
with lifeline(RunState(Path(sys.argv[1]))):
    subprocess.run([sys.executable, "-c", sys.argv[2], sys.argv[1]])
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_to_the_run_alone_ends_its_job_and_the_jobs_children(tmp_path, name):
    command = [sys.executable, "-c", RUN, tmp_path, JOB]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as run:
        assert run.stdout.readline() == "working\n"
        run.send_signal(getattr(signal, name))
        assert run.stdout.readline() == "interrupted\n"
        if name in ("SIGINT", "SIGTERM"):
            with pytest.raises(subprocess.TimeoutExpired):
                run.wait(module.SAME_INTERRUPTION_SECONDS + 0.2)
            run.send_signal(getattr(signal, name))
        assert run.communicate(timeout=60)[0] == ""  # the pipe closes only when all three have gone


def test_a_job_on_another_node_goes_by_the_runs_beat_and_never_follows_a_later_run(tmp_path, monkeypatch):
    state = RunState(tmp_path)
    assert Watch(state).condition() == "running"  # it has no run
    with lifeline(state):
        monkeypatch.setattr(module.socket, "gethostname", lambda: "another node")
        watch = Watch(state)
        assert watch.condition() == watch.condition() == "running"
        monkeypatch.setattr(module, "SILENCE_SECONDS", 0)
        assert watch.condition() == "gone"
        monkeypatch.setattr(module, "SILENCE_SECONDS", 5)
        os.utime(state.lifeline_file, (1, 1))
        assert watch.condition() == "running"
    with lifeline(state):
        assert (watch.condition(), Watch(state).condition()) == ("gone", "running")
