"""Compares several judges' verdicts with people's, by the formulas of `preferences.py`.

All are measured on the same pairs and videos: what one ranked judge left unscored is set aside for all. A judge that
left much unscored is not ranked, and takes nothing from the others.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.worldreasonbench.data import CATEGORIES, ReasonCase, are_published_pairs
from worldgauge.benchmarks.worldreasonbench.judge_verdicts import JudgeVerdicts
from worldgauge.benchmarks.worldreasonbench.metrics import METRICS
from worldgauge.benchmarks.worldreasonbench.pair_listing import count_chosen_tasks
from worldgauge.benchmarks.worldreasonbench.preferences import PairVerdict, VideoRating, add_outcomes, add_pointwise
from worldgauge.benchmarks.worldreasonbench.settings import own_settings
from worldgauge.errors import UserError, some_of
from worldgauge.io.outputs import write_text
from worldgauge.io.records import write_record
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import FEWEST_UNITS, Bounds, UnitTable, has_width, intervals
from worldgauge.scoring.evaluation import Evaluation, Sample
from worldgauge.settings.compared_judges import ComparedJudge, RewardSettings
from worldgauge.settings.root import Settings

OVERALL = "Overall"
WITH_TIES, WITHOUT_TIES = "pairwise_accuracy_with_ties", "pairwise_accuracy_without_ties"
INDUCED, SPEARMAN = "induced_pairwise_accuracy", "pointwise_spearman"
LEAST_SCORED = 0.8  # of its pairs, and of its videos, for a judge to be ranked
_LEAN = {"A>B": 1.0, "B>A": -1.0, "A=B": 0.0}  # towards the video that is shown first
Item = TypeVar("Item", PairVerdict, VideoRating)


@dataclass(frozen=True)
class Figure:
    value: float  # in percent, except for a correlation
    interval: Bounds | None = None


@dataclass(frozen=True)
class JudgeRow:
    name: str
    described: str
    agreement: dict[str, dict[str, Figure]]  # by OVERALL or a category, and then by metric id
    position_bias: Figure | None
    cost: float | None
    pairs: int  # behind its pair-wise agreement
    unscored: int  # of its own ratings and verdicts
    why_unranked: str


@dataclass(frozen=True)
class JudgeFigures:
    """All that the table shows. Bundles carry it."""

    rows: list[JudgeRow]  # the best first
    are_published_pairs: bool  # whether every one of them is behind the ranked rows, and no other
    notes: list[Note]


def write_judge_figures(
    settings: Settings,
    own: GeneratorClips[ReasonCase],
    verdicts: Mapping[str, JudgeVerdicts],
    output: Path,
    summary: Path,
) -> None:
    figures = compare_judges(own_settings(settings).judges, own, verdicts)
    if settings.sample and settings.sample < count_chosen_tasks(settings):
        text = f"Only a sample of {settings.sample} task(s) is judged (sample_seed {settings.sample_seed})."
        figures.notes.insert(0, Note(text, "coverage"))
    incomplete = [row.name for row in figures.rows if row.unscored]
    if settings.strict and incomplete:
        raise UserError(f"`strict` is set, and these judges left videos or pairs unscored: {some_of(incomplete)}.")
    lines = ["The judges' agreement with people, ties included:", *map(_in_words, figures.rows)]
    lines += [
        f"{name} was asked no further. {each.why_given_up}" for name, each in verdicts.items() if each.why_given_up
    ]
    write_text(summary, "\n  ".join([*lines, *(note.text for note in figures.notes)]) + "\n")
    write_record(output, figures)


def compare_judges(
    judges: Mapping[str, ComparedJudge], own: GeneratorClips[ReasonCase], verdicts: Mapping[str, JudgeVerdicts]
) -> JudgeFigures:
    why_unranked = {name: _why_unranked(judges[name], each) for name, each in verdicts.items()}
    ranked = [each for name, each in verdicts.items() if not why_unranked[name]]
    pairs_aside = {pair.pair_id for each in ranked for pair in _unscored(each.pairwise)}
    swapped_aside = {pair.pair_id for each in ranked for pair in _unscored(each.swapped)}
    videos_aside = {video.video_id for each in ranked for video in _unscored(each.ratings)}
    induced_aside = {pair.pair_id for each in ranked for pair in _unscored(each.induced)}
    rows = []
    for name, whole in verdicts.items():
        shared = replace(
            whole,
            ratings=[video for video in whole.ratings if video.video_id not in videos_aside],
            induced=[pair for pair in whole.induced if pair.pair_id not in induced_aside],
            pairwise=[pair for pair in whole.pairwise if pair.pair_id not in pairs_aside],
            swapped=[pair for pair in whole.swapped if pair.pair_id not in swapped_aside],
        )
        if whole.why_given_up:  # how far it had come by then is chance
            shared = replace(whole, ratings=[], induced=[], pairwise=[], swapped=[])
        judge = judges[name]
        rows.append(
            JudgeRow(
                name=name,
                described=whole.described,
                agreement=_agreement_by_category(shared),
                position_bias=_position_bias(shared),
                cost=None if isinstance(judge, RewardSettings) else whole.bill.cost(judge),
                pairs=len(shared.pairwise) - len(_unscored(shared.pairwise)),
                unscored=_count_unscored(judge, whole),
                why_unranked=why_unranked[name],
            )
        )
    tasks, notes = list(own.cases.values()), []
    listed, shown = sum(len(task.pairs) for task in tasks), len(next(iter(verdicts.values())).pairwise)
    if shown < listed:
        text = f"{listed - shown} of {listed} pair(s) are left out, since a video of theirs is missing or broken."
        notes.append(Note(text, "coverage"))
    if pairs_aside or swapped_aside or videos_aside:
        text = (
            f"What a ranked judge left unscored is set aside for all: {len(pairs_aside)} pair(s), "
            f"{len(videos_aside)} video(s), and for the position bias {len(swapped_aside - pairs_aside)} more pair(s)."
        )
        notes.append(Note(text, "coverage"))
    if imageless := sum(not task.image for task in tasks):
        notes.append(Note(f"{imageless} of {len(tasks)} task(s) are judged without their input image.", "inexact"))
    rows.sort(key=lambda row: (bool(row.why_unranked), *(-_overall(row, each) for each in (WITH_TIES, SPEARMAN))))
    return JudgeFigures(rows, are_published_pairs(tasks) and not notes, notes)


def stand_in_figures(categories: Iterable[str]) -> JudgeFigures:
    """One row, with every value that a judge could have in these categories."""
    figure = Figure(0.0)
    measures = dict.fromkeys([WITH_TIES, WITHOUT_TIES, INDUCED, SPEARMAN], figure)
    agreement = dict.fromkeys([OVERALL, *filter(None, categories)], measures)
    return JudgeFigures([JudgeRow("judge", "", agreement, figure, 0.0, 1, 0, "")], False, [])


def _unscored(items: Iterable[Item]) -> list[Item]:
    return [
        each for each in items if (each.is_correct if isinstance(each, PairVerdict) else each.score_weighted) is None
    ]


def _count_unscored(judge: ComparedJudge, verdicts: JudgeVerdicts) -> int:
    asked = [] if isinstance(judge, RewardSettings) else [*verdicts.pairwise, *verdicts.swapped]
    return len(_unscored(verdicts.ratings)) + len(_unscored(asked))


def _why_unranked(judge: ComparedJudge, verdicts: JudgeVerdicts) -> str:
    if verdicts.why_given_up:
        return "its first replies were all unreadable or refusals"
    counts = {
        "videos": (len(_unscored(verdicts.ratings)), len(verdicts.ratings)),
        "pairs": (len(_unscored(verdicts.pairwise)), len(verdicts.pairwise)),
        "pairs in the other order": (len(_unscored(verdicts.swapped)), len(verdicts.swapped)),
    }
    for noun, (unscored, asked) in counts.items():
        if asked - unscored < LEAST_SCORED * asked:
            return f"it left {unscored} of {asked} {noun} unscored"
    values = {video.score_weighted for video in verdicts.ratings} - {None}
    if isinstance(judge, RewardSettings) and len(values) == 1:
        return "it gave every video the same value"
    return ""


def _agreement_by_category(verdicts: JudgeVerdicts) -> dict[str, dict[str, Figure]]:
    present = {video.category for video in verdicts.ratings}
    agreement = {OVERALL: _agreement(verdicts, lambda _: True)}
    for category in [*CATEGORIES, *sorted(present - {*CATEGORIES, OVERALL, ""})]:
        if category in present:
            agreement[category] = _agreement(verdicts, category.__eq__)
    return agreement


def _agreement(verdicts: JudgeVerdicts, is_chosen: Callable[[str], bool]) -> dict[str, Figure]:
    """By metric id, in the chosen categories. A metric without a value is left out."""
    evaluation = Evaluation()
    evaluation.provenance.protocol = "paper"  # the authors' rank correlation, whatever wording a judge was asked in
    ratings = [video for video in verdicts.ratings if is_chosen(video.category)]
    add_pointwise(evaluation, ratings)
    for pairs, are_induced in ((verdicts.pairwise, False), (verdicts.induced, True)):
        add_outcomes(evaluation, [pair.outcome for pair in pairs if is_chosen(pair.category)], are_induced)
    figures = _percentages(evaluation.samples, [WITH_TIES, WITHOUT_TIES, INDUCED])
    if correlation := evaluation.totals.get(SPEARMAN):
        tasks = {video.task_id for video in ratings if video.score_weighted is not None}
        has_interval = len(tasks) >= FEWEST_UNITS and correlation.interval and has_width(correlation.interval)
        figures[SPEARMAN] = Figure(correlation.value, correlation.interval if has_interval else None)
    return figures


def _position_bias(verdicts: JudgeVerdicts) -> Figure | None:
    """Over both orders of each pair: the share of verdicts for the first video, less the share for the second."""
    first = {pair.pair_id: pair.parsed_verdict for pair in verdicts.pairwise}
    samples = []
    for pair in verdicts.swapped:
        one, other = first.get(pair.pair_id), pair.parsed_verdict
        if one and other:
            # It is a mean over pairs, resampled by task, like the agreement whose name it borrows here.
            lean = (_LEAN[one[:3]] + _LEAN[other[:3]]) / 2
            samples.append(Sample(pair.pair_id, pair.pair_id.partition("::")[0], {WITH_TIES: lean}))
    return _percentages(samples, [WITH_TIES]).get(WITH_TIES)


def _percentages(samples: Sequence[Sample], metrics: Sequence[str]) -> dict[str, Figure]:
    table = UnitTable.of({metric: METRICS[metric] for metric in metrics}, samples)
    means = table.overall()
    bounds = {metric: (100 * low, 100 * high) for metric, (low, high) in intervals(table).items()}
    return {metric: Figure(100 * means[metric], bounds.get(metric)) for metric in metrics if table.units_behind(metric)}


def _overall(row: JudgeRow, metric: str) -> float:
    """For sorting, where a row without a value comes last."""
    figure = row.agreement[OVERALL].get(metric)
    return figure.value if figure else -2.0


def _in_words(row: JudgeRow) -> str:
    figure = row.agreement[OVERALL].get(WITH_TIES)
    if row.why_unranked or not figure:
        return f"{row.name}: not ranked, since {row.why_unranked or 'no pair is left to compare it on'}"
    interval = " ({:.1f} to {:.1f})".format(*figure.interval) if figure.interval else ""
    return f"{row.name}: {figure.value:.1f}%{interval} of {row.pairs} pair(s)"
