"""Reads the benchmark's two kinds of file.

A QA file lists cases: a prompt, an input image, and questions on the video that should follow. The pairs file is
WorldRewardBench: pairs of videos from two models, which people scored.
"""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from worldgauge.benchmarks.listing import BaseCase, Listing, checksum_of
from worldgauge.benchmarks.locating import nearest_files_named
from worldgauge.benchmarks.worldreasonbench.repository import CASE_CHECKSUMS, PROMPT_FILES, QA_FILES, ImageFinder
from worldgauge.benchmarks.worldreasonbench.settings import (
    PLAIN_FIELD,
    PROMPT_FIELDS,
    WorldReasonBenchSettings,
)
from worldgauge.errors import UserError, some_of
from worldgauge.io.documents import nested_rows, read_records
from worldgauge.io.hashing import stat_signature
from worldgauge.io.rows import Row, column_key, plain_id
from worldgauge.judge.parsing import Unreadable, yes_or_no

CATEGORIES = ("World-Knowledge", "Human-Centric", "Logic-Reasoning", "Information-based-reasoning")
QUESTION_TYPES = ("factual", "temporal", "detail", "reasoning")
# The videos of the pairs file are judged together under this name, whichever model made them.
PAIRS_OWNER = "worldrewardbench"
_OTHER_FIELDS = [name for name in PROMPT_FIELDS if name != PLAIN_FIELD]
_QUESTION_LISTS = {"open_ended": "open_ended_qa", "binary": "binary_qa", "qa_pairs": "qa_pairs"}


@dataclass(frozen=True)
class Question:
    question_index: int
    question: str
    ground_truth: str
    evaluation_criteria: str
    question_type: str
    difficulty: str

    @property
    def id(self) -> str:
        """Within its case."""
        return f"q{self.question_index}"


@dataclass(frozen=True)
class Pair:
    """Two models' videos for one task, with people's score of each."""

    task: str
    models: tuple[str, str]
    scores: tuple[float, float]
    is_tie: bool
    videos: tuple[str, str]  # these paths, and the image's, are as the file states them
    image: str
    prompt: str
    category: str

    @property
    def id(self) -> str:
        return "::".join([self.task, *self.models])

    @property
    def video_ids(self) -> list[str]:
        return [f"{self.task}::{model}" for model in self.models]

    def swapped(self) -> "Pair":
        """With its second video first."""
        models, scores, videos = self.models[::-1], self.scores[::-1], self.videos[::-1]
        return replace(self, models=models, scores=scores, videos=videos)

    @property
    def expected_verdict(self) -> str:
        """People's preference, in the notation of the judge's verdicts."""
        first, second = self.scores
        if self.is_tie or first == second:
            return "A=B"
        return "A>B" if first > second else "B>A"


@dataclass(frozen=True)
class ReasonCase(BaseCase):
    """A case of a QA file, or a task of the pairs file."""

    category: str
    sub_category: str = ""
    sub_category_v2: str = ""
    focus: list[str] = field(default_factory=list)
    # Only the paper's protocol tells the judge these four.
    category_as_written: str = field(default="", compare=False)
    caption: str = ""
    reasoning_analysis: str = ""
    key_reasoning_elements: list[str] = field(default_factory=list)
    other_prompts: dict[str, str] = field(default_factory=dict)  # by prompt field; only generators are given them
    image: str = ""
    image_signature: str = ""
    questions: list[Question] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)  # only in a task of the pairs file

    @property
    def is_generated(self) -> bool:
        return not self.pairs

    @property
    def input_image(self) -> str:
        return "" if self.pairs else self.image

    @property
    def starting_image(self) -> str:
        return self.image

    @property
    def rated_videos(self) -> dict[str, tuple[str, float]]:
        """By id: the model, and people's score. A video that is in several pairs has the score of its first."""
        videos: dict[str, tuple[str, float]] = {}
        for pair in self.pairs:
            for name, model, score in zip(pair.video_ids, pair.models, pair.scores, strict=True):
                videos.setdefault(name, (model, score))
        return videos


def are_published_pairs(tasks: Iterable[ReasonCase]) -> bool:
    pairs = [[pair.id, pair.scores, pair.is_tie, task.prompt] for task in tasks for pair in task.pairs]
    return checksum_of(pairs) == CASE_CHECKSUMS["pairs"]


def read_cases(settings: WorldReasonBenchSettings, listing: Listing[ReasonCase]) -> dict[str, ReasonCase]:
    """By id, or by `category::id` where two categories use one id."""
    cases: dict[tuple[str, str], ReasonCase] = {}
    for name in [file for given in settings.qa for file in _qa_files(given)]:
        for row, case in _read_qa_file(Path(name), settings, listing):
            if cases.setdefault((case.category, plain_id(case.id)), case) != case:
                raise row.error(f"case {case.id} is listed twice, with different content.")
    uses = Counter(name for _, name in cases)
    return {f"{category}::{case.id}" if uses[name] > 1 else case.id: case for (category, name), case in cases.items()}


def read_prompt_file(path: Path, images_root: str | None) -> list[ReasonCase]:
    """The cases of a `<category>_with_prompts.json`, without questions."""
    images = ImageFinder(path, images_root)
    rows = [row for row in read_records(path, ["id", "video_prompt"]) if row.text("video_prompt")]
    return [_case(row, path, images, []) for row in rows]


def read_pairs(path: Path) -> list[Pair]:
    pairs: dict[str, Pair] = {}
    for row in read_records(path, ["task_id", "model_1", "model_2", "score_1", "score_2"]):
        pair = _pair(row)
        if pairs.setdefault(pair.id, pair) != pair:
            raise row.error(f"pair {pair.id} is listed twice, with different values.")
    if not pairs:
        raise UserError(f"{path}: lists no pairs.")
    return list(pairs.values())


def category_in(text: str) -> str:
    """The category that a label, file name or path mentions, if any."""
    for category in CATEGORIES:
        if column_key(category) in column_key(text):
            return category
    return ""


def question_type_of(row: Row) -> str:
    """An unknown type counts as factual."""
    kind = column_key(row.text("question_type"))
    return kind if kind in QUESTION_TYPES else "factual"


def difficulty_of(row: Row) -> str:
    return column_key(row.text("difficulty")) or "unknown"


def model_named(generator: str, models: Collection[str]) -> str | None:
    """The pairs' model that a generator's name stands for, which may differ from it in case and punctuation."""
    if generator in models:
        return generator
    alike = {model for model in models if column_key(model) == column_key(generator)}
    return alike.pop() if len(alike) == 1 else None


def missing_image_warnings(kind: str, cases: Mapping[str, ReasonCase]) -> list[str]:
    """One warning if any of the cases has no input image, else none."""
    ids = [name for name, case in cases.items() if not case.image]
    if not ids:
        return []
    return [
        f"Warning: the input image of {len(ids)} {kind} is missing, so the judge rates without it: {some_of(ids)}. "
        "Set worldreasonbench.images to the folder that holds <category>/<id>.png."
    ]


def _qa_files(given: str) -> list[str]:
    """The file itself, or those in a folder such as the authors' repository."""
    if not os.path.isdir(given):
        return [given]
    files = nearest_files_named(given, QA_FILES, PROMPT_FILES)
    if not files:
        raise UserError(f"{given}: this folder holds no {QA_FILES} or {PROMPT_FILES}. Name the QA files themselves.")
    return files


def _read_qa_file(
    path: Path, settings: WorldReasonBenchSettings, listing: Listing[ReasonCase]
) -> list[tuple[Row, ReasonCase]]:
    listing.tables.append(path)
    rows = read_records(path, ["id", "video_prompt"])
    images = ImageFinder(path, settings.images)
    question_list = _QUESTION_LISTS[settings.qa_mode]
    found = []
    for row in rows:
        if not row.text("video_prompt"):
            listing.notes.append(f"Skipped {row.where} (id {row.text('id')}): blank video_prompt.")
            continue
        asked = nested_rows(row, question_list) if "qa" in settings.protocols else []
        questions = [_question(item, index, settings.qa_mode == "binary") for index, item in enumerate(asked, start=1)]
        found.append((row, _case(row, path, images, questions)))
    if not found:
        raise UserError(f"{path}: holds no case with an `id` and a `video_prompt`.")
    if "qa" in settings.protocols and not any(case.questions for _, case in found):
        modes = [mode for mode, key in _QUESTION_LISTS.items() if any(row.value(key) for row in rows)]
        remedy = f"Set qa_mode: {' or '.join(modes)}." if modes else "Drop `qa` from worldreasonbench.protocols."
        raise UserError(f"{path}: no case has `{question_list}` questions. {remedy}")
    return found


def _case(row: Row, path: Path, images: ImageFinder, questions: list[Question]) -> ReasonCase:
    label = row.text("category")
    category = category_in(label) or label or category_in(path.name)
    name, folder = row.required("id"), category_in(path.name) or category
    image = images.first_of(
        images.by_id(folder, name), images.as_stated(row.text("image")), images.in_usual_place(folder, name)
    )
    return ReasonCase(
        id=name,
        prompt=row.text("video_prompt"),
        category=category,
        sub_category=row.text("sub_category"),
        sub_category_v2=row.text("sub_category_v2"),
        focus=_texts(row.value("overall_evaluation_focus")),
        category_as_written=label,
        caption=" ".join(_texts(row.value("caption"))),
        reasoning_analysis=" ".join(_texts(row.value("reasoning_analysis"))),
        key_reasoning_elements=_texts(row.value("key_reasoning_elements")),
        other_prompts={name: row.text(name) for name in _OTHER_FIELDS if row.text(name)},
        image=image,
        image_signature=stat_signature([image]),
        questions=questions,
    )


def _question(row: Row, index: int, is_binary: bool) -> Question:
    truth = row.required("ground_truth")
    if is_binary:
        try:
            yes_or_no(truth)
        except Unreadable:
            raise row.error(f"`ground_truth` should be yes or no, not {truth[:40]!r}.") from None
    listed = row.value("evaluation_criteria")
    criteria = "; ".join(_texts(listed)) if isinstance(listed, list) else row.text("evaluation_criteria")
    return Question(index, row.required("question"), truth, criteria, question_type_of(row), difficulty_of(row))


def _pair(row: Row) -> Pair:
    image = row.text("input_image_path")
    videos = row.text("model_1_video_path"), row.text("model_2_video_path")
    label = row.text("category")
    kind = column_key(row.text("pair_type"))
    if kind not in ("", "gap", "tie"):
        raise row.error(f"`pair_type` should be gap or tie, not {kind[:40]!r}.")
    if row.required("model_1") == row.required("model_2"):
        raise row.error("`model_1` and `model_2` are the same.")
    return Pair(
        task=row.required("task_id"),
        models=(row.text("model_1"), row.text("model_2")),
        scores=(row.required_number("score_1", low=1, high=5), row.required_number("score_2", low=1, high=5)),
        is_tie=kind == "tie",
        videos=videos,
        image=image,
        prompt=row.text("prompt", "video_prompt"),
        category=category_in(label) or label or category_in(image) or category_in(videos[0]),
    )


def _texts(value: object) -> list[str]:
    if isinstance(value, list):
        return [str(item) for item in value]
    return [str(value)] if value else []
