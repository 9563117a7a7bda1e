"""How tables and report grow with the generators, as whole runs on imported per-item scores of a paper's size."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from perf.measure import workflow
from perf.scale import CASES
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.io.outputs import write_jsonl
from worldgauge.scoring.metrics import Metric

FEW, MANY = 8, 80
TARGETS = ("memobench", "videoscience", "worldreasonbench")


def run(_config: dict[str, Any], folder: Path) -> Iterator[str]:
    few, many = (
        workflow(folder / str(count), imported_scores(folder / str(count), count), "tables", "report")
        for count in (FEW, MANY)
    )
    times = f"{many.seconds:.0f} s against {few.seconds:.0f} s"
    yield f"{MANY} generators take {many.seconds / few.seconds:.1f}x the time of {FEW} ({times})"
    yield f"their largest job takes {many.job_megabytes:.0f} MB, against {few.job_megabytes:.0f} MB"


def imported_scores(folder: Path, generators: int) -> dict[str, Any]:
    """Each benchmark ranks the generators in its own way, which is the hardest case for the consensus."""
    random, imports = np.random.default_rng(0), []
    for target, cases in zip(TARGETS, CASES, strict=True):
        metrics = BENCHMARKS[target].metric_set.metrics.values()
        measured = [metric for metric in metrics if not metric.parts and not metric.describes_judge]
        ease = random.uniform(0.3, 0.7, (cases, 1))
        for number in range(generators):
            shares = ease + random.uniform(-0.15, 0.15) + random.uniform(-0.1, 0.1, (cases, len(measured)))
            path = folder / f"gen{number}" / target / "per_sample_scores.jsonl"
            write_jsonl(path, (_sample(case, measured, row) for case, row in enumerate(shares.tolist())))
            imports.append({"benchmark": target, "path": str(path), "generator": f"gen{number}"})
    return {"imports": imports}


def _raw(metric: Metric, share: float) -> float:
    return round(min(max(metric.raw(share), metric.low), metric.high), 4)


def _sample(case: int, metrics: list[Metric], shares: list[float]) -> dict[str, object]:
    raw = {metric.id: _raw(metric, share) for metric, share in zip(metrics, shares, strict=True)}
    return {"sample_id": f"c{case}", "unit": f"c{case}", "raw": raw}
