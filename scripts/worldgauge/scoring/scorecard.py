"""Writes scorecard.json, a superset of WorldFoundry's, with its two companion files."""

import json
import platform
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from worldgauge import __version__
from worldgauge.layout import Layout
from worldgauge.outputs import read_json, write_json, write_jsonl
from worldgauge.run_state import started_at
from worldgauge.scoring.aggregate import aggregate
from worldgauge.scoring.evaluation import Evaluation, Sample, Total
from worldgauge.scoring.metric import Metric
from worldgauge.scoring.resampling import leaves
from worldgauge.settings.root import Settings

FORMAT = 1
RECORDED_PACKAGES = ("snakemake", "torch", "transformers", "opencv-python-headless", "imageio-ffmpeg", "numpy")
Scorecard = dict[str, Any]


@dataclass(frozen=True)
class Scheme:
    """What a benchmark's scorecard declares."""

    target: str
    id: str
    name: str
    metrics: dict[str, Metric]
    primary: str
    fallbacks: tuple[str, ...] = ()  # other headline metrics, which rank generators that lack the primary one


def write_scorecard(settings: Settings, scheme: Scheme, generator: str, evaluation: Evaluation) -> None:
    layout = settings.layout(scheme.target)
    totals = aggregate(scheme.metrics, evaluation)
    rows = {name: _metric_row(scheme, metric, totals.get(name), evaluation) for name, metric in scheme.metrics.items()}
    unscored = len(evaluation.missing) + len(evaluation.failed)
    succeeded = bool(totals) and not (settings.strict and unscored)
    computed = evaluation.folder is not None and bool(totals)
    is_official = computed and not evaluation.deviations and not evaluation.imported
    card = {
        "schema_version": "worldfoundry-scorecard",
        "format": FORMAT,
        "benchmark": {"benchmark_id": scheme.id, "name": scheme.name},
        "generator": generator,
        "primary": scheme.primary,
        "metrics": {
            "leaderboard": {name: row["score"] for name, row in rows.items() if row["available"]},
            "per_metric": rows,
            "summary": {"available_metric_count": len(totals), "declared_metric_count": len(rows)},
        },
        "normalization_ok": bool(totals),
        "normalizer_only": evaluation.folder is None,
        "run": {
            "status": "succeeded" if succeeded else "failed",
            "returncode": 0 if succeeded else 1,
            "started_at": started_at(layout.results),
            "runner": "worldgauge",
        },
        "evaluation": {"available": bool(totals), "kind": "imported" if evaluation.folder is None else "computed"},
        "dataset": {
            "upstream_results": ", ".join(dict.fromkeys(evaluation.imported.values())) or None,
            "generated_artifact_dir": evaluation.folder,
        },
        "artifacts": artifact_paths(layout, generator),
        "notes": evaluation.notes,
        "integration_evidence": computed,
        "official_benchmark_verified": is_official,
        "leaderboard_valid": is_official and not unscored,
        "coverage": {
            "expected": evaluation.expected,
            "scored": evaluation.expected - unscored,
            "missing": evaluation.missing,
            "failed": [{"id": item, "reason": reason} for item, reason in evaluation.failed.items()],
        },
        "deviations": list(dict.fromkeys(evaluation.deviations)),
        "provenance": {"versions": versions(), **evaluation.provenance},
        "details": evaluation.details,
    }
    write_jsonl(layout.metric_table(generator), rows.values())
    write_jsonl(layout.samples(generator), (_sample_row(scheme, sample) for sample in evaluation.samples))
    write_json(layout.scorecard(generator), card)


def artifact_paths(layout: Layout, generator: str) -> dict[str, str]:
    return {
        "scorecard": str(layout.scorecard(generator).absolute()),
        "raw_metric_table": str(layout.metric_table(generator).absolute()),
        "per_sample_scores": str(layout.samples(generator).absolute()),
    }


def read_scorecard(layout: Layout, generator: str) -> Scorecard:
    return read_json(layout.scorecard(generator))


def read_samples(layout: Layout, generator: str) -> list[Sample]:
    rows = map(json.loads, layout.samples(generator).read_bytes().splitlines())
    return [Sample(row.pop("sample_id"), row.pop("unit"), row.pop("raw"), row) for row in rows]


def _metric_row(scheme: Scheme, metric: Metric, total: Total | None, evaluation: Evaluation) -> dict[str, Any]:
    score = round(metric.normalised(total.value), 10) if total else None
    bounds = total.interval if total else None
    parts = [metric.id, *leaves(scheme.metrics, metric.id)]
    files = dict.fromkeys(evaluation.imported[part] for part in parts if part in evaluation.imported)
    absent = "not in the imported results" if evaluation.folder is None else "no item could be scored"
    reason = evaluation.unavailable.get(metric.id, "its components are unavailable" if metric.parts else absent)
    return {
        "metric_id": metric.id,
        "name": metric.name,
        "group": metric.group,
        "available": total is not None,
        "raw_score": round(total.value, 10) if total else None,
        "normalized_score": score,
        "score": score,
        "higher_is_better": metric.higher_is_better,
        "sample_count": total.count if total else 0,
        "source": None if not total else "derived" if metric.parts and evaluation.folder else _source(list(files)),
        "reason": None if total else reason,
        "interval": sorted(round(metric.normalised(bound), 10) for bound in bounds) if bounds else None,
    }


def _source(files: list[str]) -> str:
    return f"imported from {', '.join(files)}" if files else "computed"


def _sample_row(scheme: Scheme, sample: Sample) -> dict[str, Any]:
    scores = {name: round(scheme.metrics[name].normalised(value), 10) for name, value in sample.values.items()}
    return {"sample_id": sample.id, "unit": sample.unit, **sample.labels, "metrics": scores, "raw": sample.values}


def versions() -> dict[str, str]:
    versions = {"worldgauge": __version__, "python": platform.python_version()}
    for package in RECORDED_PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
