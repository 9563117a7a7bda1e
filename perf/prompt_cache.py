"""QA against a server with a prompt cache, beside a release that sent a video's questions at once."""

import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from perf.measure import ROOT, workflow
from perf.release import RELEASE, checkout
from perf.synthetic import test_support, worldreason_inputs
from worldgauge.media.encode import write_video

VIDEOS, QUESTIONS, LATENCY_SECONDS, ROUNDS = 120, 5, 0.5, 3


def run(_config: dict[str, Any], folder: Path) -> Iterator[str]:
    homes = {"old": checkout(folder / "release"), "new": ROOT}
    config = worldreason_inputs(folder, ["gen"], VIDEOS, QUESTIONS)
    config["generators"]["gen"]["worldreasonbench"] = str(folder / "gen/reason")
    config["worldreasonbench"]["qa"] = [str(folder / "qa.json")]
    for seed, path in enumerate(sorted(folder.glob("gen/reason/*.mp4"))):  # each needs pictures of its own
        write_video(path, list(np.random.default_rng(seed).integers(0, 255, (8, 48, 64, 3), np.uint8)), 8)
    seconds: dict[str, list[float]] = {name: [] for name in homes}
    shares = {}
    for number in range(ROUNDS):
        for name, home in homes.items():
            with test_support("caching_server").CachingServer(latency=LATENCY_SECONDS) as server:
                own = config | {"judge": server.judge()}
                workflow(folder / f"{name}-{number}", own, "worldreasonbench_score", snakefile=home / "Snakefile")
            seconds[name].append(server.seen[-1].at - server.seen[0].at + LATENCY_SECONDS)
            shares[name] = server.share_of_full_price
    old, new = (statistics.median(seconds[name]) for name in homes)
    yield (
        f"{VIDEOS} videos cost {shares['new']:.0%} of their full price, against {shares['old']:.0%} for {RELEASE}, "
        f"in {new / old:.2f}x its time from the first request to the last reply ({new:.1f} s against {old:.1f} s)"
    )
