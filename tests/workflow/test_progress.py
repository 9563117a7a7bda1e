"""What a run shows while it works, on a terminal and in a log."""

import json
import os
import pty
import re
import subprocess
import sys
import termios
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


def test_a_terminal_gets_a_bar_with_the_time_left_that_is_then_cleared(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_PLUGIN)
    (tmp_path / "my.yaml").write_text(json.dumps(memobench_config(tmp_path, clips=4) | {"plugins": ["slow.py"]}))
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (40, 120))
    command = [sys.executable, "-m", "worldgauge", "run", "memobench", "--configfile", "my.yaml"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=terminal, stderr=terminal) as run:
        os.close(terminal)
        shown = ""
        with suppress(OSError), open(screen, "rb", buffering=0) as reader:  # it fails once the run has ended
            while piece := reader.read(4096):
                shown += piece.decode()
    assert run.returncode == 0, shown
    assert re.search(r": \d of 4, about \d+:\d+ left", shown) and re.search(r"\d+ of \d+ steps", shown), shown
    left_on_screen = [line.rstrip("\r").rpartition("\r")[2] for line in shown.split("\n")]
    assert not any(" left |" in line for line in left_on_screen)
    assert "4 computed" in (tmp_path / "results/logs/memobench_features/pixel-000.log").read_text()


def test_a_log_gets_plain_lines(tmp_path):
    output = Project(tmp_path, memobench_config(tmp_path)).run("memobench")
    assert "2 computed" in output and "\x1b" not in output and " left |" not in output
