"""A Scorer's second call against `worldgauge score`, on two different videos of one case."""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from perf.measure import timed
from perf.workload import Workload
from worldgauge import Scorer
from worldgauge.benchmarks.memobench.group import Task
from worldgauge.media.decode import read_frames
from worldgauge.settings.section import merged

ROUNDS = 3
GROUPS = ("pixel", "identity")


def run(config: dict[str, Any], folder: Path) -> Iterator[str]:
    config = merged(config, {"backbones": {"preset": "portable"}, "memobench": {"limit": 1, "controls": []}})
    for group in GROUPS:
        load = Workload(config, folder / group, group)
        load.check()
        first, *_, second = load.tasks().values()
        rounds = [_round(load, first, second, folder / group / str(number)) for number in range(ROUNDS)]
        call, command = (statistics.median(each[part] for each in rounds) for part in (0, 1))
        each_round = ", ".join(f"{call / command:.2f}x" for call, command in rounds)
        clip = f"{second.clip.frames} frames of {second.clip.width}x{second.clip.height}"
        yield (
            f"{group} on {clip}: the second call takes {call / command:.2f}x the time of `worldgauge score` "
            f"({call:.2f} s against {command:.1f} s; round by round {each_round}), with the same scores"
        )


def _round(load: Workload, first: Task, second: Task, folder: Path) -> tuple[float, float]:
    """The seconds of the call and of the command. Neither has a stored value for the second video."""
    frames = [np.stack([frame for _, frame in read_frames(task.clip, load.settings.media)]) for task in (first, second)]
    with Scorer(load.config) as scorer:
        scorer.score("memobench", first.case.id, frames[0])
        call, scores = timed(lambda: scorer.score("memobench", second.case.id, frames[1], second.clip.fps))
    folder.mkdir()
    words = [sys.executable, "-m", "worldgauge", "score", second.clip.path, "--truth", second.truth.path, "--json"]
    words += ["--exit", str(second.case.exit), "--reenter", str(second.case.reenter), "--metrics", load.group]
    command, done = timed(lambda: subprocess.run(words, cwd=folder, capture_output=True, check=True))
    expected = json.loads(done.stdout)["memobench"]["scores"]
    if scores != expected:
        raise ValueError(f"The Scorer gives {scores}, but the command {expected}")
    return call, command
