"""The spot check: people answer the judge's questions on a random sample of videos, and its scores are corrected.

`draw_sample` copies the videos under codes and writes a sheet to fill in. `correct_scores` reads the filled sheets.
The sheets are the user's files: no rule declares them, so that no rerun deletes them.
"""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.judge_records import (
    JudgedValue,
    JudgeFolder,
    SpotQuestion,
    case_scores,
    clip_scores,
    with_whole_derived,
)
from worldgauge.benchmarks.shards import GeneratorClips, read_generator_clips
from worldgauge.errors import ClipError, UserError, some_of
from worldgauge.io.hashing import digest, file_digest
from worldgauge.io.outputs import write_csv, write_text
from worldgauge.io.records import read_record, write_record
from worldgauge.io.rows import BLANKS, Row, column_key
from worldgauge.io.table_files import TABLE_SUFFIXES, read_table
from worldgauge.media.clip import ProbedClip
from worldgauge.media.clip_files import entries
from worldgauge.progress import Progress
from worldgauge.scoring.bootstrap import FEWEST_UNITS
from worldgauge.scoring.human_agreement import corrected_mean
from worldgauge.scoring.metrics import Metric, MetricSet, outermost
from worldgauge.scoring.provenance import CorrectedScore, Corrections
from worldgauge.settings.root import Settings, SpotCheckSettings

VIDEO, ITEM, ANSWER = "video", "item", "your answer"  # columns of a sheet
UNREADABLE_SUFFIXES = (".ods", ".numbers")
FIRST_SHEET = "sheet.csv"
SHEET_DIGEST = ".sheet.sha256"  # of the first sheet as it was written; tells whether anyone has edited it
CORRECTION_COLUMNS = ("generator", "metric", "judge", "corrected", "low", "high", "checked", "reason")
Cell = tuple[str, str]  # a video's code, and a question's id


@dataclass(frozen=True)
class SampledVideo:
    generators: list[str]  # several, if they have the very same video
    clip: str
    questions: list[SpotQuestion]


# Which video each code stands for. It lies in a hidden file, so that the checker stays blind.
SampleKey = dict[str, SampledVideo]

# The sample


@dataclass(frozen=True)
class SampleFiles:
    key: Path
    videos: Path  # a folder, beside which the sheets lie
    summary: Path


def draw_sample(
    settings: Settings, benchmark: AnyBenchmark, clip_files: Sequence[Path], files: SampleFiles, threads: int
) -> None:
    key: SampleKey = {}
    clips, rows = {}, []
    drawn: dict[str, int] = {}  # by generator
    for own in (read_generator_clips(path, benchmark.case_type) for path in clip_files):
        chosen = _chosen_clips(benchmark, own, settings.spot_check)
        drawn[own.generator] = len(chosen)
        for name in chosen:
            questions = required(benchmark.spot_check).questions(own.case(name))
            prompt = own.case(name).generator_prompt
            # An answer holds for as long as all that the person saw. The letter keeps it text in a spreadsheet.
            seen = [own.clips[name].digest, prompt, [_as_seen(question) for question in questions]]
            code = f"v{digest([settings.spot_check.seed, name, seen])[:9]}"
            if code not in key:
                key[code], clips[code] = SampledVideo([], name, questions), own.clips[name]
                rows += [_sheet_row(benchmark, code, own.case(name), question) for question in questions]
            key[code].generators.append(own.generator)
    folder = files.videos.parent
    answered = {code for (code, _), row in _sheet_rows(folder) if _is_answered(row)}
    if answered and answered.isdisjoint(key):
        raise _of_another_sample(folder)
    _copy(settings, clips, files.videos, threads)
    write_record(files.key, key)
    # In the order of their codes, the generators are mixed, and a sheet that is filled from the top is a fair sample.
    rows.sort(key=lambda row: row[VIDEO])
    add_to_sheets(folder, rows)
    names = ", ".join(str(file) for file in sheet_files(folder))
    lines = [f"{benchmark.metric_set.name}: {len(key)} video(s) to check, in {files.videos}/"]
    if too_few := [f"{generator} ({count})" for generator, count in drawn.items() if count < FEWEST_UNITS]:
        remedy = "Raise spot_check.videos" if settings.spot_check.videos < FEWEST_UNITS else "Score more cases"
        lines.append(
            f"Warning: a correction needs {FEWEST_UNITS} videos of a generator, and these have fewer: "
            f"{some_of(too_few)}. {remedy} before anyone fills in the sheet."
        )
    lines += _on_passed_over(folder)
    lines.append(f"Fill in `{ANSWER}` from the top, in {names}. Then run `spot_check` again.")
    write_text(files.summary, "\n  ".join(lines) + "\n")


def _chosen_clips(benchmark: AnyBenchmark, own: GeneratorClips[Any], options: SpotCheckSettings) -> list[str]:
    """Cases are drawn, and then one run of each, since a score is a mean over cases."""

    def lot(name: str) -> str:
        return digest([options.seed, name])

    by_case: dict[str, list[str]] = {}
    for name in own.usable:
        if required(benchmark.spot_check).questions(own.case(name)):
            by_case.setdefault(own.case_of[name], []).append(name)
    cases = sorted(by_case, key=lambda case: lot(f"case {case}"))[: options.videos]
    return [min(by_case[case], key=lot) for case in cases]


def _as_seen(question: SpotQuestion) -> dict[str, str]:
    """Part of a video's code, which the sheets that people have filled in go by."""
    return {"id": question.id, "text": question.text, "expected": question.expected, "metric": question.metric}


def _sheet_row(benchmark: AnyBenchmark, code: str, case: Any, question: SpotQuestion) -> dict[str, str]:
    return {
        VIDEO: code,
        ITEM: question.id,
        "prompt": case.generator_prompt,
        "question": question.text,
        "expected": question.expected,
        "answer with": _scale(question, benchmark.metric_set.metrics[question.metric]),
        ANSWER: "",
    }


def _scale(question: SpotQuestion, metric: Metric) -> str:
    if question.key is not None:
        return "yes or no, by what the video shows"
    if metric.high == 1:
        return "yes if the video bears out the expected answer, or else no"
    return f"{metric.low:g} (not at all) to {metric.high:g} (fully)"


def _copy(settings: Settings, clips: dict[str, ProbedClip], folder: Path, threads: int) -> None:
    """Encoded afresh, so that no tag in a file names its generator."""
    from worldgauge.media.encode import write_as_played

    folder.mkdir(parents=True, exist_ok=True)
    progress = Progress("Copying the videos to check", len(clips))

    def copy(code: str) -> None:
        try:
            write_as_played(folder / f"{code}.mp4", clips[code], settings.media)
        except ClipError as error:
            raise UserError(f"{clips[code].path}: {error}") from None
        progress.advance()

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(copy, sorted(clips)))


# The sheets


def sheet_files(folder: Path) -> list[Path]:
    """A sheet may have been saved again in another format, or split between people."""
    files = [Path(entry.path) for entry in entries(folder) if entry.name.casefold().startswith("sheet")]
    return [file for file in files if file.suffix.lower() in (*TABLE_SUFFIXES, ".txt", *UNREADABLE_SUFFIXES)]


def has_answers(folder: Path) -> bool:
    """A sheet that cannot be read counts, so that the job that reads it says why."""
    try:
        return any(_is_answered(row) for _, row in _sheet_rows(folder))
    except UserError:
        return True


def add_to_sheets(folder: Path, rows: list[dict[str, str]]) -> None:
    """A sheet that anyone has edited is never touched; rows that none has go into a new one."""
    first, as_written = folder / FIRST_SHEET, folder / SHEET_DIGEST
    if sheet_files(folder) == [first] and as_written.exists() and as_written.read_text() == file_digest(first):
        first.unlink()
    listed = {cell for cell, _ in _sheet_rows(folder)}
    lacking = [row for row in rows if _cell_of(row[VIDEO], row[ITEM]) not in listed]
    path, number = first, 1
    while path.exists():
        number += 1
        path = folder / f"sheet-{number}.csv"
    if lacking:
        write_csv(path, lacking, for_excel=True)
        if path == first:
            write_text(as_written, file_digest(first))


def read_answers(metric_set: MetricSet, key: SampleKey, folder: Path) -> tuple[dict[Cell, float], list[str]]:
    """The answers in all sheets, and the codes of answered videos that are not in the sample."""
    asked = {_cell_of(code, each.id): each for code, drawn in key.items() for each in drawn.questions}
    answers: dict[Cell, float] = {}
    places: dict[Cell, str] = {}
    strays = []
    for cell, row in _sheet_rows(folder):
        if not _is_answered(row):
            continue
        if cell[0] not in key:
            strays.append(row.text(VIDEO))
            continue
        if cell not in asked:
            raise row.error(f"{cell[0]} has no item {row.text(ITEM)[:40]!r}.")
        value = _answer_in(row, asked[cell], metric_set.metrics[asked[cell].metric])
        if answers.setdefault(cell, value) != value:
            raise row.error(f"this answer differs from the one in {places[cell]}. Keep one.")
        places[cell] = row.where
    if strays and not answers:
        raise _of_another_sample(folder)
    return answers, list(dict.fromkeys(strays))


def _sheet_rows(folder: Path) -> Iterator[tuple[Cell, Row]]:
    for file in sheet_files(folder):
        if file.suffix.lower() in UNREADABLE_SUFFIXES:
            raise UserError(f"{file}: save this sheet as .xlsx or .csv, and move this copy away.")
        for row in read_table(file, [VIDEO, ITEM, ANSWER]):
            if row.text(VIDEO) or _is_answered(row):
                yield _cell_of(row.required(VIDEO), row.required(ITEM)), row


def _cell_of(code: str, question: str) -> Cell:
    return column_key(code), column_key(question)


def _is_answered(row: Row) -> bool:
    return row.text(ANSWER).casefold() not in BLANKS


def _on_passed_over(folder: Path) -> list[str]:
    """A line about the cells that hold `n/a` or the like. Whoever typed that may have meant it for an answer."""
    rows = [row for _, row in _sheet_rows(folder) if row.text(ANSWER) and not _is_answered(row)]
    if not rows:
        return []
    return [
        f"Warning: {len(rows)} row(s) count as blank, such as `{rows[0].text(ANSWER)}` in {rows[0].where}. A metric "
        "leaves out a video that has one, which biases the correction. Answer each as `answer with` says."
    ]


def _answer_in(row: Row, question: SpotQuestion, metric: Metric) -> float:
    if question.key is not None:
        return metric.high if row.yes(ANSWER) == question.key else metric.low
    if metric.high == 1:
        return float(row.yes(ANSWER))
    return row.required_number(ANSWER, low=metric.low, high=metric.high)


def _of_another_sample(folder: Path) -> UserError:
    return UserError(
        f"{folder}: no answer is about a video of this sample. Restore the videos, the questions and the "
        "spot_check.seed that the sheets were drawn with, or move the sheets away."
    )


# The correction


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
    metric_set, key = benchmark.metric_set, read_record(key_file, SampleKey)
    answers, strays = read_answers(metric_set, key, key_file.parent)
    estimates = []
    for generator, folder in judges.items():
        own = {code: drawn for code, drawn in key.items() if generator in drawn.generators}
        values = required(benchmark.judging).judged_values(JudgeFolder(folder))
        estimates += _estimates(metric_set, generator, own, answers, values)
    corrections: Corrections = {generator: {} for generator in judges}
    for each in estimates:
        if each.corrected:
            corrections[each.generator][each.metric.id] = each.corrected
    write_record(files.corrections, corrections)
    write_csv(files.table, [_estimate_row(each) for each in estimates], CORRECTION_COLUMNS)
    asked = sum(len(drawn.questions) for drawn in key.values())
    lines = [f"{metric_set.name}, corrected by the spot check ({len(answers)} of {asked} answers filled in)"]
    for generator in judges:
        by_metric = {each.metric: each for each in estimates if each.generator == generator}
        lines += [_in_words(by_metric[metric]) for metric in outermost(list(by_metric))]
    lines += _on_passed_over(key_file.parent)
    if strays:
        lines.append(f"Left out, as the video or its questions have changed, or it left the sample: {some_of(strays)}.")
    write_text(files.summary, "\n  ".join([*lines, f"File: {files.table}"]) + "\n")


def _estimates(
    metric_set: MetricSet, generator: str, own: SampleKey, answers: Mapping[Cell, float], values: list[JudgedValue]
) -> list[_Estimate]:
    cases = [with_whole_derived(metric_set, scores) for scores in case_scores(values)]
    judged = {clip: with_whole_derived(metric_set, scores) for clip, scores in clip_scores(values).items()}
    people = {drawn.clip: _peoples_scores(metric_set, code, drawn, answers) for code, drawn in own.items()}
    asked = with_whole_derived(metric_set, {each.metric: 0.0 for drawn in own.values() for each in drawn.questions})
    estimates = []
    for metric in asked:
        all_judged = np.array([scores[metric] for scores in cases if metric in scores])
        both = [clip for clip in people if metric in people[clip] and metric in judged.get(clip, {})]
        if len(all_judged):
            by_judge, by_people = (np.array([side[clip][metric] for clip in both]) for side in (judged, people))
            corrected = corrected_mean(metric_set.metrics[metric], all_judged, by_judge, by_people)
            estimates.append(_Estimate(generator, metric_set.metrics[metric], all_judged.mean(), len(both), corrected))
    return estimates


def _peoples_scores(
    metric_set: MetricSet, code: str, drawn: SampledVideo, answers: Mapping[Cell, float]
) -> dict[str, float]:
    """A metric counts only if all of its questions on the video are answered."""
    scores = {}
    for metric in dict.fromkeys(each.metric for each in drawn.questions):
        cells = [_cell_of(code, each.id) for each in drawn.questions if each.metric == metric]
        if all(cell in answers for cell in cells):
            scores[metric] = fmean(answers[cell] for cell in cells)
    return with_whole_derived(metric_set, scores)


def _estimate_row(estimate: _Estimate) -> dict[str, object]:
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
