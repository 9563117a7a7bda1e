"""The texts that go with a clip: the subject to look for, the prompt, and the question bank."""

import re
from dataclasses import replace
from pathlib import Path

from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.memobench.case import Case, Question, QuestionBank
from worldgauge.benchmarks.memobench.groups.vqa import DIMENSIONS
from worldgauge.errors import UserError
from worldgauge.io.documents import nested_rows
from worldgauge.io.rows import Row, column_key
from worldgauge.io.tables import find_table, read_table

SUBJECT_PHRASE = re.compile(r"sees\s+(.*?\(subject\)[^,.]*)", re.IGNORECASE)


def with_subjects(data: Path, cases: list[Case], listing: Listing[Case]) -> list[Case]:
    subjects = {}
    for split in dict.fromkeys(case.split for case in cases):
        columns = ["video_id", "subject", *(["scene"] if split == "synthetic" else [])]
        for row in _table(data / "sam3_metadata" / f"{split}_metadata", columns, "ors", listing):
            scene = row.text("scene") if split == "synthetic" else "real"
            subjects[column_key(scene), row.count("video_id")] = _subject(row, split)
    return [replace(case, subject=subjects.get((column_key(case.scene), case.number), "")) for case in cases]


def with_real_prompts(table: Path, cases: list[Case], listing: Listing[Case]) -> list[Case]:
    listing.tables.append(table)
    rows = read_table(table, [("video_id", "id"), "prompt"])
    prompts = {row.count("video_id", "id"): row.text("prompt") for row in rows}
    return [replace(case, prompt=prompts.get(case.number, "")) if case.split == "real" else case for case in cases]


def with_questions(data: Path, cases: list[Case], listing: Listing[Case]) -> list[Case]:
    folder = data / "vqa_questions"
    by_id = {case.id: case for case in cases}
    for row in _table(folder / "failure-cases", ["scene", "video_id", "folder"], "vqa", listing):
        clip_id = row.required("folder")
        if clip_id in by_id:
            by_id[clip_id] = replace(by_id[clip_id], bank=_bank(folder, row, listing))
    return list(by_id.values())


def _bank(folder: Path, row: Row, listing: Listing[Case]) -> QuestionBank:
    scene, number = row.required("scene"), row.id("video_id")
    if "/" in scene + number:
        raise row.error("`scene` and `video_id` name files, so they cannot hold a slash.")
    rows = _table(folder / f"{scene}-{number}-questions", ["Final questions"], "vqa", listing)
    questions = [_question(item) for item in nested_rows(rows[0], "Final questions")] if rows else []
    if not questions or len({question.id for question in questions}) < len(questions):
        raise UserError(f"{listing.tables[-1]}: `Final questions` must hold questions with distinct IDs.")
    return QuestionBank(scene, number, questions, rows[0].value("Final questions"))


def _table(stem: Path, columns: list[str], group: str, listing: Listing[Case]) -> list[Row]:
    if not (table := find_table(stem)):
        raise UserError(f"{stem}.csv is absent, and the {group} group needs it. Add it, or set memobench.metrics.")
    listing.tables.append(table)
    return read_table(table, columns)


def _subject(row: Row, split: str) -> str:
    phrase = SUBJECT_PHRASE.search(row.text("prompt")) if split == "synthetic" else None
    return phrase[1].strip() if phrase else row.text("subject")


def _question(row: Row) -> Question:
    return Question(
        row.id("ID"),
        row.required("Question"),
        _one_of(row, "Dimension", list(DIMENSIONS)),
        _one_of(row, "Dimension Polarity", ["Positive", "Negative"]),
    )


def _one_of(row: Row, column: str, allowed: list[str]) -> str:
    for name in allowed:
        if column_key(name) == column_key(row.text(column)):
            return name
    raise row.error(f"`{column}` should be one of {', '.join(allowed)}, not {row.text(column)!r}.")
