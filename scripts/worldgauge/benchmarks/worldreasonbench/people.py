"""People's Elo ratings from WorldRewardBench, and how the judge agrees with their scores."""

from worldgauge.benchmarks.worldreasonbench.benchmark import judges_pairs
from worldgauge.benchmarks.worldreasonbench.elo import elo_table
from worldgauge.benchmarks.worldreasonbench.pairs import PAIRS_OWNER, read_pairs
from worldgauge.outputs import write_csv, write_text
from worldgauge.scoring.correlation import AGREEMENT_COLUMNS, agreement
from worldgauge.scoring.scorecard import read_samples
from worldgauge.settings.root import Settings


def write_people(settings: Settings) -> None:
    layout, pairs = settings.layout("worldreasonbench"), read_pairs(settings.worldreasonbench)
    write_csv(layout.root / "human_elo.csv", rows := elo_table(pairs))
    samples = read_samples(layout, PAIRS_OWNER) if judges_pairs(settings) else []
    rated = [sample for sample in samples if "pointwise_score" in sample.values]
    observed = [(s.labels["model"], s.values["pointwise_score"], s.labels["human_score"]) for s in rated]
    write_csv(layout.agreement, agreement("pointwise_score", observed), AGREEMENT_COLUMNS)
    lines = [
        f"People's Elo ratings of {len(rows)} generators, from {len(pairs)} pairs: {layout.root / 'human_elo.csv'}"
    ]
    if rows[0]["note"]:
        lines.append(f"  Warning: {rows[0]['note']}.")
    if observed:
        lines.append(f"  The judge's agreement with them: {layout.agreement}")
    elif "pointwise" in settings.worldreasonbench.protocols and not judges_pairs(settings):
        lines.append("  None of the pairs' videos is under worldreasonbench.pair_root, so none was judged.")
    write_text(layout.people, "\n".join(lines) + "\n")
