"""What a run shows while it works."""

import re

from clips import memobench_config
from harness import Project
from worldgauge.run_state import PlannedJob, RunState

SLOW_PLUGIN = """
import time
from data.loader import VALUE  # a name that one of our scripts has too
from worldgauge import metric

@metric
def slow(clip):
    time.sleep(1.1)
    return VALUE
"""


def test_a_run_shows_its_counts_and_the_time_left_in_plain_lines(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_PLUGIN)
    config = memobench_config(tmp_path, clips=4) | {"plugins": ["slow.py"]}
    (tmp_path / "data/loader.py").write_text("VALUE = 1.0")
    output = Project(tmp_path, config).run("memobench_score")
    assert re.search(r": \d of 4, about \d+ s left", output) and re.search(r"\d+ of \d+ steps", output), output
    assert "4 computed" in output and "\x1b" not in output
    assert "4 computed" in (tmp_path / "results/logs/memobench_features/pixel-000.log").read_text()


def test_the_shards_left_are_timed_by_those_that_are_done(tmp_path, monkeypatch):
    state, shards = RunState(tmp_path), [PlannedJob(f"shard{number}", "rule", [], [], []) for number in range(5)]
    state.record_finished("shard0", started=100)
    state.record_finished("shard3", started=110)
    monkeypatch.setattr("time.time", lambda: 160)
    assert state.seconds_left(shards) == 90
