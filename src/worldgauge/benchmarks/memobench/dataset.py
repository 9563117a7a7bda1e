"""Reads the benchmark's data/ folder. Its two phase tables define the expected clips."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from worldgauge.benchmarks.listing import Listing, sampled
from worldgauge.benchmarks.locating import Locator
from worldgauge.benchmarks.memobench.case import Case
from worldgauge.benchmarks.memobench.settings import own_settings
from worldgauge.benchmarks.memobench.splits import PHASE_TABLES, candidate_tables, phase_table, splits_in
from worldgauge.errors import UserError, some_of
from worldgauge.io.hashing import stat_signature
from worldgauge.io.rows import Row
from worldgauge.io.tables import find_table, read_table
from worldgauge.media.clip_files import entries, frame_files
from worldgauge.notes import Note
from worldgauge.settings.root import Settings

DATA_SET = "tonyc54/MemoBench"
SELECTION = "Real_Selected"
EXIT, REENTER = ("exit", "exits"), ("reenter",)
PUBLISHED_CLIPS = 360


def data_folder(given: str) -> Path:
    """The config may name the benchmark's repository in place of its data/ folder."""
    folder, inner = Path(given), Path(given, "data")
    if inner.is_dir() and not any(candidate_tables(folder, split) for split in PHASE_TABLES):
        return inner
    return folder


def read_cases(all_settings: Settings, listing: Listing[Case]) -> list[Case]:
    """Also records in `listing` the tables that were read, and what they leave out."""
    settings = own_settings(all_settings)
    data = data_folder(settings.data or "")
    if not data.is_dir():
        raise UserError(
            f"memobench.data: {data} is not a folder. The target `data` downloads it. "
            "Relative paths start at the folder that you run in."
        )
    names = {split: f"{PHASE_TABLES[split]}.xlsx" for split in splits_in(settings.mode)}
    tables = {split: table for split in names if (table := phase_table(data, split))}
    if not tables:
        raise UserError(
            f"memobench.data: found no {' or '.join(names.values())} in any folder of {data}. "
            f"It holds: {some_of([entry.name for entry in entries(data)]) or 'nothing'}. The phase tables and "
            f"the ground truth come from the Hugging Face data set {DATA_SET}, not from the repository."
        )
    listing.tables += tables.values()
    listing.notes += [f"No {split} clips: no folder of {data} has {names[split]}." for split in names.keys() - tables]
    cases: dict[str, Case] = {}
    for split, table in tables.items():
        for row, case in listed_cases(data, split, table, listing):
            if cases.setdefault(case.id, case) != case:
                raise row.error(f"clip {case.id} is listed twice, with different values.")
    if not cases:
        remarks = " ".join(listing.notes[-2:])
        raise UserError(f"{' and '.join(map(str, tables.values()))}: no clips are listed. {remarks}".strip())
    listing.prompts = {name: [case.prompt] for name, case in cases.items()}
    first = dict(list(cases.items())[: settings.limit])
    in_sample = sampled(all_settings, first, lambda case: (case.split, case.scene), listing)
    chosen = [_with_files(data, case) for case in in_sample.values()]
    if len(chosen) < PUBLISHED_CLIPS:
        text = f"{len(chosen)} clip(s) are expected, where the benchmark has {PUBLISHED_CLIPS}."
        listing.deviations.append(Note(text, "case_count"))
    return chosen


def listed_cases(data: Path, split: str, table: Path, listing: Listing[Case]) -> Iterator[tuple[Row, Case]]:
    listed = _synthetic_cases(table, listing) if split == "synthetic" else _real_cases(data, table, listing)
    return ((row, replace(case, split_folder=table.parent.name)) for row, case in listed)


def real_id(plain: str) -> str:
    return plain.zfill(3)


def synthetic_parts(clip_id: str) -> tuple[str, int] | None:
    """Scene names can hold underscores, so the number is what follows the last one."""
    parts = re.fullmatch(r"([^/]+)_([0-9]+)", clip_id)
    return (parts[1], int(parts[2])) if parts else None


def truth_path(data: Path, case: Case) -> str | None:
    folder = _clip_folder(data, case)
    choices = [f"{case.id}.mp4", "FRAMES"] if case.split == "real" else [f"RGB{case.number}"]
    locator = Locator()
    return next((str(found) for name in choices if (found := locator.find(folder / name))), None)


def _synthetic_cases(table: Path, listing: Listing[Case]) -> Iterator[tuple[Row, Case]]:
    for row in read_table(table, ["video_folder", EXIT, REENTER]):
        if not row.yes("skip") and _has_boundaries(row, "video_folder", listing):
            clip_id = row.required("video_folder")
            if not (parts := synthetic_parts(clip_id)):
                raise row.error(f"`video_folder` should look like Barnyard_001, not {clip_id[:40]!r}.")
            yield row, Case(clip_id, parts[0], "synthetic", *_boundaries(row), prompt=row.text("prompt"))


def _real_cases(data: Path, table: Path, listing: Listing[Case]) -> Iterator[tuple[Row, Case]]:
    available = None
    if selection := find_table(data / SELECTION):
        listing.tables.append(selection)
        rows = read_table(selection, ["ID", "Availability"])
        available = {row.count("ID") for row in rows if row.text("Availability").casefold() == "yes"}
    for row in read_table(table, ["id", EXIT, REENTER]):
        is_selected = available is None or not row.text("id") or row.count("id") in available
        if is_selected and _has_boundaries(row, "id", listing):
            yield row, Case(real_id(str(row.count("id"))), "real", "real", *_boundaries(row))


def _has_boundaries(row: Row, id_column: str, listing: Listing[Case]) -> bool:
    """The reference skips a clip that has none. So do we, and `listing` names it."""
    blank = [names[0] for names in (EXIT, REENTER) if row.number(*names) is None]
    if blank:
        clip = f" (clip {row.text(id_column)})" if row.text(id_column) else ""
        listing.notes.append(f"Skipped {row.where}{clip}: blank {' and '.join(blank)}.")
    return not blank


def _boundaries(row: Row) -> tuple[int, int]:
    leaves, returns = row.count(*EXIT), row.count(*REENTER)
    if returns < leaves:
        raise row.error(f"the subject re-enters at frame {returns}, before it exits at frame {leaves}.")
    return leaves, returns


def _clip_folder(data: Path, case: Case) -> Path:
    folder = data / case.split_folder
    return folder / case.id if case.split == "real" else folder / case.scene / case.id


def _with_files(data: Path, case: Case) -> Case:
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
