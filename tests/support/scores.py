"""Scorecards from made-up values, without any video."""

from worldgauge.io.outputs import write_jsonl
from worldgauge.io.records import write_record
from worldgauge.report.contents import BenchmarkContents, BenchmarkResults
from worldgauge.report.hidden_paths import PathHider
from worldgauge.report.html.index import write_index
from worldgauge.scoring.aggregate import write_scorecard
from worldgauge.scoring.entries import read_entries
from worldgauge.scoring.evaluation import Evaluation, Sample
from worldgauge.scoring.scorecard import ScorecardFiles
from worldgauge.settings.layout import Layout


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


def first_page(folder, benchmark, entries, comparisons):
    """The text of the report's index.html."""
    cards = [folder / f"{number}.json" for number in range(len(entries))]
    samples = [card.with_suffix(".jsonl") for card in cards]
    for entry, card, file in zip(entries, cards, samples, strict=True):
        write_record(card, entry.card)
        rows = [{"sample_id": s.id, "unit": s.unit, **s.labels, "metrics": {}, "raw": s.values} for s in entry.samples]
        write_jsonl(file, rows)
    contents = BenchmarkContents([entry.name for entry in entries])
    tests = {"comparisons": [comparisons], "model_comparisons": [comparisons]}
    write_index([BenchmarkResults(benchmark, contents, cards, samples, **tests)], [], Layout(), PathHider([]), folder)
    return (folder / "index.html").read_text()
