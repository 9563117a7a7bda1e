"""People's Elo ratings from WorldRewardBench, and how the judge agrees with their scores."""

from pathlib import Path

from worldgauge.benchmarks.views import PeopleFiles
from worldgauge.benchmarks.worldreasonbench.elo import elo_table
from worldgauge.benchmarks.worldreasonbench.pairs import read_pairs
from worldgauge.benchmarks.worldreasonbench.settings import WorldReasonBenchSettings
from worldgauge.outputs import write_csv, write_text
from worldgauge.scoring.correlation import AGREEMENT_COLUMNS, agreement
from worldgauge.scoring.scorecard import read_samples


def write_people(settings: WorldReasonBenchSettings, pair_samples: Path | None, files: PeopleFiles) -> None:
    """`pair_samples` has the judge's scores of the pairs' videos, if it was given any."""
    pairs = read_pairs(settings)
    rows = elo_table(pairs)
    write_csv(files.ratings, rows)
    samples = read_samples(pair_samples) if pair_samples else []
    observed = [
        (sample.labels["model"], sample.values["pointwise_score"], sample.labels["human_score"])
        for sample in samples
        if "pointwise_score" in sample.values
    ]
    write_csv(files.agreement, agreement("pointwise_score", observed), AGREEMENT_COLUMNS)
    lines = [f"People's Elo ratings of {len(rows)} generators, from {len(pairs)} pairs: {files.ratings}"]
    if rows[0]["note"]:
        lines.append(f"  Warning: {rows[0]['note']}.")
    if observed:
        lines.append(f"  The judge's agreement with them: {files.agreement}")
    elif "pointwise" in settings.protocols and not pair_samples:
        lines.append("  None of the pairs' videos is under worldreasonbench.pair_root, so none was judged.")
    write_text(files.summary, "\n".join(lines) + "\n")
