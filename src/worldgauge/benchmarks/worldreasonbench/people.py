"""People's Elo ratings from WorldRewardBench, and how the judge agrees with their scores."""

from dataclasses import asdict
from pathlib import Path

from worldgauge.benchmarks.views import PeopleFiles
from worldgauge.benchmarks.worldreasonbench.elo import PUBLISHED_GAP, elo_table
from worldgauge.benchmarks.worldreasonbench.pairs import PAIRS_OWNER, read_pairs
from worldgauge.benchmarks.worldreasonbench.settings import WorldReasonBenchSettings
from worldgauge.io.outputs import write_csv, write_text
from worldgauge.scoring.human_agreement import agreement, no_agreement, write_agreement
from worldgauge.scoring.scorecard import read_samples

METRIC = "pointwise_score"


def write_people(settings: WorldReasonBenchSettings, pair_samples: Path | None, files: PeopleFiles) -> None:
    """`pair_samples` has the judge's scores of the pairs' videos, if it was given any."""
    pairs = read_pairs(Path(settings.pairs or ""))
    rows = elo_table(pairs)
    write_csv(files.ratings, [asdict(row) for row in rows])
    samples = read_samples(pair_samples) if pair_samples else []
    observed = [
        (sample.labels["model"], sample.values[METRIC], sample.labels["human_score"])
        for sample in samples
        if METRIC in sample.values
    ]
    lines = [f"People's Elo ratings of {len(rows)} generators, from {len(pairs)} pairs: {files.ratings}"]
    lines.append(f"  {PUBLISHED_GAP}")
    if rows[0].note:
        lines.append(f"  Warning: {rows[0].note}.")
    if observed:
        write_agreement(files.agreement, agreement(METRIC, observed))
        lines.append(f"  The judge's agreement with them: {files.agreement}")
    else:
        reason = _why_unjudged(settings, has_videos=pair_samples is not None)
        write_agreement(files.agreement, [no_agreement(METRIC, reason)])
        lines.append(f"  {reason}")
    write_text(files.summary, "\n".join(lines) + "\n")


def _why_unjudged(settings: WorldReasonBenchSettings, has_videos: bool) -> str:
    if "pointwise" not in settings.protocols:
        return "No rated video was judged alone: pointwise is not in worldreasonbench.protocols."
    if not has_videos:
        return "No rated video was judged: none of the pairs' videos was found. Set worldreasonbench.pair_root."
    return f"The judge scored none of the rated videos: see `coverage` in {PAIRS_OWNER}/scorecard.json."
