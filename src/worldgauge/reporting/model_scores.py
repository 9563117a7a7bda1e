"""Each model's scores over its seeds, at every step, and the paired tests between models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from worldgauge.display.contest import Contest
from worldgauge.display.coverage import apart_notes
from worldgauge.display.differences import Difference, all_differences
from worldgauge.display.entries import Entry
from worldgauge.display.models import Model, models_of, seed_values, spread_of
from worldgauge.display.standings import Standings
from worldgauge.io.outputs import write_csv, write_text
from worldgauge.scoring.metric import Scheme
from worldgauge.settings.root import Layout

SCORE_COLUMNS = ("model", "step", "metric", "mean", "sd", "seeds", "low", "high", "n", "warning", "not_ranked")
DIFFERENCE_COLUMNS = ("metric", "first", "second", "units", "difference", "low", "high", "p", "p_holm", "apart")
DIGITS = 6


@dataclass(frozen=True)
class ModelFiles:
    scores: Path
    comparisons: Path
    summary: Path


def write_model_scores(scheme: Scheme, entries: list[Entry], layout: Layout, files: ModelFiles) -> None:
    """Without seeds or steps the leaderboard has it all, so the comparisons and the summary are left empty."""
    models = models_of(scheme, entries, layout)
    standings = Standings(scheme, [model.in_tables for model in models])
    write_csv(files.scores, list(_score_rows(standings.scheme, models)), SCORE_COLUMNS)
    has_variants = any(model.has_variants for model in models)
    differences = all_differences(standings) if has_variants else []
    write_csv(files.comparisons, [_difference_row(each) for each in differences], DIFFERENCE_COLUMNS)
    write_text(files.summary, _summary(standings, models, files.scores) if has_variants else "")


def _score_rows(scheme: Scheme, models: Sequence[Model]) -> Iterator[dict[str, object]]:
    for model in models:
        others = [other.in_tables for other in models if other is not model and not other.in_tables.is_control]
        for step, entry in model.checkpoints.items():
            contest = None if entry.is_control else Contest(scheme, [*others, entry])  # as if the tables had this step
            for metric in scheme.metrics.values():
                if entry.raw(metric) is None:
                    continue
                low, high = entry.interval(metric) or (None, None)
                yield {
                    "model": model.name,
                    "step": step,
                    "metric": metric.id,
                    "mean": _rounded(entry.raw(metric)),
                    "sd": _rounded(spread_of(entry, metric)),
                    "seeds": len(seed_values(entry, metric)),
                    "low": low,
                    "high": high,
                    "n": entry.sample_count(metric.id),
                    "warning": " ".join(note.text for note in entry.notes if note.kind == "coverage"),
                    "not_ranked": contest.reason(entry.name, metric) if contest else "",
                }


def _difference_row(difference: Difference) -> dict[str, object]:
    low, high = difference.interval or (None, None)
    return {
        "metric": difference.metric,
        "first": difference.first.name,
        "second": difference.second.name,
        "units": difference.units,
        "difference": _rounded(difference.value),
        "low": _rounded(low),
        "high": _rounded(high),
        "p": difference.p,
        "p_holm": difference.p_holm,
        "apart": difference.apart,
    }


def _summary(standings: Standings, models: Sequence[Model], scores_file: Path) -> str:
    metric = standings.ranked_by
    lines, notes = [f"{standings.scheme.name} by model: {metric.name}, as mean ± sd over seeds"], []
    for model in models:
        for step, entry in model.checkpoints.items():
            mean, spread = entry.raw(metric), spread_of(entry, metric)
            score = "-" if mean is None else f"{mean:.{metric.digits}f}"
            if spread is not None:
                score += f" ± {spread:.{metric.digits}f} ({len(seed_values(entry, metric))} seeds)"
            lines.append(f"{model.name}{'' if step is None else f', step {step}'}: {score}")
        notes += [note for note in model.in_tables.notes if note.kind == "coverage"]
    notes += apart_notes(standings)
    return "\n  ".join([*lines, *(note.text for note in notes), f"File: {scores_file}"]) + "\n"


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, DIGITS)
