"""Draws the videos to check, copies them under codes, and writes the sheet."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.judged_values import SpotQuestion
from worldgauge.benchmarks.shards import GeneratorClips, read_generator_clips
from worldgauge.errors import ClipError, UserError
from worldgauge.io.hashing import digest, file_digest
from worldgauge.io.outputs import write_csv, write_text
from worldgauge.io.records import write_record
from worldgauge.media.clip import ProbedClip
from worldgauge.media.encode import write_as_played
from worldgauge.progress import Progress
from worldgauge.scoring.metrics import Metric
from worldgauge.settings.root import Settings, SpotCheckSettings
from worldgauge.stages.spot_check import sheets
from worldgauge.stages.spot_check.key import Drawn, Key

FIRST_SHEET = "sheet.csv"
AS_WRITTEN = ".sheet.sha256"  # tells whether anyone has edited it


@dataclass(frozen=True)
class SampleFiles:
    key: Path
    videos: Path  # a folder, beside which the sheets lie
    summary: Path


def draw_sample(
    settings: Settings, benchmark: AnyBenchmark, clip_files: Sequence[Path], files: SampleFiles, threads: int
) -> None:
    key: Key = {}
    clips, rows = {}, []
    for own in (read_generator_clips(path, benchmark.case_type) for path in clip_files):
        for name in chosen_clips(benchmark, own, settings.spot_check):
            questions, prompt = benchmark.spot_questions(own.case(name)), benchmark.prompt_of(own.case(name))
            # An answer holds for as long as all that the person saw. The letter keeps it text in a spreadsheet.
            seen = [own.clips[name].digest, prompt, [asdict(question) for question in questions]]
            code = f"v{digest([settings.spot_check.seed, name, seen])[:9]}"
            if code not in key:
                key[code], clips[code] = Drawn([], name, questions), own.clips[name]
                rows += [_row(benchmark, code, own.case(name), question) for question in questions]
            key[code].generators.append(own.generator)
    folder = files.videos.parent
    answered = {code for (code, _), row in sheets.sheet_rows(folder) if sheets.is_answered(row)}
    if answered and answered.isdisjoint(key):
        raise sheets.of_another_sample(folder)
    _copy(settings, clips, files.videos, threads)
    write_record(files.key, key)
    # In the order of their codes, the generators are mixed, and a sheet that is filled from the top is a fair sample.
    rows.sort(key=lambda row: row[sheets.VIDEO])
    write_lacking(folder, rows)
    names = ", ".join(str(file) for file in sheets.sheet_files(folder))
    lines = [f"{benchmark.scheme.name}: {len(key)} video(s) to check, in {files.videos}/"]
    lines.append(f"Fill in `{sheets.ANSWER}` from the top, in {names}. Then run `spot_check` again.")
    write_text(files.summary, "\n  ".join(lines) + "\n")


def chosen_clips(benchmark: AnyBenchmark, own: GeneratorClips[Any], options: SpotCheckSettings) -> list[str]:
    """Cases are drawn, and then one run of each, since a score is a mean over cases."""

    def lot(name: str) -> str:
        return digest([options.seed, name])

    by_case: dict[str, list[str]] = {}
    for name in own.usable:
        if benchmark.spot_questions(own.case(name)):
            by_case.setdefault(own.case_of[name], []).append(name)
    cases = sorted(by_case, key=lambda case: lot(f"case {case}"))[: options.videos]
    return [min(by_case[case], key=lot) for case in cases]


def _row(benchmark: AnyBenchmark, code: str, case: Any, question: SpotQuestion) -> dict[str, str]:
    return {
        sheets.VIDEO: code,
        sheets.ITEM: question.id,
        "prompt": benchmark.prompt_of(case),
        "question": question.text,
        "expected": question.expected,
        "answer with": _scale(benchmark.scheme.metrics[question.metric]),
        sheets.ANSWER: "",
    }


def _scale(metric: Metric) -> str:
    if metric.high == 1:
        return "yes if the video bears out the expected answer, or else no"
    return f"{metric.low:g} (not at all) to {metric.high:g} (fully)"


def _copy(settings: Settings, clips: dict[str, ProbedClip], folder: Path, threads: int) -> None:
    """Encoded afresh, so that no tag in a file names its generator."""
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


def write_lacking(folder: Path, rows: list[dict[str, str]]) -> None:
    """A sheet that anyone has edited is never touched; rows that none has go into a new one."""
    first, as_written = folder / FIRST_SHEET, folder / AS_WRITTEN
    if sheets.sheet_files(folder) == [first] and as_written.exists() and as_written.read_text() == file_digest(first):
        first.unlink()
    listed = {cell for cell, _ in sheets.sheet_rows(folder)}
    lacking = [row for row in rows if sheets.cell_of(row[sheets.VIDEO], row[sheets.ITEM]) not in listed]
    path, number = first, 1
    while path.exists():
        number += 1
        path = folder / f"sheet-{number}.csv"
    if lacking:
        write_csv(path, lacking, for_excel=True)
        if path == first:
            write_text(as_written, file_digest(first))
