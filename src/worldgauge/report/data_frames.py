"""`Results`: the scores of a results folder or a bundle, as data frames.

Those that have a CSV file get their rows from the code that writes it. Each is made on first use, since intervals
and tests over seeds take time.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.benchmarks.views import JudgeComment
from worldgauge.errors import UserError
from worldgauge.io.hashing import stat_signature
from worldgauge.leaderboard.model_scores import (
    DIFFERENCE_COLUMNS,
    MODEL_COLUMNS,
    STEP_COLUMNS,
    model_comparison_rows,
    model_rows,
    step_comparison_rows,
)
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.significance import generator_tests
from worldgauge.leaderboard.writing import TEST_COLUMNS, comparison_rows
from worldgauge.scoring.checkpoints import Model, models_of
from worldgauge.scoring.entries import Entry, with_their_plugins
from worldgauge.scoring.evaluation import Sample
from worldgauge.scoring.metrics import MetricSet
from worldgauge.settings.layout import Layout

Row = Mapping[str, object]
# Of the columns of every frame. Any other holds text.
TYPES = {
    **dict.fromkeys(["step", "first_step", "second_step", "earlier_step"], "Int64"),
    **dict.fromkeys(["seed", "n", "seeds", "units", "fewest_units"], "Int64"),
    **dict.fromkeys(["value", "mean", "sd", "low", "high", "difference", "p", "p_holm"], "float64"),
    "apart": "bool",
}
GENERATOR_COLUMNS = ("generator", "model", "step", "seed")
QUESTION_COLUMNS = ("question", "question_type", "difficulty")
QUESTION_METRIC = "question_correct"


@dataclass(frozen=True)
class JudgeRecords:
    """The judge's records on one owner's videos. They are many, so they are read only on demand."""

    folder: JudgeFolder
    signature: str  # when the scores were read

    @classmethod
    def by_owner(cls, benchmark_folder: Path) -> dict[str, "JudgeRecords"]:
        folders = [JudgeFolder(path) for path in sorted(benchmark_folder.absolute().glob("[!.]*/judge"))]
        found = [folder for folder in folders if folder.description_file.exists()]
        return {folder.path.parent.name: cls(folder, stat_signature([folder.description_file])) for folder in found}

    def comments(self, benchmark: AnyBenchmark) -> Iterator[tuple[str, str, JudgeComment]]:
        """Each with its case and its clip, which differ where a case has several runs."""
        if stat_signature([self.folder.description_file]) != self.signature:
            raise UserError(f"{self.folder.path} has changed since its scores were loaded. Load the results again.")
        clips_file = self.folder.path.with_name(".clips.json")
        case_of = read_generator_clips(clips_file, benchmark.case_type).case_of if clips_file.exists() else {}
        for clip in dict.fromkeys(clip for clips in self.folder.description.items.values() for clip in clips):
            for comment in required(benchmark.judging).comments(self.folder, clip):
                yield case_of.get(clip, clip), clip, comment


@dataclass(frozen=True)
class BenchmarkScores:
    """What was read of one benchmark."""

    benchmark: AnyBenchmark
    entries: Sequence[Entry]
    layout: Layout
    judges: Mapping[str, JudgeRecords] | None = None  # by owner; None for a bundle

    @cached_property
    def metric_set(self) -> MetricSet:
        return with_their_plugins(self.benchmark.metric_set, self.entries)

    @cached_property
    def models(self) -> list[Model]:
        return models_of(self.metric_set, self.entries, self.layout)


@dataclass(frozen=True, eq=False)
class Results:
    """Values are on the scales of the leaderboards. Every frame's first column is `benchmark`."""

    path: Path
    """The results folder or the bundle."""
    _benchmarks: Sequence[BenchmarkScores] = field(repr=False)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """One row per generator and metric: generator, model, step, seed, metric, value, low, high, n."""
        return self._by_generator(_score_rows, ["metric", "value", "low", "high", "n"])

    @cached_property
    def items(self) -> pd.DataFrame:
        """One row per clip or question and metric: generator, model, step, seed, item, category, question,
        question_type, difficulty, metric, value. A question's metric is `question_correct`."""
        return self._by_generator(_item_rows, ["item", "category", *QUESTION_COLUMNS, "metric", "value"])

    @cached_property
    def models(self) -> pd.DataFrame:
        """One row per model, step and metric, over its seeds, as in models.csv."""
        return self._by_benchmark(lambda own: model_rows(own.metric_set, own.models), MODEL_COLUMNS)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """The paired test of every two generators on every metric, as in comparisons.csv."""
        return self._by_benchmark(
            lambda own: comparison_rows(generator_tests(Leaderboard(own.metric_set, own.entries))), TEST_COLUMNS
        )

    @cached_property
    def model_comparisons(self) -> pd.DataFrame:
        """The same for every two models over their seeds, as in model_comparisons.csv."""
        return self._by_benchmark(lambda own: model_comparison_rows(own.metric_set, own.models), DIFFERENCE_COLUMNS)

    @cached_property
    def step_comparisons(self) -> pd.DataFrame:
        """The same for a model's steps, as in step_comparisons.csv."""
        return self._by_benchmark(lambda own: step_comparison_rows(own.metric_set, own.models), STEP_COLUMNS)

    @cached_property
    def unscored(self) -> pd.DataFrame:
        """One row per item that is not scored in full: generator, model, step, seed, item, kind, reason."""
        return self._by_generator(_unscored_rows, ["item", "kind", "reason"])

    @cached_property
    def unscored_metrics(self) -> pd.DataFrame:
        """One row per metric that a generator has no score for: generator, model, step, seed, metric, reason."""
        return self._by_generator(_unscored_metric_rows, ["metric", "reason"])

    @cached_property
    def answers(self) -> pd.DataFrame:
        """One row per answer or rating of the judge: generator, model, step, seed, item, clip, question,
        question_type, difficulty, asked, expected, answer, outcome, reasoning. A bundle has none, and warns of that."""
        if any(own.judges is None and any(map(_is_judged, own.entries)) for own in self._benchmarks):
            lack = "A bundle holds scores, and not the judge's words, so `answers` is empty."
            warnings.warn(f"{lack} Load the results folder that {self.path} was made from.", stacklevel=3)
        columns = ["item", "clip", *QUESTION_COLUMNS, "asked", "expected", "answer", "outcome", "reasoning"]
        return self._by_generator(_answer_rows, columns)

    def _by_benchmark(
        self, rows_of: Callable[[BenchmarkScores], Iterable[Row]], columns: Sequence[str]
    ) -> pd.DataFrame:
        """An empty text is a missing value, as it is when a CSV file is read."""
        rows = [
            [own.benchmark.target, *(None if row.get(name) == "" else row.get(name) for name in columns)]
            for own in self._benchmarks
            for row in rows_of(own)
        ]
        types = {name: TYPES.get(name, "str") for name in ["benchmark", *columns]}
        return pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)

    def _by_generator(
        self, rows_of: Callable[[BenchmarkScores, Entry], Iterable[Row]], columns: Sequence[str]
    ) -> pd.DataFrame:
        def named_rows(own: BenchmarkScores) -> Iterator[Row]:
            for entry in own.entries:
                generator = {"generator": entry.name, **entry.card.as_variant.model_dump()}
                yield from ({**generator, **row} for row in rows_of(own, entry))

        return self._by_benchmark(named_rows, [*GENERATOR_COLUMNS, *columns])


def _score_rows(own: BenchmarkScores, entry: Entry) -> Iterator[Row]:
    for metric in own.metric_set.metrics.values():
        if (value := entry.raw(metric)) is not None:
            low, high = entry.interval(metric) or (None, None)
            yield {"metric": metric.id, "value": value, "low": low, "high": high, "n": entry.sample_count(metric.id)}


def _item_rows(own: BenchmarkScores, entry: Entry) -> Iterator[Row]:
    for sample in entry.samples:
        item = {"item": _item_of(sample), "category": sample.labels.get(own.metric_set.category_label)}
        for metric, value in sample.values.items():
            if metric not in own.metric_set.removed_metrics:
                yield item | {"metric": metric, "value": value}
        for each in sample.questions:
            if each.score is not None:
                question = {"question": each.id, "question_type": each.type, "difficulty": each.difficulty}
                yield item | question | {"metric": QUESTION_METRIC, "value": each.score}


def _unscored_rows(own: BenchmarkScores, entry: Entry) -> Iterator[Row]:
    coverage = entry.card.coverage
    items = {sample.id: _item_of(sample) for sample in entry.samples}
    for name in coverage.missing:
        yield {"item": name, "kind": "missing", "reason": "the clip is missing"}
    for failure in coverage.failed:
        kind = "unjudged" if failure.id in coverage.unjudged else "failed"
        yield {"item": items.get(failure.id, failure.id), "kind": kind, "reason": failure.reason}


def _unscored_metric_rows(own: BenchmarkScores, entry: Entry) -> Iterator[Row]:
    for metric, score in entry.card.metrics.per_metric.items():
        if not score.available and metric in own.metric_set.metrics:
            yield {"metric": metric, "reason": score.reason}


def _answer_rows(own: BenchmarkScores, entry: Entry) -> Iterator[Row]:
    """Only about the entry's own items, since a folder also keeps the records of earlier configs."""
    if not own.judges or not _is_judged(entry):
        return
    items = {failure.id: failure.id for failure in entry.card.coverage.failed}
    items |= {sample.id: _item_of(sample) for sample in entry.samples}
    for owner, records in own.judges.items():
        # Its videos may be some of those of an unranked owner, such as a file of pairs.
        if owner == entry.name or own.benchmark.is_unranked(owner):
            for case, clip, comment in records.comments(own.benchmark):
                if clip in items or (owner == entry.name and case in items):
                    yield _answer_row(items.get(clip, case), clip, comment)


def _answer_row(item: str, clip: str, comment: JudgeComment) -> Row:
    return {
        "item": item,
        "clip": clip,
        "question": comment.id,
        "question_type": comment.type,
        "difficulty": comment.difficulty,
        "asked": comment.question,
        "expected": comment.key,
        "answer": comment.answer,
        "outcome": comment.outcome,
        "reasoning": comment.reasoning,
    }


def _item_of(sample: Sample) -> str:
    """A sample of a file of pairs has its model in its id, and goes by its case."""
    return sample.unit if sample.labels.get("model") else sample.id


def _is_judged(entry: Entry) -> bool:
    return entry.card.provenance.judge is not None and entry.source != "imported"
