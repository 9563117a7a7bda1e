"""Whole Snakemake runs against those of an earlier release, which is taken from this repository's history."""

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

RELEASE = "3ea027d"
ROUNDS = {"pixel": 5, "identity": 1}  # short runs vary more
REMOVED = ("memory_score",)  # since that release, so it is not compared


def run(config: dict[str, Any], folder: Path) -> Iterator[str]:
    release = checkout(folder / "release")
    for group, rounds in ROUNDS.items():
        own = merged(config, {"results": "results", "cache": None, "memobench": {"metrics": [group]}})
        own = merged(own, {"backbones": {"preset": "portable"}})
        yield f"{group}: {compared(release, folder / group, own, 'memobench', rounds)}"


def checkout(folder: Path) -> Path:
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    for library in (folder / "scripts/worldgauge", ROOT / "src/worldgauge"):  # as an install would
        compileall.compile_dir(library, quiet=1)
    return folder


def compared(release: Path, folder: Path, config: dict[str, Any], target: str, rounds: int) -> str:
    """The two take turns, each time with an empty store."""
    runs: dict[str, list[Run]] = {"old": [], "new": []}
    for number in range(rounds):
        for name, home in (("old", release), ("new", ROOT)):
            runs[name].append(workflow(folder / f"{name}-{number}", config, target, snakefile=home / "Snakefile"))
    old, new = (statistics.median(each.seconds for each in runs[name]) for name in ("old", "new"))
    old_memory, new_memory = (max(each.total_megabytes for each in runs[name]) for name in ("old", "new"))
    difference = _largest_difference(folder / "old-0/results", folder / "new-0/results")
    each_round = ", ".join(f"{b.seconds / a.seconds:.2f}x" for a, b in zip(runs["old"], runs["new"], strict=True))
    return (
        f"{new / old:.2f}x the time of {RELEASE} ({new:.1f} s against {old:.1f} s; round by round {each_round}), "
        f"and {new_memory / old_memory:.2f}x its memory ({new_memory:.0f} MB against {old_memory:.0f} MB); "
        f"per-item values differ by {difference:.5f} at most"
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
    return {key: value for key, value in values.items() if key[1] not in REMOVED}
