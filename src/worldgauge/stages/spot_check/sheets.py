"""The sheets that people fill in. They are the user's files: no rule declares them, so that no rerun deletes them."""

from collections.abc import Iterator
from pathlib import Path

from worldgauge.errors import UserError
from worldgauge.io.rows import BLANKS, Row, column_key
from worldgauge.io.tables import TABLE_SUFFIXES, read_table
from worldgauge.media.clip_files import entries

VIDEO, ITEM, ANSWER = "video", "item", "your answer"
UNREADABLE_SUFFIXES = (".ods", ".numbers")
Cell = tuple[str, str]  # a video's code, and a question's id


def sheet_files(folder: Path) -> list[Path]:
    """A sheet may have been saved again in another format, or split between people."""
    files = [Path(entry.path) for entry in entries(folder) if entry.name.casefold().startswith("sheet")]
    return [file for file in files if file.suffix.lower() in (*TABLE_SUFFIXES, ".txt", *UNREADABLE_SUFFIXES)]


def sheet_rows(folder: Path) -> Iterator[tuple[Cell, Row]]:
    for file in sheet_files(folder):
        if file.suffix.lower() in UNREADABLE_SUFFIXES:
            raise UserError(f"{file}: save this sheet as .xlsx or .csv, and move this copy away.")
        for row in read_table(file, [VIDEO, ITEM, ANSWER]):
            if row.text(VIDEO) or is_answered(row):
                yield cell_of(row.required(VIDEO), row.required(ITEM)), row


def cell_of(code: str, question: str) -> Cell:
    return column_key(code), column_key(question)


def is_answered(row: Row) -> bool:
    return row.text(ANSWER).casefold() not in BLANKS


def of_another_sample(folder: Path) -> UserError:
    return UserError(
        f"{folder}: no answer is about a video of this sample. Restore the videos, the questions and the "
        "spot_check.seed that the sheets were drawn with, or move the sheets away."
    )


def has_answers(folder: Path) -> bool:
    """A sheet that cannot be read counts, so that the job that reads it says why."""
    try:
        return any(is_answered(row) for _, row in sheet_rows(folder))
    except UserError:
        return True
