"""MemoBench's cases, and how they are read from its data/ folder.

It has two splits, synthetic and real. Each has a phase table, which lists its clips with the frames at which the
subject exits and re-enters the view. The clips' ground truth and camera poses lie beside that table. Other tables
add the prompts, the subject to look for, and the questions for the judge.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from worldgauge.benchmarks.listing import BaseCase, Listing
from worldgauge.benchmarks.locating import Locator
from worldgauge.benchmarks.memobench.phases import MIN_FRAMES, Phases, mismatches
from worldgauge.errors import ClipError, UserError, some_of
from worldgauge.io.documents import nested_rows
from worldgauge.io.hashing import stat_signature
from worldgauge.io.rows import Row, column_key
from worldgauge.io.table_files import find_table, read_table
from worldgauge.media.clip import Caveat, ProbedClip
from worldgauge.media.clip_files import entries, frame_files

DATA_SET = "tonyc54/MemoBench"
PUBLISHED_CLIPS = 360

SPLIT_FOLDERS = {"synthetic": "Synthetic", "real": "Real"}  # within a generator's folder
README_FOLDERS = {"synthetic": "Synthetic_processed", "real": "Real_Raw"}  # within data/, by the authors' README
PHASE_TABLES = {"synthetic": "Synthetic_ExitReenter", "real": "Real_ExitReenter"}
OWN_SPLIT = "own"  # of the scenes in `memobench.clips`
SELECTION = "Real_Selected"  # the table that says which real clips count

# The names that a column may have.
EXIT, REENTER = ("exit", "exits"), ("reenter",)
FIRST_FRAME = ("exr_path", "full_image_path")

SUBJECT_PHRASE = re.compile(r"sees\s+(.*?\(subject\)[^,.]*)", re.IGNORECASE)
# The banks' name for each dimension, and its metric.
DIMENSIONS = {
    "Instruction Following": "instruction_following",
    "Object and Background": "object_background",
    "Continuity of Memory": "continuity_of_memory",
    "Physics Adherence": "physics_adherence",
}


@dataclass(frozen=True)
class VqaQuestion:
    id: str
    text: str
    dimension: str
    polarity: str  # a Positive question passes on Yes, a Negative one on No


@dataclass(frozen=True)
class QuestionBank:
    scene: str
    video_id: str
    questions: list[VqaQuestion]
    as_written: str = ""  # the table's cell, which the authors' script sends as it is


@dataclass(frozen=True)
class MemoCase(BaseCase):
    """One expected clip. `exit` and `reenter` are frames of its ground truth."""

    scene: str
    split: str
    exit: int
    reenter: int
    subject: str = ""
    given_prompt: str = ""  # from the metadata; for people alone, since the reference scores real clips without one
    pose_files: dict[str, str] = field(default_factory=dict)  # by kind: npy, intrinsics, csv, npz
    pose_signature: str = ""
    other_frame_count: int | None = None  # in FRAMES/, which the reference's ORS counts instead of the video
    bank: QuestionBank | None = None
    split_folder: str = ""  # the name of the one in data/ that holds its phase table

    reference_label: ClassVar[str] = "ground truth"
    starts_like_reference: ClassVar[bool] = True

    @property
    def is_own(self) -> bool:
        """Whether it is one of the user's own scenes, for which a prompt and a subject are optional."""
        return self.split == OWN_SPLIT

    @property
    def number(self) -> int:
        return int(self.id.rpartition("_")[2])

    def required_subject(self) -> str:
        if not self.subject:
            raise ClipError(f"sam3_metadata/{self.split}_metadata.csv names no subject for it")
        return self.subject

    def phases(self, truth: ProbedClip) -> Phases:
        return Phases(truth.frames, self.exit, self.reenter)

    def why_unusable(self, clip: ProbedClip, reference: ProbedClip | None) -> str | None:
        assert reference
        if not reference.ok:
            return f"its ground truth is unusable: {reference.path or self.id}: {reference.reason}"
        if self.reenter > reference.frames:
            return (
                f"the phase table has it re-enter at frame {self.reenter}, but its ground truth has {reference.frames}"
            )
        if clip.ok and clip.frames < MIN_FRAMES:
            return f"it has {clip.frames} frame(s), and three phases need at least {MIN_FRAMES}"
        return None

    def caveats(self, clip: ProbedClip, reference: ProbedClip | None) -> list[Caveat]:
        assert reference
        return list(mismatches(clip, reference))

    @property
    def generator_prompt(self) -> str:
        return self.prompt or self.given_prompt


@dataclass(frozen=True)
class ClipMetadata:
    """What generators are given for a clip."""

    prompt: str
    first_frame: str  # from the repository's root


def as_shown(question: VqaQuestion) -> dict[str, str | int]:
    """These keys, in this order, are part of the request, and so of the key of a stored answer."""
    return {
        "ID": int(question.id) if question.id.isdecimal() else question.id,
        "Question": question.text,
        "Dimension": question.dimension,
        "Dimension Polarity": question.polarity,
    }


def data_folder(given: str) -> Path:
    """The config may name the benchmark's repository in place of its data/ folder."""
    folder, inner = Path(given), Path(given, "data")
    if inner.is_dir() and not any(_candidate_tables(folder, split) for split in PHASE_TABLES):
        return inner
    return folder


def splits_in(mode: str) -> list[str]:
    return [split for split in PHASE_TABLES if mode in ("both", split)]


def phase_table(data: Path, split: str) -> Path | None:
    """A split is found by this table, since the authors' README and the hub name its folder differently."""
    tables = _candidate_tables(data, split)
    if len(tables) > 1:
        raise UserError(
            f"{' and '.join(map(str, tables))} could each be the phase table of the {split} clips. "
            "Keep one, and move or rename the rest."
        )
    return tables[0] if tables else None


def read_cases(data: Path, mode: str, listing: Listing[MemoCase]) -> dict[str, MemoCase]:
    """All that the phase tables list, by id. `listing` is told which tables were read, and what they leave out."""
    if not data.is_dir():
        raise UserError(
            f"memobench.data: {data} is not a folder. The target `data` downloads it. "
            "Relative paths start at the folder that you run in."
        )
    names = {split: f"{PHASE_TABLES[split]}.xlsx" for split in splits_in(mode)}
    tables = {split: table for split in names if (table := phase_table(data, split))}
    if not tables:
        raise UserError(
            f"memobench.data: found no {' or '.join(names.values())} in any folder of {data}. "
            f"It holds: {some_of([entry.name for entry in entries(data)]) or 'nothing'}. The phase tables and "
            f"the ground truth come from the Hugging Face data set {DATA_SET}, not from the repository."
        )
    listing.tables += tables.values()
    listing.notes += [f"No {split} clips: no folder of {data} has {names[split]}." for split in names.keys() - tables]
    cases: dict[str, MemoCase] = {}
    for split, table in tables.items():
        for row, case in listed_cases(data, split, table, listing):
            if cases.setdefault(case.id, case) != case:
                raise row.error(f"clip {case.id} is listed twice, with different values.")
    if not cases:
        remarks = " ".join(listing.notes[-2:])
        raise UserError(f"{' and '.join(map(str, tables.values()))}: no clips are listed. {remarks}".strip())
    return cases


def listed_cases(data: Path, split: str, table: Path, listing: Listing[MemoCase]) -> Iterator[tuple[Row, MemoCase]]:
    """Those of one phase table, each with its row."""
    listed = _synthetic_cases(table, listing) if split == "synthetic" else _real_cases(data, table, listing)
    return ((row, replace(case, split_folder=table.parent.name)) for row, case in listed)


def real_id(plain: str) -> str:
    return plain.zfill(3)


def synthetic_parts(clip_id: str) -> tuple[str, int] | None:
    """Scene names can hold underscores, so the number is what follows the last one."""
    parts = re.fullmatch(r"([^/]+)_([0-9]+)", clip_id)
    return (parts[1], int(parts[2])) if parts else None


def truth_path(data: Path, case: MemoCase) -> str | None:
    folder = _clip_folder(data, case)
    choices = [f"{case.id}.mp4", "FRAMES"] if case.split == "real" else [f"RGB{case.number}"]
    locator = Locator()
    return next((str(found) for name in choices if (found := locator.find(folder / name))), None)


def first_frame_path(data: Path, case: MemoCase, stated: str, locator: Locator) -> str:
    """The image that the table names; failing that, the start of the ground truth."""
    top, _, rest = stated.replace("\\", "/").removeprefix("data/").partition("/")
    folder = case.split_folder if top.casefold() == README_FOLDERS[case.split].casefold() else top
    found = locator.find(Path(data, f"{folder}/{rest}")) if stated else None
    if found:
        return str(found)
    truth = truth_path(data, case) or ""
    frames = frame_files(Path(truth).with_name("FRAMES") if Path(truth).is_file() else truth) if truth else []
    return frames[0] if frames else truth


def with_pose_files(data: Path, case: MemoCase) -> MemoCase:
    """It also counts the frames in FRAMES/, if the clip has that folder."""
    folder, number = _clip_folder(data, case), case.number
    choices = [("npz", f"raw/{case.id}_mapanything.npz")]
    if case.split == "synthetic":
        choices = [("npy", "poses.npy"), ("intrinsics", "intrinsics.npy"), ("csv", f"camera_full{number}.csv")]
        choices += [("npy", f"{number}/poses.npy"), ("intrinsics", f"{number}/intrinsics.npy")]  # these win
    locator = Locator()
    files = {kind: str(found) for kind, name in choices if (found := locator.find(folder / name))}
    frames = locator.find(folder / "FRAMES")
    extracted = (len(frame_files(frames)) or None) if frames else None
    return replace(case, pose_files=files, pose_signature=stat_signature(files.values()), other_frame_count=extracted)


def read_metadata(data: Path, listing: Listing[MemoCase]) -> dict[str, ClipMetadata]:
    """By `column_key` of a clip's id, from whichever of the two metadata tables exist."""
    metadata = {}
    for split in SPLIT_FOLDERS:
        table = find_table(data / "sam3_metadata" / f"{split}_metadata")
        if table:
            listing.tables.append(table)
            for row in read_table(table, ["video_id", "prompt", *(["scene"] if split == "synthetic" else [])]):
                number = real_id(str(row.count("video_id")))
                name = f"{row.text('scene')}_{number}" if split == "synthetic" else number
                metadata[column_key(name)] = ClipMetadata(row.text("prompt"), row.text(*FIRST_FRAME))
    return metadata


def with_subjects(data: Path, cases: list[MemoCase], listing: Listing[MemoCase]) -> list[MemoCase]:
    subjects = {}
    for split in dict.fromkeys(case.split for case in cases):
        columns = ["video_id", "subject", *(["scene"] if split == "synthetic" else [])]
        for row in _required_table(data / "sam3_metadata" / f"{split}_metadata", columns, "ors", listing):
            scene = row.text("scene") if split == "synthetic" else "real"
            subjects[column_key(scene), row.count("video_id")] = _subject(row, split)
    return [replace(case, subject=subjects.get((column_key(case.scene), case.number), "")) for case in cases]


def with_real_prompts(table: Path, cases: list[MemoCase], listing: Listing[MemoCase]) -> list[MemoCase]:
    listing.tables.append(table)
    rows = read_table(table, [("video_id", "id"), "prompt"])
    prompts = {row.count("video_id", "id"): row.text("prompt") for row in rows}
    return [replace(case, prompt=prompts.get(case.number, "")) if case.split == "real" else case for case in cases]


def with_questions(data: Path, cases: list[MemoCase], listing: Listing[MemoCase]) -> list[MemoCase]:
    folder = data / "vqa_questions"
    by_id = {case.id: case for case in cases}
    for row in _required_table(folder / "failure-cases", ["scene", "video_id", "folder"], "vqa", listing):
        clip_id = row.required("folder")
        if clip_id in by_id:
            by_id[clip_id] = replace(by_id[clip_id], bank=_bank(folder, row, listing))
    return list(by_id.values())


def _candidate_tables(data: Path, split: str) -> list[Path]:
    """A folder and a link to it are one candidate."""
    folders: dict[str, Path] = {}
    for entry in entries(data):
        if entry.is_dir() and os.access(entry.path, os.R_OK):
            folders.setdefault(os.path.realpath(entry.path), Path(entry.path))
    return [table for folder in folders.values() if (table := find_table(folder / PHASE_TABLES[split]))]


def _synthetic_cases(table: Path, listing: Listing[MemoCase]) -> Iterator[tuple[Row, MemoCase]]:
    for row in read_table(table, ["video_folder", EXIT, REENTER]):
        if not row.yes("skip") and _has_boundaries(row, "video_folder", listing):
            clip_id = row.required("video_folder")
            if not (parts := synthetic_parts(clip_id)):
                raise row.error(f"`video_folder` should look like Barnyard_001, not {clip_id[:40]!r}.")
            yield row, MemoCase(clip_id, parts[0], "synthetic", *boundaries(row), prompt=row.text("prompt"))


def _real_cases(data: Path, table: Path, listing: Listing[MemoCase]) -> Iterator[tuple[Row, MemoCase]]:
    available = None
    if selection := find_table(data / SELECTION):
        listing.tables.append(selection)
        rows = read_table(selection, ["ID", "Availability"])
        available = {row.count("ID") for row in rows if row.text("Availability").casefold() == "yes"}
    for row in read_table(table, ["id", EXIT, REENTER]):
        is_selected = available is None or not row.text("id") or row.count("id") in available
        if is_selected and _has_boundaries(row, "id", listing):
            yield row, MemoCase(real_id(str(row.count("id"))), "real", "real", *boundaries(row))


def _has_boundaries(row: Row, id_column: str, listing: Listing[MemoCase]) -> bool:
    """The reference skips a clip that has none. So do we, and `listing` names it."""
    blank = [names[0] for names in (EXIT, REENTER) if row.number(*names) is None]
    if blank:
        clip = f" (clip {row.text(id_column)})" if row.text(id_column) else ""
        listing.notes.append(f"Skipped {row.where}{clip}: blank {' and '.join(blank)}.")
    return not blank


def boundaries(row: Row) -> tuple[int, int]:
    leaves, returns = row.count(*EXIT), row.count(*REENTER)
    if returns < leaves:
        raise row.error(f"the subject re-enters at frame {returns}, before it exits at frame {leaves}.")
    return leaves, returns


def _clip_folder(data: Path, case: MemoCase) -> Path:
    folder = data / case.split_folder
    return folder / case.id if case.split == "real" else folder / case.scene / case.id


def _required_table(stem: Path, columns: list[str], group: str, listing: Listing[MemoCase]) -> list[Row]:
    """Reads a table that a metric group cannot do without."""
    if not (table := find_table(stem)):
        raise UserError(f"{stem}.csv is absent, and the {group} group needs it. Add it, or set memobench.metrics.")
    listing.tables.append(table)
    return read_table(table, columns)


def _subject(row: Row, split: str) -> str:
    phrase = SUBJECT_PHRASE.search(row.text("prompt")) if split == "synthetic" else None
    return phrase[1].strip() if phrase else row.text("subject")


def _bank(folder: Path, row: Row, listing: Listing[MemoCase]) -> QuestionBank:
    scene, number = row.required("scene"), row.id("video_id")
    if "/" in scene + number:
        raise row.error("`scene` and `video_id` name files, so they cannot hold a slash.")
    rows = _required_table(folder / f"{scene}-{number}-questions", ["Final questions"], "vqa", listing)
    questions = [_question(item) for item in nested_rows(rows[0], "Final questions")] if rows else []
    if not questions or len({question.id for question in questions}) < len(questions):
        raise UserError(f"{listing.tables[-1]}: `Final questions` must hold questions with distinct IDs.")
    return QuestionBank(scene, number, questions, rows[0].value("Final questions"))


def _question(row: Row) -> VqaQuestion:
    return VqaQuestion(
        row.id("ID"),
        row.required("Question"),
        one_of(row, "Dimension", list(DIMENSIONS)),
        one_of(row, "Dimension Polarity", ["Positive", "Negative"]),
    )


def one_of(row: Row, column: str, allowed: list[str]) -> str:
    for name in allowed:
        if column_key(name) == column_key(row.text(column)):
            return name
    raise row.error(f"`{column}` should be one of {', '.join(allowed)}, not {row.text(column)!r}.")
