"""Whole Snakemake runs against those of the first release, which is taken from this repository's history."""

import compileall
import io
import json
import statistics
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perf.measure import ROOT, Run, workflow
from worldgauge.settings.section import merged

RELEASE = "334a40f"
ROUNDS = {"pixel": 15, "identity": 3, "memory": 1}  # short runs vary more
REDEFINED = ("memory_score", "looked_away_rate")  # or removed since that release, so they are not compared


def run(config: dict[str, Any], folder: Path) -> Iterator[str]:
    release = checkout(folder / "release")
    for group, rounds in ROUNDS.items():
        own = merged(config, {"results": "results", "cache": None, "memobench": {"metrics": [group]}})
        own = merged(own, {"backbones": {"preset": "portable"}})  # `memory` would otherwise need RAFT's weights too
        yield f"{group}: {compared(release, folder / group, own, 'memobench', rounds)}"


def checkout(folder: Path) -> Path:
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    for home in (folder, ROOT):  # as an install would
        compileall.compile_dir(home / "scripts/worldgauge", quiet=1)
    return folder


def compared(release: Path, folder: Path, config: dict[str, Any] | None, target: str, rounds: int) -> str:
    """The two take turns, each time with an empty store."""
    runs: dict[str, list[Run]] = {"old": [], "new": []}
    for number in range(rounds):
        for name, home in (("old", release), ("new", ROOT)):
            runs[name].append(workflow(folder / f"{name}-{number}", config, target, snakefile=home / "Snakefile"))
    old, new = (statistics.median(each.seconds for each in runs[name]) for name in ("old", "new"))
    memory = max(each.job_megabytes for each in runs["new"])
    difference = _largest_difference(folder / "old-0/results", folder / "new-0/results")
    each_round = ", ".join(f"{a.seconds / b.seconds:.2f}x" for a, b in zip(runs["old"], runs["new"], strict=True))
    return (
        f"{old / new:.2f}x faster than {RELEASE}, or {new / old:.2f} of its time ({new:.1f} s against {old:.1f} s); "
        f"round by round {each_round}; "
        f"the largest job takes {memory:.0f} MB; per-item values differ by {difference:.5f} at most"
    )


def _largest_difference(old: Path, new: Path) -> float:
    """On the scorecard's scales."""
    differences = []
    for path in old.glob("*/*/per_sample_scores.jsonl"):
        before, now = _values(path), _values(new / path.relative_to(old))
        if before.keys() != now.keys():
            raise ValueError(f"{path}: other items or metrics are scored")
        differences += [abs(now[key] - value) for key, value in before.items()]
    return max(differences)


def _values(path: Path) -> dict[tuple[str, str], float]:
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    values = {(row["sample_id"], metric): value for row in rows for metric, value in row["metrics"].items()}
    return {key: value for key, value in values.items() if key[1] not in REDEFINED}
