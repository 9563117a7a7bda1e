"""How far the judge agrees with people on WorldRewardBench, overall and in each category."""

import pandas as pd

from worldgauge.benchmarks.views import ViewInputs
from worldgauge.benchmarks.worldreasonbench.categories import CATEGORIES
from worldgauge.benchmarks.worldreasonbench.metrics import METRICS
from worldgauge.benchmarks.worldreasonbench.preferences import rank_correlation
from worldgauge.leaderboard.table import Column, Table
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import UnitTable
from worldgauge.scoring.evaluation import Sample

TITLE = "WorldRewardBench: the judge against people, by category"
ACCURACIES = {
    "pairwise_accuracy_with_ties": "Pair-wise accuracy, with ties (%)",
    "pairwise_accuracy_without_ties": "Pair-wise accuracy, no ties (%)",
    "induced_pairwise_accuracy": "Accuracy induced from point-wise scores (%)",
}


def judge_table(inputs: ViewInputs) -> Table:
    [pairs] = inputs.others
    present = {sample.labels.get("category") for sample in pairs.samples}
    protocol = pairs.card.provenance.protocol
    columns = {"Overall": _column(pairs.samples, protocol)}
    for category in [*CATEGORIES, *sorted(present - {*CATEGORIES, "", None}, key=str)]:
        if category in present:
            own = [each for each in pairs.samples if each.labels.get("category") == category]
            columns[str(category)] = _column(own, protocol)
    cells = pd.DataFrame(columns).dropna(how="all")
    judge = pairs.card.provenance.judge
    notes = [Note(f"The judge is {judge.model.rpartition('/')[2]}.")] if judge else []
    lacking = [label for label in columns["Overall"] if label not in cells.index]
    if lacking:
        notes.append(Note(f"Left out, since it was not judged or the scores do not vary: {'; '.join(lacking)}."))
    if pairs.is_partial:
        notes.append(Note(f"Only {pairs.coverage} videos and pairs are scored.", "coverage"))
    return Table(TITLE, cells, [Column.unmarked(label) for label in cells.columns], notes, corner="Measure")


def _column(samples: list[Sample], protocol: str) -> dict[str, str | None]:
    """As text, since the rows differ in their digits."""
    table = UnitTable.of(METRICS, samples)
    means, column = table.overall(), {}
    for metric, label in ACCURACIES.items():
        column[label] = None if pd.isna(means[metric]) else f"{100 * means[metric]:.1f}"
    rated = [each for each in samples if "pointwise_score" in each.values and each.labels["human_score"] is not None]
    judged, human = [each.values["pointwise_score"] for each in rated], [each.labels["human_score"] for each in rated]
    correlation = rank_correlation(judged, human, protocol)
    column["Point-wise Spearman"] = None if correlation is None else f"{correlation:.3f}"
    pairs = {sample.id for sample in samples if sample.labels["protocol"] != "pointwise"}
    return column | {"Pairs": str(len(pairs)), "Videos": str(len(rated)) if rated else None}
