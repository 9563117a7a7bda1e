"""Reads the QA files."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.contract import Listing
from worldgauge.errors import UserError
from worldgauge.hashing import stat_signature
from worldgauge.inputs.documents import nested_rows, read_records
from worldgauge.inputs.rows import Row, column_key, plain_id
from worldgauge.judge.replies import Unreadable, yes_or_no
from worldgauge.settings.worldreasonbench import WorldReasonBenchSettings

CATEGORIES = ("World-Knowledge", "Human-Centric", "Logic-Reasoning", "Information-based-reasoning")
QUESTION_TYPES = ("factual", "temporal", "detail", "reasoning")
QUESTION_LISTS = {"open_ended": "open_ended_qa", "binary": "binary_qa", "qa_pairs": "qa_pairs"}
PAPER_CASES = 436


@dataclass(frozen=True)
class Case:
    id: str
    category: str
    prompt: str
    sub_category: str = ""
    sub_category_v2: str = ""
    focus: list[str] = field(default_factory=list)
    image: str = ""
    image_signature: str = ""
    questions: list[dict[str, Any]] = field(default_factory=list)
    pairs: list[dict[str, Any]] = field(default_factory=list)  # only in a task of the pairs file


def read_cases(settings: WorldReasonBenchSettings, listing: Listing) -> dict[str, Case]:
    """By id, or by `category::id` where two categories use one id."""
    cases: dict[tuple[str, str], Case] = {}
    for path in map(Path, settings.qa):
        listing.tables.append(path)
        rows = read_records(path, ["id", "video_prompt"])
        found = [(row, _case(row, path, settings)) for row in rows if row.text("video_prompt")]
        if not found:
            raise UserError(f"{path}: holds no case with an `id` and a `video_prompt`.")
        if "qa" in settings.protocols and not any(case.questions for _, case in found):
            modes = [mode for mode, key in QUESTION_LISTS.items() if any(row.value(key) for row in rows)]
            remedy = f"Set qa_mode: {' or '.join(modes)}." if modes else "Drop `qa` from worldreasonbench.protocols."
            raise UserError(f"{path}: no case has `{QUESTION_LISTS[settings.qa_mode]}` questions. {remedy}")
        blank = [row for row in rows if not row.text("video_prompt")]
        listing.notes += [f"Skipped {row.where} (id {row.text('id')}): blank video_prompt." for row in blank]
        for row, case in found:
            if cases.setdefault((case.category, plain_id(case.id)), case) != case:
                raise row.error(f"case {case.id} is listed twice, with different content.")
    ids = [name for _, name in cases]
    shared = {name for name in set(ids) if ids.count(name) > 1} if len(set(ids)) < len(ids) else set()
    return {f"{category}::{case.id}" if name in shared else case.id: case for (category, name), case in cases.items()}


def category_in(text: str) -> str:
    """The benchmark's category that a label, file name or path mentions, if any."""
    return next((category for category in CATEGORIES if column_key(category) in column_key(text)), "")


def _case(row: Row, path: Path, settings: WorldReasonBenchSettings) -> Case:
    name, label, focus = row.required("id"), row.text("category"), row.value("overall_evaluation_focus")
    category = category_in(label) or label or category_in(path.name)
    images = [Path(settings.images, category_in(path.name) or category, f"{name}.png")] if settings.images else []
    if stated := row.text("image"):
        images += [path.parent / stated, *([Path(settings.images, stated)] if settings.images else [])]
    image = next((str(image) for image in images if os.path.isfile(image)), "")
    questions = nested_rows(row, QUESTION_LISTS[settings.qa_mode]) if "qa" in settings.protocols else []
    return Case(
        name,
        category,
        row.text("video_prompt"),
        row.text("sub_category"),
        row.text("sub_category_v2"),
        list(map(str, focus if isinstance(focus, list) else [focus] if focus else [])),
        image,
        stat_signature([image]),
        [_question(item, index, settings.qa_mode == "binary") for index, item in enumerate(questions, start=1)],
    )


def question_labels(row: Row) -> dict[str, str]:
    kind = column_key(row.text("question_type"))
    return {
        "question_type": kind if kind in QUESTION_TYPES else "factual",
        "difficulty": column_key(row.text("difficulty")) or "unknown",
    }


def _question(row: Row, index: int, is_binary: bool) -> dict[str, Any]:
    truth, criteria = row.required("ground_truth"), row.value("evaluation_criteria")
    if is_binary:
        try:
            yes_or_no(truth)
        except Unreadable:
            raise row.error(f"`ground_truth` should be yes or no, not {truth[:40]!r}.") from None
    criteria = "; ".join(map(str, criteria)) if isinstance(criteria, list) else row.text("evaluation_criteria")
    texts = {"question": row.required("question"), "ground_truth": truth, "evaluation_criteria": criteria}
    return {"question_index": index, **texts, **question_labels(row)}
