"""Scorecards from made-up values, without any video."""

from worldgauge.scoring.aggregate import write_scorecard
from worldgauge.scoring.entries import read_entries
from worldgauge.scoring.evaluation import Evaluation, Sample
from worldgauge.scoring.scorecard import ScorecardFiles


def computed(columns, expected=None):
    """From each metric's values. A short list leaves the last items without that metric."""
    count = max(map(len, columns.values()))
    samples = [
        Sample(f"c{n}", f"c{n}", {m: float(v[n]) for m, v in columns.items() if n < len(v)}, {"split": "real"})
        for n in range(count)
    ]
    missing = [f"c{n}" for n in range(count, expected or count)]
    return Evaluation(samples, expected=expected or count, missing=missing, folder="videos")


def entry_of(folder, metric_set, name, evaluation, variant=None):
    files = ScorecardFiles(*(folder / name / file for file in ("card.json", "metrics.jsonl", "items.jsonl")))
    write_scorecard(metric_set, name, evaluation, files, strict=False, started_at="", variant=variant)
    return read_entries([files.scorecard], [files.samples])[0]
