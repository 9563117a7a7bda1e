"""Point-wise scores, and how the judge's scores and verdicts agree with people's."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from worldgauge.benchmarks.worldreasonbench.metrics import ASPECTS
from worldgauge.scoring.correlation import spearman
from worldgauge.scoring.evaluation import Evaluation, Sample, Total
from worldgauge.scoring.resampling import percentile_interval, unit_draws

Row = Mapping[str, Any]  # a line of one of the official JSONL files
TIE_MARGIN = 0.1
CORRELATION_RESAMPLES = 1_000


def weighted(scores: Sequence[float]) -> float:
    """Plain floats in this order, with no rounding: many pairs lie exactly on the tie margin."""
    return 0.4 * scores[0] + 0.3 * scores[1] + 0.3 * scores[2]


def induced_verdict(first: float, second: float) -> str:
    return "A=B" if abs(first - second) <= TIE_MARGIN else "A>B" if first > second else "B>A"


def is_correct(row: Row) -> bool | None:
    """None for an unparsed or refused verdict. Either kind of tie matches a tie."""
    verdict = row["parsed_verdict"]
    return None if verdict in (None, "REFUSED") else verdict[:3] == row["expected_verdict"][:3]


def add_pointwise(evaluation: Evaluation, rows: Sequence[Row]) -> None:
    rated = [row for row in rows if row["score_weighted"] is not None]
    for row in rated:
        values = {
            "pointwise_score": row["score_weighted"],
            **dict(zip(ASPECTS, row["parsed_scores"] or (), strict=False)),
        }
        labels = {"protocol": "pointwise", "category": row["category"], "model": row["model_name"]}
        labels["human_score"] = row.get("human_score")
        evaluation.samples.append(Sample(row["video_id"], row["task_id"], values, labels))
    if total := _correlation([row for row in rated if row.get("human_score") is not None]):
        evaluation.totals["pointwise_spearman"] = total


def add_verdicts(evaluation: Evaluation, rows: Sequence[Row], are_induced: bool) -> None:
    for row in rows:
        if (correct := is_correct(row)) is not None:
            metrics = ["induced_pairwise_accuracy" if are_induced else "pairwise_accuracy_with_ties"]
            if not are_induced and not row["expected_verdict"].startswith("A=B"):
                metrics.append("pairwise_accuracy_without_ties")
            labels = {"protocol": "induced" if are_induced else "pairwise", "category": row["category"]}
            task = row["pair_id"].partition("::")[0]
            evaluation.samples.append(Sample(row["pair_id"], task, dict.fromkeys(metrics, float(correct)), labels))


def _correlation(rows: Sequence[Row]) -> Total | None:
    # Rounded, so that equal scores tie whichever three numbers they were summed from.
    judged, human = (np.round([row[key] for row in rows], 4) for key in ("score_weighted", "human_score"))
    if (value := spearman(judged, human)) is None:
        return None
    tasks, task_of = np.unique([row["task_id"] for row in rows], return_inverse=True)
    if len(tasks) < 2:
        return Total(value, len(rows))
    repeats = unit_draws(len(tasks), CORRELATION_RESAMPLES).astype(int)[:, task_of]
    resampled = [spearman(judged.repeat(times), human.repeat(times)) for times in repeats]
    return Total(value, len(rows), percentile_interval(np.array([r for r in resampled if r is not None]), len(tasks)))
