"""The table of VQA questions for the user's own scenes.

It is the user's file. The target `questions` only adds rows to it, and the vqa group asks whatever it holds.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.memobench.data import (
    DIMENSIONS,
    OWN_SPLIT,
    MemoCase,
    QuestionBank,
    VqaQuestion,
    as_shown,
    one_of,
)
from worldgauge.benchmarks.memobench.settings import MemoBenchSettings
from worldgauge.errors import some_of
from worldgauge.io.appending import append_rows
from worldgauge.io.rows import BLANKS, NO, Row
from worldgauge.io.table_files import find_table, read_table
from worldgauge.media.discovery import id_key
from worldgauge.notes import Note

REQUIRED_COLUMNS = ("id", "dimension", "question", "answer")
FEWEST_IN_DIMENSION = 2  # the authors' rule for a bank


@dataclass(frozen=True)
class QuestionRow:
    dimension: str
    question: str
    passes_on_yes: bool
    dropped: str = ""  # why it is not asked
    drafted_by: str = ""  # the model; empty for one that the user wrote


QuestionRows = Mapping[str, list[QuestionRow]]  # by the `id_key` of their scene


def table_of_questions(settings: MemoBenchSettings) -> Path:
    """It need not exist. Unless the config names it, a copy that was saved as a workbook wins over the CSV."""
    if settings.questions:
        return Path(settings.questions)
    scenes = Path(settings.clips or "")
    stem = scenes.with_name(f"{scenes.stem}_questions")
    return find_table(stem) or stem.with_name(f"{stem.name}.csv")


def read_questions(table: Path) -> QuestionRows:
    by_scene: dict[str, list[QuestionRow]] = {}
    for row in read_table(table, REQUIRED_COLUMNS) if table.exists() else []:
        by_scene.setdefault(id_key(row.id("id")), []).append(_question_row(row))
    return by_scene


def add_questions(table: Path, by_id: Mapping[str, Sequence[QuestionRow]]) -> None:
    rows = [
        {
            "id": name,
            "dimension": each.dimension,
            "question": each.question,
            "answer": "yes" if each.passes_on_yes else "no",
            "dropped": each.dropped,
            "drafted_by": each.drafted_by,
        }
        for name, own in by_id.items()
        for each in own
    ]
    if rows:
        append_rows(table, REQUIRED_COLUMNS, rows)


def thin_dimensions(rows: Iterable[QuestionRow]) -> list[str]:
    """Those with too few questions. A bank is usable only if there are none."""
    counts = Counter(row.dimension for row in _asked(rows))
    return [dimension for dimension in DIMENSIONS if counts[dimension] < FEWEST_IN_DIMENSION]


def why_no_bank(rows: Iterable[QuestionRow]) -> str:
    thin = thin_dimensions(rows)
    return f"under {FEWEST_IN_DIMENSION} questions in {', '.join(thin)}" if thin else ""


def bank_of(name: str, rows: Iterable[QuestionRow]) -> QuestionBank:
    questions = [
        VqaQuestion(str(number), row.question, row.dimension, "Positive" if row.passes_on_yes else "Negative")
        for number, row in enumerate(_asked(rows), start=1)
    ]
    return QuestionBank(OWN_SPLIT, name, questions, json.dumps([as_shown(question) for question in questions]))


def with_banks(table: Path, by_scene: QuestionRows, listing: Listing[MemoCase]) -> dict[str, MemoCase]:
    """The listing's cases, each with its bank if that is usable. `listing` is told of the rest, and who drafted."""
    cases, unasked, thin = dict(listing.cases), [], []
    used: list[QuestionRow] = []
    for name, case in listing.cases.items():
        rows = by_scene.get(id_key(name), [])
        if not rows:
            unasked.append(name)
        elif reason := why_no_bank(rows):
            thin.append(f"{name} ({reason})")
        else:
            cases[name] = replace(case, bank=bank_of(name, rows))
            used += _asked(rows)
    if table.exists():
        listing.tables.append(table)
    if unasked:
        listing.notes.append(
            f"Unscored in the vqa group, since {table} has no questions for them: {some_of(unasked, 8)}. "
            "The target `questions` drafts them from a scene's `prompt`."
        )
    if thin:
        listing.notes.append(f"Unscored in the vqa group, for lack of a usable bank in {table}: {some_of(thin, 8)}.")
    if unknown := sorted(by_scene.keys() - set(map(id_key, listing.prompts))):
        listing.notes.append(f"{table} has questions for ids that no scene has: {some_of(unknown, 8)}.")
    if drafters := [row.drafted_by for row in used if row.drafted_by]:
        models = some_of(sorted(set(drafters)))
        listing.deviations.append(Note(f"A model drafted {len(drafters)} of the {len(used)} VQA questions: {models}."))
    return cases


def _asked(rows: Iterable[QuestionRow]) -> list[QuestionRow]:
    """A row that is there twice counts once."""
    return list(dict.fromkeys(row for row in rows if not row.dropped))


def _question_row(row: Row) -> QuestionRow:
    if row.text("dropped").casefold() not in NO | BLANKS:  # its other cells may be anything
        return QuestionRow(row.text("dimension"), row.text("question"), False, row.text("dropped"))
    dimension, question = one_of(row, "dimension", list(DIMENSIONS)), row.required("question")
    if row.text("answer").casefold() in BLANKS:
        raise row.error("`answer` is empty. Write yes or no: the answer that a correct video gets.")
    return QuestionRow(dimension, question, row.yes("answer"), drafted_by=row.text("drafted_by"))
