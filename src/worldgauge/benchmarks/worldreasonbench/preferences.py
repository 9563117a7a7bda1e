"""The formulas of the point-wise and pair-wise protocols, for computed and imported results alike.

A video's point-wise score is the weighted sum of three ratings. The judge agrees with people on a pair if it gives
their verdict, either when it is shown both videos (pair-wise), or by its two point-wise scores (induced).
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from worldgauge.benchmarks.worldreasonbench.data import ReasonCase
from worldgauge.benchmarks.worldreasonbench.metrics import ASPECTS
from worldgauge.scoring.bootstrap import percentile_interval, unit_draws
from worldgauge.scoring.evaluation import Evaluation, Sample, Total
from worldgauge.scoring.human_agreement import Numbers, resampled_spearman, spearman

_TIE_MARGIN = 0.1
_CORRELATION_RESAMPLES = 1_000


@dataclass(frozen=True)
class VideoRating:
    """A line of pointwise_eval.jsonl."""

    video_id: str
    task_id: str
    model_name: str
    category: str
    parsed_scores: Sequence[float] | None
    score_weighted: float | None  # None if it is unscored
    human_score: float | None


@dataclass(frozen=True)
class PairOutcome:
    """Whether the judge agreed with people on a pair. An imported file may give this without the verdicts."""

    pair_id: str
    category: str
    is_correct: bool | None  # None if it is unscored
    is_tie: bool | None  # in people's eyes; None if an imported file does not say


@dataclass(frozen=True)
class PairVerdict:
    """A line of pairwise_eval.jsonl, or of the file of induced pairs."""

    pair_id: str
    category: str
    parsed_verdict: str | None
    expected_verdict: str

    @property
    def is_correct(self) -> bool | None:
        """None for an unparsed or refused verdict. Either kind of tie matches a tie."""
        if self.parsed_verdict is None or self.parsed_verdict == "REFUSED":
            return None
        return self.parsed_verdict[:3] == self.expected_verdict[:3]

    @property
    def outcome(self) -> PairOutcome:
        return PairOutcome(self.pair_id, self.category, self.is_correct, self.expected_verdict.startswith("A=B"))


def weighted(scores: Sequence[float]) -> float:
    """Plain floats in this order, with no rounding: many pairs lie exactly on the tie margin."""
    return 0.4 * scores[0] + 0.3 * scores[1] + 0.3 * scores[2]


def induced_verdict(first: float, second: float) -> str:
    if abs(first - second) <= _TIE_MARGIN:
        return "A=B"
    return "A>B" if first > second else "B>A"


def induced_verdicts(tasks: Iterable[ReasonCase], scores: Mapping[str, float | None]) -> list[PairVerdict]:
    """The preferences that follow from the videos' scores. A pair is unscored if either of its videos is."""
    verdicts = []
    for task in tasks:
        for pair in task.pairs:
            first, second = (scores.get(name) for name in pair.video_ids)
            induced = None if first is None or second is None else induced_verdict(first, second)
            verdicts.append(PairVerdict(pair.id, task.category, induced, pair.expected_verdict))
    return verdicts


def add_pointwise(evaluation: Evaluation, ratings: Sequence[VideoRating]) -> None:
    """Adds a sample for each scored video, and the correlation with people's scores if there are any."""
    with_people = []
    for rating in ratings:
        if rating.score_weighted is None:
            continue
        values = {"pointwise_score": rating.score_weighted}
        if rating.parsed_scores:
            values |= dict(zip(ASPECTS, rating.parsed_scores, strict=True))
        labels = {
            "protocol": "pointwise",
            "category": rating.category,
            "model": rating.model_name,
            "human_score": rating.human_score,
        }
        evaluation.samples.append(Sample(rating.video_id, rating.task_id, values, labels))
        if rating.human_score is not None:
            with_people.append((rating.task_id, rating.score_weighted, rating.human_score))
    correlation = _correlation(with_people, evaluation.provenance.protocol)
    if correlation:
        evaluation.totals["pointwise_spearman"] = correlation


def add_outcomes(evaluation: Evaluation, outcomes: Sequence[PairOutcome], are_induced: bool) -> None:
    """Adds a sample for each scored pair."""
    scored = [outcome for outcome in outcomes if outcome.is_correct is not None]
    are_ties_known = all(outcome.is_tie is not None for outcome in scored)
    if not are_induced and not are_ties_known:
        evaluation.remark("There is no accuracy without ties, since some pairs have no `expected_verdict`.")
    for outcome in scored:
        metrics = ["induced_pairwise_accuracy" if are_induced else "pairwise_accuracy_with_ties"]
        if not are_induced and are_ties_known and not outcome.is_tie:
            metrics.append("pairwise_accuracy_without_ties")
        values = dict.fromkeys(metrics, 1.0 if outcome.is_correct else 0.0)
        labels = {"protocol": "induced" if are_induced else "pairwise", "category": outcome.category}
        task = outcome.pair_id.partition("::")[0]
        evaluation.samples.append(Sample(outcome.pair_id, task, values, labels))


def rank_correlation(judged: Numbers, human: Numbers, protocol: str) -> float | None:
    return spearman(_as_ranked(judged, protocol), _as_ranked(human, protocol))


def _as_ranked(scores: Numbers, protocol: str) -> np.ndarray:
    """Rounding makes equal scores tie, whichever three numbers they were summed from. The authors do without it."""
    return np.asarray(scores) if protocol == "paper" else np.round(scores, 4)


def _correlation(rows: Sequence[tuple[str, float, float]], protocol: str) -> Total | None:
    """From (task, the judge's score, people's score). Its interval comes from resampling whole tasks."""
    judged, human = np.array([score for _, score, _ in rows]), np.array([score for _, _, score in rows])
    value = rank_correlation(judged, human, protocol)
    if value is None:
        return None
    tasks, task_of = np.unique([task for task, _, _ in rows], return_inverse=True)
    if len(tasks) < 2:
        return Total(value, len(rows))
    repeats = unit_draws(len(tasks), _CORRELATION_RESAMPLES)[:, task_of]
    resampled = resampled_spearman(_as_ranked(judged, protocol), _as_ranked(human, protocol), repeats)
    return Total(value, len(rows), percentile_interval(resampled, len(tasks)))
