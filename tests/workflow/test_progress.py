"""What a run shows while it works, on a terminal and in a log."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

from clips import memobench_config
from harness import Project

SLOW_PLUGIN = """
import time
from worldgauge import metric

@metric
def slow(clip):
    time.sleep(1.5)
    return 1.0
"""


def test_a_terminal_gets_one_line_that_is_redrawn_and_then_cleared(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_PLUGIN)
    (tmp_path / "my.yaml").write_text(json.dumps(memobench_config(tmp_path, clips=4) | {"plugins": ["slow.py"]}))
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "worldgauge", "run", "memobench", "--configfile", "my.yaml"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=terminal, stderr=terminal) as run:
        os.close(terminal)
        shown = ""
        with suppress(OSError), open(screen, "rb", buffering=0) as reader:  # it fails once the run has ended
            while piece := reader.read(4096):
                shown += piece.decode()
    assert run.returncode == 0, shown
    assert re.search(r"\[\d+/\d+ jobs\] [^\r]*: \d of 4, about \d+ s left", shown), shown
    left_on_screen = [line.rpartition("\x1b[K")[2] for line in shown.split("\n")]
    assert not any("jobs]" in line or "4 computed" in line for line in left_on_screen)
    assert "4 computed" in (tmp_path / "results/logs/memobench_features/pixel-000.log").read_text()


def test_a_log_gets_plain_lines(tmp_path):
    output = Project(tmp_path, memobench_config(tmp_path)).run("memobench")
    assert "2 computed" in output and "\x1b" not in output and "jobs]" not in output
