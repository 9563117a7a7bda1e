"""Writes each model's mean over its seeds at every step, and the tests between models and between steps."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from pathlib import Path

from worldgauge.io.outputs import write_csv, write_text
from worldgauge.leaderboard.caveats import chosen_step_notes, unranked_notes
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.significance import ModelDifference, model_differences
from worldgauge.leaderboard.writing import rounded
from worldgauge.scoring.checkpoints import Model, models_of, steps_as_rows
from worldgauge.scoring.comparability import Comparability
from worldgauge.scoring.entries import Entry, with_their_plugins
from worldgauge.scoring.metrics import Metric, MetricSet
from worldgauge.settings.layout import Layout

MODEL_COLUMNS = ("model", "step", "metric", "mean", "sd", "seeds", "low", "high", "n", "warning", "not_ranked")
DIFFERENCE_COLUMNS = (
    "metric", "first", "second", "units", "difference", "low", "high", "p", "p_holm", "apart", "first_step",
    "second_step", "warning",
)  # fmt: skip
STEP_COLUMNS = ("model", "metric", "step", "earlier_step", "units", "difference", "low", "high", "p", "p_holm", "apart")
MODEL_WARNINGS = ("coverage", "chosen_step")  # the kinds of note that stand beside a model's scores


@dataclass(frozen=True)
class ModelFiles:
    scores: Path
    comparisons: Path
    summary: Path
    step_comparisons: Path


def write_model_scores(metric_set: MetricSet, entries: Sequence[Entry], layout: Layout, files: ModelFiles) -> None:
    """Without seeds or steps the leaderboard has it all, so the comparisons and the summary are left empty."""
    metric_set = with_their_plugins(metric_set, entries)
    models = models_of(metric_set, entries, layout)
    write_csv(files.scores, list(model_rows(metric_set, models)), MODEL_COLUMNS)
    write_csv(files.comparisons, model_comparison_rows(metric_set, models), DIFFERENCE_COLUMNS)
    steps = {model.name: _step_differences(metric_set, model) for model in models}
    write_csv(files.step_comparisons, [_step_row(each) for own in steps.values() for each in own], STEP_COLUMNS)
    write_text(files.summary, _model_summary(metric_set, models, steps, files.scores))


def model_rows(metric_set: MetricSet, models: Sequence[Model]) -> Iterator[dict[str, object]]:
    """`metric_set` includes their plugins."""
    for model in models:
        for step, entry in model.checkpoints.items():
            comparability = None if entry.is_control else comparability_at_step(metric_set, models, entry)
            for metric in metric_set.metrics.values():
                if entry.raw(metric) is None:
                    continue
                low, high = entry.interval(metric) or (None, None)
                yield {
                    "model": model.name,
                    "step": step,
                    "metric": metric.id,
                    "mean": rounded(entry.raw(metric)),
                    "sd": rounded(entry.spread(metric)),
                    "seeds": len(entry.seed_values(metric)),
                    "low": low,
                    "high": high,
                    "n": entry.sample_count(metric.id),
                    "warning": " ".join(note.text for note in entry.notes if note.kind in MODEL_WARNINGS),
                    "not_ranked": comparability.reason(entry.name, metric) if comparability else "",
                }


def comparability_at_step(metric_set: MetricSet, models: Iterable[Model], checkpoint: Entry) -> Comparability:
    """Who would compete if the tables showed this checkpoint for its model."""
    others = [model.in_tables for model in models if model.name != checkpoint.name and not model.in_tables.is_control]
    return Comparability(metric_set, [*others, checkpoint])


def model_comparison_rows(metric_set: MetricSet, models: Sequence[Model]) -> list[dict[str, object]]:
    if not any(model.has_variants for model in models):
        return []
    leaderboard = Leaderboard(metric_set, [model.in_tables for model in models])
    rivals = [entry for entry in leaderboard.in_order if not entry.is_control]
    return [_difference_row(each) for each in model_differences(leaderboard, list(combinations(rivals, 2)))]


def step_comparison_rows(metric_set: MetricSet, models: Sequence[Model]) -> list[dict[str, object]]:
    return [_step_row(each) for model in models for each in _step_differences(metric_set, model)]


def _step_differences(metric_set: MetricSet, model: Model) -> list[ModelDifference]:
    """Each step against the one before it, and the last against all. Every pair would leave the tests no power."""
    if len(model.steps) < 2:
        return []
    leaderboard = Leaderboard(metric_set, list(steps_as_rows(model.checkpoints).values()))
    steps = leaderboard.entries
    pairs = [(later, earlier) for earlier, later in pairwise(steps)] + [(steps[-1], earlier) for earlier in steps[:-2]]
    return model_differences(leaderboard, pairs)


def _step_row(difference: ModelDifference) -> dict[str, object]:
    later, earlier = difference.first.card.as_variant, difference.second.card.as_variant
    return {"model": later.model, "step": later.step, "earlier_step": earlier.step, **_test_cells(difference)}


def _difference_row(difference: ModelDifference) -> dict[str, object]:
    return _test_cells(difference) | {
        "first": difference.first.name,
        "second": difference.second.name,
        "first_step": difference.first.card.as_variant.step,
        "second_step": difference.second.card.as_variant.step,
        "warning": " ".join(note.text for note in chosen_step_notes([difference.first, difference.second])),
    }


def _test_cells(difference: ModelDifference) -> dict[str, object]:
    low, high = difference.interval or (None, None)
    return {
        "metric": difference.metric,
        "units": difference.units,
        "difference": rounded(difference.value),
        "low": rounded(low),
        "high": rounded(high),
        "p": difference.p,
        "p_holm": difference.p_holm,
        "apart": difference.is_significant,
    }


def _model_summary(
    metric_set: MetricSet, models: Sequence[Model], steps: Mapping[str, list[ModelDifference]], scores_file: Path
) -> str:
    if not any(model.has_variants for model in models):
        return ""
    leaderboard = Leaderboard(metric_set, [model.in_tables for model in models])
    metric = leaderboard.ranked_by
    lines, notes = [f"{leaderboard.metric_set.name} by model: {metric.name}, as mean ± sd over seeds"], []
    for model in models:
        for step, entry in model.checkpoints.items():
            changes = [each for each in steps[model.name] if each.first.card.as_variant.step == step]
            mean, spread = entry.raw(metric), entry.spread(metric)
            score = "-" if mean is None else f"{mean:.{metric.digits}f}"
            if spread is not None:
                score += f" ± {spread:.{metric.digits}f} ({len(entry.seed_values(metric))} seeds)"
            if change := next((each for each in changes if each.metric == metric.id), None):
                score += f", {_change_in_words(change, metric)}"
            lines.append(f"{model.name}{'' if step is None else f', step {step}'}: {score}")
        notes += [note for note in model.in_tables.notes if note.kind in MODEL_WARNINGS]
    notes += unranked_notes(leaderboard)
    return "\n  ".join([*lines, *(note.text for note in notes), f"File: {scores_file}"]) + "\n"


def _change_in_words(change: ModelDifference, metric: Metric) -> str:
    earlier = f"step {change.second.card.as_variant.step}"
    if change.p is None:
        return f"with too few cases to test it against {earlier}"
    if not change.is_significant:
        return f"not significantly different from {earlier}"
    return f"significantly {'better' if (change.value > 0) == metric.higher_is_better else 'worse'} than {earlier}"
