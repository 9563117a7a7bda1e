"""The Python functions: `run` runs the workflow, `load` reads earlier results, and both return data frames."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError, some_of
from worldgauge.io.config_files import plain_config, read_config
from worldgauge.io.outputs import read_csv
from worldgauge.media.clip_files import natural_key
from worldgauge.ownership.unfinished import is_unfinished, outdated_scores
from worldgauge.report.bundle import SAMPLES, SCORECARD, is_bundle, open_bundle
from worldgauge.scoring.entries import Entry, read_entries
from worldgauge.scoring.metrics import MetricSet
from worldgauge.settings.root import Settings
from worldgauge.workflow.launching import QUIET, readable_config, run_to_end, saved_config

# The columns of the data frames, with their types.
GENERATOR_COLUMNS = {"benchmark": "str", "generator": "str", "model": "str", "step": "Int64", "seed": "Int64"}
SCORE_COLUMNS = GENERATOR_COLUMNS | {
    "metric": "str",
    "value": "float64",
    "low": "float64",
    "high": "float64",
    "n": "Int64",
}
ITEM_LABELS = ("item", "category", "question", "question_type", "difficulty", "metric")
ITEM_COLUMNS = GENERATOR_COLUMNS | dict.fromkeys(ITEM_LABELS, "str") | {"value": "float64"}
QUESTION_METRIC = "question_correct"


@dataclass(frozen=True, eq=False)
class Results:
    """Values are on the scales of the leaderboards. What is unscored has no row."""

    path: Path
    """The results folder or the bundle."""
    scores: pd.DataFrame
    """One row per generator and metric: benchmark, generator, model, step, seed, metric, value, low, high, n."""
    items: pd.DataFrame
    """One row per clip or question and metric: benchmark, generator, model, step, seed, item, category, question,
    question_type, difficulty, metric, value. A question's metric is `question_correct`."""


def load(path: str | os.PathLike[str] = "results") -> Results:
    """Reads a results folder or a bundle. Raises UserError if it is neither, or is damaged."""
    return _results_of(Path(path), _entries_in(Path(path)))


def run(
    config: str | os.PathLike[str] | Mapping[str, Any],
    *targets: str,
    cores: int | None = None,
    flags: Sequence[str] = (),
    quiet: bool = False,
) -> Results:
    """As `worldgauge run TARGETS --configfile CONFIG`, in the current folder. Raises UserError if the run fails.

    `config` is a file or its content. `cores` defaults to all, `flags` are further Snakemake flags, and `quiet` hides
    the run's output. The results are the scorecards that the targets cover, so `check` or `inputs` gives none.
    """
    if isinstance(flags, str) or not all(isinstance(target, str | os.PathLike) for target in targets):
        raise TypeError('Give each target on its own, and the flags as a list: run(config, "a", "b", flags=["-n"])')
    if isinstance(config, Mapping):
        given = plain_config(config)
        settings = validate(given)  # before it is saved, since a mistake may be a secret in the wrong place
        file = saved_config(given)
    else:
        settings, file = validate(read_config(Path(config)), str(config)), readable_config(Path(config))
    earlier_run = settings.run_state().version
    run_to_end([*targets, "--configfile", file, "--cores", str(cores or "all"), *QUIET, *flags], quiet)
    has_run = settings.run_state().version != earlier_run  # a dry run has not
    return _results_of(Path(settings.results), _entries_of_last_run(settings) if has_run else {})


def _entries_in(path: Path) -> dict[str, list[Entry]]:
    """The scores in a results folder or a bundle, by target. Outdated ones are left out, with a warning."""
    if is_bundle(path):
        with open_bundle(path) as bundle:
            return {own.benchmark.target: own.ranked for own in bundle.results}
    listed = {target: _current_generators(path, target) for target in BENCHMARKS}
    outdated = outdated_scores(path)
    current = {
        target: [name for name in names if f"{target}/{name}" not in outdated] for target, names in listed.items()
    }
    failure = f"A run in {path} failed or did not finish"
    if outdated:
        failure += f", so these scores are outdated or missing, and are left out: {some_of(sorted(outdated))}"
        if not any(current.values()):
            raise UserError(f"{failure}. Run the workflow again.")
        warnings.warn(f"{failure}.", stacklevel=3)
    elif not any(current.values()):
        raise UserError(
            f"{path} holds no scorecard, and is no bundle. Name the folder that a config's `results` names."
        )
    elif is_unfinished(path):
        warnings.warn(f"{failure}, so its scores may be those of an earlier run.", stacklevel=3)
    return {target: _read_folder(path / target, names) for target, names in current.items()}


def _entries_of_last_run(settings: Settings) -> dict[str, list[Entry]]:
    """By target: the generators whose scorecards its targets covered."""
    covered = {os.path.realpath(path) for path in settings.run_state().outputs if path.name == SCORECARD}
    entries = {}
    for target, benchmark in BENCHMARKS.items():
        folder = Path(settings.results, target)
        names = [name for name in _with_scorecards(folder) if os.path.realpath(folder / name / SCORECARD) in covered]
        entries[target] = _read_folder(folder, [name for name in names if not benchmark.is_unranked(name)] or names)
    return entries


def _current_generators(results: Path, target: str) -> list[str]:
    """Those of the leaderboard, since a folder also keeps the results of earlier configs."""
    folder = results / target
    present = [name for name in _with_scorecards(folder) if not BENCHMARKS[target].is_unranked(name)]
    leaderboard = folder / "leaderboard.csv"
    if not leaderboard.exists():
        return present
    ranked = [row["Model"] for row in read_csv(leaderboard)]
    others = [name for name in present if name not in ranked]
    if others:
        warnings.warn(f"Left out, since {leaderboard} does not list them: {some_of(others)}.", stacklevel=4)
    return ranked


def _with_scorecards(folder: Path) -> list[str]:
    return sorted((path.parent.name for path in folder.glob(f"[!.]*/{SCORECARD}")), key=natural_key)


def _read_folder(folder: Path, generators: Sequence[str]) -> list[Entry]:
    entries = []
    for generator in generators:
        try:
            entries += read_entries([folder / generator / SCORECARD], [folder / generator / SAMPLES])
        except (OSError, ValueError, KeyError, AttributeError) as error:
            raise UserError(
                f"{folder / generator}: its scores cannot be read ({error}). Run the workflow again."
            ) from None
    return entries


def _results_of(path: Path, entries: Mapping[str, Sequence[Entry]]) -> Results:
    """`entries` are by target."""
    scores, items = [], []
    for target, own in entries.items():
        for entry in own:
            metric_set = BENCHMARKS[target].metric_set.with_plugins(entry.card.provenance.plugins)
            variant = entry.card.as_variant
            generator = [target, entry.name, variant.model, variant.step, variant.seed]
            scores += [[*generator, *row] for row in _score_rows(metric_set, entry)]
            items += [[*generator, *row] for row in _item_rows(metric_set, entry)]
    return Results(path, _frame(scores, SCORE_COLUMNS), _frame(items, ITEM_COLUMNS))


def _frame(rows: list[list[object]], columns: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(columns), dtype=object).astype(columns)


def _score_rows(metric_set: MetricSet, entry: Entry) -> Iterator[list[object]]:
    for metric in metric_set.metrics.values():
        if entry.raw(metric) is not None:
            low, high = entry.interval(metric) or (None, None)
            yield [metric.id, entry.raw(metric), low, high, entry.sample_count(metric.id)]


def _item_rows(metric_set: MetricSet, entry: Entry) -> Iterator[list[object]]:
    for sample in entry.samples:
        item = [
            sample.unit if sample.labels.get("model") else sample.id,
            sample.labels.get(metric_set.category_label) or None,
        ]
        for metric, value in sample.values.items():
            if metric not in metric_set.removed_metrics:
                yield [*item, None, None, None, metric, value]
        for question in sample.questions:
            if question.score is not None:
                yield [*item, question.id, question.type, question.difficulty or None, QUESTION_METRIC, question.score]
