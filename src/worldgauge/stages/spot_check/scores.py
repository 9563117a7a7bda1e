"""Reads the filled sheets, and corrects each generator's scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.judged_values import JudgedValue, case_scores, clip_scores, with_whole_derived
from worldgauge.errors import some_of
from worldgauge.io.outputs import write_csv, write_text
from worldgauge.io.records import read_record, write_record
from worldgauge.io.rows import Row
from worldgauge.scoring.bootstrap import FEWEST_UNITS
from worldgauge.scoring.human_agreement import corrected_mean
from worldgauge.scoring.metrics import Metric, Scheme
from worldgauge.scoring.provenance import CorrectedScore, Corrections
from worldgauge.stages.spot_check import sheets
from worldgauge.stages.spot_check.key import Drawn, Key

COLUMNS = ("generator", "metric", "judge", "corrected", "low", "high", "checked", "reason")


@dataclass(frozen=True)
class ScoreFiles:
    corrections: Path
    table: Path
    summary: Path


@dataclass(frozen=True)
class _Estimate:
    generator: str
    metric: Metric
    judged: float
    checked: int
    corrected: CorrectedScore | None


def correct_scores(benchmark: AnyBenchmark, key_file: Path, judges: Mapping[str, Path], files: ScoreFiles) -> None:
    """`judges` are the generators' judge folders."""
    scheme, key = benchmark.scheme, read_record(key_file, Key)
    answers, strays = read_answers(scheme, key, key_file.parent)
    estimates = []
    for generator, folder in judges.items():
        own = {code: drawn for code, drawn in key.items() if generator in drawn.generators}
        estimates += _estimates(scheme, generator, own, answers, benchmark.judged_values(JudgeFolder(folder)))
    corrections: Corrections = {generator: {} for generator in judges}
    for each in estimates:
        if each.corrected:
            corrections[each.generator][each.metric.id] = each.corrected
    write_record(files.corrections, corrections)
    write_csv(files.table, [_row(each) for each in estimates], COLUMNS)
    asked = sum(len(drawn.questions) for drawn in key.values())
    lines = [f"{scheme.name}, corrected by the spot check ({len(answers)} of {asked} answers filled in)"]
    lines += [_in_words(each) for each in {each.generator: each for each in estimates}.values()]
    if strays:
        lines.append(f"Left out, as the video or its questions have changed, or it left the sample: {some_of(strays)}.")
    write_text(files.summary, "\n  ".join([*lines, f"File: {files.table}"]) + "\n")


def read_answers(scheme: Scheme, key: Key, folder: Path) -> tuple[dict[sheets.Cell, float], list[str]]:
    """Also the codes of answered videos that are not in the sample."""
    asked = {sheets.cell_of(code, each.id): each for code, drawn in key.items() for each in drawn.questions}
    answers: dict[sheets.Cell, float] = {}
    places: dict[sheets.Cell, str] = {}
    strays = []
    for cell, row in sheets.sheet_rows(folder):
        if not sheets.is_answered(row):
            continue
        if cell[0] not in key:
            strays.append(row.text(sheets.VIDEO))
            continue
        if cell not in asked:
            raise row.error(f"{cell[0]} has no item {row.text(sheets.ITEM)[:40]!r}.")
        value = _value(row, scheme.metrics[asked[cell].metric])
        if answers.setdefault(cell, value) != value:
            raise row.error(f"this answer differs from the one in {places[cell]}. Keep one.")
        places[cell] = row.where
    if strays and not answers:
        raise sheets.of_another_sample(folder)
    return answers, list(dict.fromkeys(strays))


def _value(row: Row, metric: Metric) -> float:
    if metric.high == 1:
        return float(row.yes(sheets.ANSWER))
    return row.required_number(sheets.ANSWER, low=metric.low, high=metric.high)


def _estimates(
    scheme: Scheme, generator: str, own: Key, answers: Mapping[sheets.Cell, float], values: list[JudgedValue]
) -> list[_Estimate]:
    cases = [with_whole_derived(scheme, scores) for scores in case_scores(values)]
    judged = {clip: with_whole_derived(scheme, scores) for clip, scores in clip_scores(values).items()}
    people = {drawn.clip: _peoples_scores(scheme, code, drawn, answers) for code, drawn in own.items()}
    asked = with_whole_derived(scheme, {each.metric: 0.0 for drawn in own.values() for each in drawn.questions})
    estimates = []
    for metric in asked:
        all_judged = np.array([scores[metric] for scores in cases if metric in scores])
        both = [clip for clip in people if metric in people[clip] and metric in judged.get(clip, {})]
        if len(all_judged):
            by_judge, by_people = (np.array([side[clip][metric] for clip in both]) for side in (judged, people))
            corrected = corrected_mean(scheme.metrics[metric], all_judged, by_judge, by_people)
            estimates.append(_Estimate(generator, scheme.metrics[metric], all_judged.mean(), len(both), corrected))
    return estimates


def _peoples_scores(scheme: Scheme, code: str, drawn: Drawn, answers: Mapping[sheets.Cell, float]) -> dict[str, float]:
    """A metric counts only if all of its questions on the video are answered."""
    scores = {}
    for metric in dict.fromkeys(each.metric for each in drawn.questions):
        cells = [sheets.cell_of(code, each.id) for each in drawn.questions if each.metric == metric]
        if all(cell in answers for cell in cells):
            scores[metric] = fmean(answers[cell] for cell in cells)
    return with_whole_derived(scheme, scores)


def _row(estimate: _Estimate) -> dict[str, object]:
    row: dict[str, object] = {"generator": estimate.generator, "metric": estimate.metric.id}
    row |= {"judge": round(float(estimate.judged), 6), "checked": estimate.checked}
    if estimate.corrected is None:
        return row | {"reason": f"it needs {FEWEST_UNITS} checked videos"}
    return row | {"corrected": estimate.corrected.value, "low": estimate.corrected.low, "high": estimate.corrected.high}


def _in_words(estimate: _Estimate) -> str:
    metric = estimate.metric
    start = f"{estimate.generator}: {metric.name} is {estimate.judged:.{metric.digits}f} by the judge"
    if estimate.corrected is None:
        return f"{start}; {estimate.checked} video(s) are checked in full, and a correction needs {FEWEST_UNITS}"
    return f"{start}, and {estimate.corrected.in_words(metric.digits)}"
