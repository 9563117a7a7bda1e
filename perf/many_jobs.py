"""Whole runs on tiny clips against an earlier release's. Their time is that of starting jobs, not of the work."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perf.release import checkout, compared
from perf.scale import GENERATORS
from perf.synthetic import memobench_inputs, scripted_server, videoscience_inputs

PROMPTS, CASES = 12, 360


def run(_config: dict[str, Any], folder: Path) -> Iterator[str]:
    release = checkout(folder / "release")
    with scripted_server(latency=0) as server:
        config = videoscience_inputs(folder / "judged", GENERATORS, PROMPTS) | {"judge": server.judge()}
        comparison = compared(release, folder / "judged", config, "all", rounds=3)
    yield f"{len(GENERATORS)} generators on {PROMPTS} judged prompts: {comparison}"

    config = memobench_inputs(folder / "pixel", GENERATORS, CASES)
    yield f"`pixel` on {len(GENERATORS) * CASES} clips: {compared(release, folder / 'pixel', config, 'memobench', 1)}"
