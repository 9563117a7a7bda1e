"""The numbers of the breakdowns: each row's scores on each kind of case and of question.

They come from the code of the tables, so the page's scripts only look them up.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import isnan
from statistics import fmean, stdev

from worldgauge.leaderboard.groups import GroupsOf, samples_by_group, scores_by_group
from worldgauge.leaderboard.table import NOISELESS_DIGITS
from worldgauge.report.html.rows import Rows
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.evaluation import QuestionOutcome, Sample
from worldgauge.scoring.metrics import Metric, leaves

QUESTION_FACETS: dict[str, Callable[[QuestionOutcome], str]] = {
    "type": lambda question: question.type,
    "difficulty": lambda question: question.difficulty,
}
Cases = Mapping[str, frozenset[str]]  # by what was measured on them


@dataclass(frozen=True)
class Score:
    """One row's score on some cases."""

    value: float
    spread: float | None  # the standard deviation between seeds
    counts: tuple[int, int]  # of the cases behind its thinnest part, and behind its fullest; 0 if unknown
    basis: int | None  # equal for two scores that rest on the same cases


@dataclass(frozen=True)
class Answers(Score):
    wrong: int
    asked: int


Scores = list[Score | None]  # one for each of the rows' `choices`
ByGroup = dict[str, dict[str, Scores]]  # by facet and group


class Breakdowns:
    def __init__(self, rows: Rows, facets: Mapping[str, GroupsOf]) -> None:
        self._leaderboard, self._rows, self._reason = rows.leaderboard, rows.choices, rows.reason
        judged_groups = self._leaderboard.metric_set.judged_groups
        self._judged = [metric for metric in self._leaderboard.metrics if metric.group in judged_groups]
        self._runs = list({run.name: run for row in self._rows for run in row.entry.runs}.values())
        self._bases: dict[Hashable, int] = {}
        self._frames = {
            facet: scores_by_group(self._leaderboard, facet, self._runs, of) for facet, of in facets.items()
        }
        self._cases = {
            (facet, group, run.name): Entry(run.card, samples).units_by_metric
            for facet, groups_of in facets.items()
            for run in self._runs
            for group, samples in samples_by_group(run.samples, groups_of).items()
        }

    def overall(self, metric: Metric) -> Scores:
        values = {run.name: value for run in self._runs if (value := run.raw(metric)) is not None}
        return self._over_seeds(values, {run.name: self._behind(metric, run.units_by_metric) for run in self._runs})

    def by_case(self, metric: Metric) -> ByGroup:
        found: ByGroup = {}
        for facet, frames in self._frames.items():
            for group, frame in frames.items():
                values = {name: value for name, value in frame[metric.id].items() if not isnan(value)}
                cases = {name: self._behind(metric, self._cases.get((facet, group, name), {})) for name in values}
                if values:
                    found.setdefault(facet, {})[group] = self._over_seeds(values, cases)
        return found

    def by_question(self) -> ByGroup:
        """Each case counts alike, however many questions it has, as in the benchmarks' own scores by question type."""
        judged = {metric.id for metric in self._judged}
        # A case that is set aside has lost its judged values, and keeps its questions.
        asked = {
            run.name: [(each, each.questions) for each in run.samples if judged & each.values.keys()]
            for run in self._runs
        }
        found: ByGroup = {}
        for facet, group_of in QUESTION_FACETS.items():
            marks: dict[str, dict[str, dict[str, list[int]]]] = {}  # by group, run and case
            for name, samples in asked.items():
                for sample, questions in samples:
                    for question in questions:
                        if question.score is not None and (group := group_of(question)):
                            own = marks.setdefault(group, {}).setdefault(name, {})
                            own.setdefault(sample.unit, []).append(question.score)
            if marks:
                found[facet] = {group: self._answers(by_run) for group, by_run in marks.items()}
        return found

    def unranked_on_questions(self) -> list[str]:
        """By row: why its judged scores do not compete. Empty if they do."""
        reasons = [[self._reason(row, each) for each in self._judged if row.entry.has(each.id)] for row in self._rows]
        return [next(filter(None, own), "") for own in reasons]

    def _answers(self, marks: Mapping[str, Mapping[str, list[int]]]) -> Scores:
        values = {name: fmean(map(fmean, by_case.values())) for name, by_case in marks.items()}
        scores = self._over_seeds(values, {name: {"questions": frozenset(own)} for name, own in marks.items()})
        answers: Scores = []
        for row, score in zip(self._rows, scores, strict=True):
            own = [mark for run in row.entry.runs for of_case in marks.get(run.name, {}).values() for mark in of_case]
            answers.append(score and Answers(**vars(score), wrong=own.count(0), asked=len(own)))
        return answers

    def _behind(self, metric: Metric, cases: Cases) -> Cases:
        metrics = self._leaderboard.metric_set.metrics
        parts = self._leaderboard.parts_of(metric) if metric.is_average else leaves(metrics, metric.id)
        return {part: cases[part] for part in parts if part in cases}

    def _over_seeds(self, values: Mapping[str, float], cases: Mapping[str, Cases]) -> Scores:
        """Both are by run."""
        scores: Scores = []
        for row in self._rows:
            names = [run.name for run in row.entry.runs if run.name in values]
            scores.append(
                self._mean([values[name] for name in names], [cases[name] for name in names]) if names else None
            )
        return scores

    def _mean(self, values: Sequence[float], cases: Sequence[Cases]) -> Score:
        parts = frozenset(part for own in cases for part in own.items())
        counts = [len(units) for _, units in parts] or [0]
        basis = self._bases.setdefault(parts, len(self._bases)) if parts else None
        spread = round(stdev(values), NOISELESS_DIGITS) if len(values) > 1 else None
        return Score(round(fmean(values), NOISELESS_DIGITS), spread, (min(counts), max(counts)), basis)


def groups_by_case(facets: Mapping[str, Mapping[str, list[str]]], names: Iterable[str]) -> dict[str, GroupsOf]:
    """From each case's groups by facet."""

    def groups_of(facet: str, sample: Sample) -> list[str]:
        return facets[sample.unit].get(facet, [])

    return {name: partial(groups_of, name) for name in names}
