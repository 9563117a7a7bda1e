"""What a tracker is shown: each model's scores and their intervals, by step."""

from collections.abc import Iterable, Mapping

Curve = dict[int, dict[str, float]]  # by rising step, and then by tag
SUFFIXES = {"mean": "", "low": "/low", "high": "/high"}  # of the tags, by column of models.csv


def curves_in(model_rows: Iterable[Mapping[str, str]], target: str) -> dict[str, Curve]:
    """By model. One without steps stands at step 0, and a score without an interval has no bounds."""
    curves: dict[str, Curve] = {}
    for row in model_rows:
        point = curves.setdefault(row["model"], {}).setdefault(int(row["step"] or 0), {})
        for column, suffix in SUFFIXES.items():
            if row[column]:
                point[f"{target}/{row['metric']}{suffix}"] = float(row[column])
    return curves


def is_continuation(curve: Curve, earlier: Curve) -> bool:
    """Whether it is the earlier curve with later steps added, or none. Neither tracker can take any other change."""
    last = max(earlier, default=-1)
    return {step: point for step, point in curve.items() if step <= last} == earlier
