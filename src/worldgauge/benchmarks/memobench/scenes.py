"""The user's own scenes, which `memobench.clips` lists in place of the benchmark's clips.

A row has a scene's `id`, its ground-truth `video`, and the frames at which the subject `exit`s and `reenter`s. A
`prompt`, a `subject` and `poses` are optional.
"""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from worldgauge.benchmarks.ids import chosen_by_ids
from worldgauge.benchmarks.listing import REFERENCE, Listing, Slot, sampled
from worldgauge.benchmarks.locating import Locator
from worldgauge.benchmarks.memobench.data import EXIT, OWN_SPLIT, REENTER, MemoCase, boundaries
from worldgauge.benchmarks.memobench.question_table import read_questions, table_of_questions, with_banks
from worldgauge.benchmarks.memobench.settings import MemoBenchSettings, Selection, own_settings
from worldgauge.errors import UserError, some_of
from worldgauge.io.hashing import stat_signature
from worldgauge.io.rows import BLANKS, Row
from worldgauge.io.table_files import read_table
from worldgauge.media.clip_files import LESSER_SUFFIXES, VIDEO_SUFFIXES
from worldgauge.media.discovery import id_key
from worldgauge.notes import Note
from worldgauge.settings.root import Settings

NOT_THE_BENCHMARK = "These are the user's own scenes, not MemoBench's, so no score is the benchmark's."
# A first letter or digit also keeps the name from being hidden, or taken for a flag or a formula.
SAFE_ID = re.compile(r'[^\W_]([^/\\:*?"<>|]*[^/\\:*?"<>|. ])?')
LONGEST_ID_BYTES = 80  # result files spell a byte with up to three characters, and a name may have 255
OPTIONAL_COLUMNS = {"ors": "subject", "reward": "prompt"}  # by the group that cannot score a scene without it
POSE_KINDS = {".npz": "npz", ".npy": "npy", ".csv": "csv"}
KEYS_OF_BENCHMARKS_CLIPS = ("mode", "real_prompts")


@dataclass(frozen=True)
class Scene:
    case: MemoCase
    video: str


def list_scenes(settings: Settings) -> Listing[MemoCase]:
    """With their ground truth and their questions, but without the generators' clips."""
    own, groups = own_settings(settings), Selection(settings).groups
    listing = Listing[MemoCase](deviations=[Note(NOT_THE_BENCHMARK)], notes=[NOT_THE_BENCHMARK])
    for scene in chosen_scenes(settings, listing):
        name = scene.case.id
        listing.cases[name] = scene.case
        listing.slots.append(Slot(REFERENCE, name, name, (scene.video,)))
        listing.expected_names.append(f"{name}.mp4")
    for group, column in OPTIONAL_COLUMNS.items():
        lacking = [name for name, case in listing.cases.items() if not getattr(case, column)]
        if group in groups and lacking:
            listing.notes.append(f"Unscored in the {group} group, for lack of a `{column}`: {some_of(lacking, 8)}.")
    if "vqa" in groups:
        table = table_of_questions(own)
        listing.cases = with_banks(table, read_questions(table), listing)
    for key in KEYS_OF_BENCHMARKS_CLIPS:
        if getattr(own, key) != MemoBenchSettings.model_fields[key].default:
            listing.notes.append(f"memobench.{key} does not apply to the scenes of memobench.clips.")
    return listing


def chosen_scenes(settings: Settings, listing: Listing[MemoCase]) -> list[Scene]:
    """Those that `ids`, `limit` and any sampling leave. Only their files must exist."""
    own = own_settings(settings)
    table = Path(own.clips or "")
    if not table.exists():
        raise UserError(f"memobench.clips: there is no file {table}. Its path starts at the folder that you run in.")
    listing.tables.append(table)
    rows = _rows_by_id(table)
    cases = {name: _case(name, row) for name, row in rows.items()}
    listing.prompts = {name: [case.prompt] for name, case in cases.items()}
    named = chosen_by_ids(settings, "memobench", cases, listing, "scenes")
    first = dict(list(named.items())[: own.limit])
    if len(first) < len(named):
        listing.deviations.append(Note(f"Only the first {len(first)} of the {len(named)} scenes are scored."))
    root, locator = _root_of_paths(table, list(rows.values())), Locator()
    chosen = sampled(settings, first, lambda _: [], listing, "scenes")
    return [_with_files(case, rows[name], root, locator) for name, case in chosen.items()]


def _rows_by_id(table: Path) -> dict[str, Row]:
    by_key: dict[str, Row] = {}
    for row in read_table(table, ["id", "video", EXIT, REENTER]):
        name = _safe_id(row)
        first = by_key.setdefault(id_key(name), row)
        if _content(first) != _content(row):
            raise row.error(f"the id {name} names the same clip as {first.text('id')} in {first.where}. Rename one.")
    if not by_key:
        raise UserError(f"{table}: it lists no scene.")
    return {_safe_id(row): row for row in by_key.values()}


def _content(row: Row) -> tuple[object, ...]:
    return _case("", row), row.text("video"), _optional(row, "poses")


def _safe_id(row: Row) -> str:
    """As it is written, since it names the generators' files. Only a spreadsheet's `7.0` becomes `7`."""
    name = row.text("id") if row.text("id").isdecimal() else row.id("id")
    if not (SAFE_ID.fullmatch(name) and name.isprintable() and len(name.encode()) <= LONGEST_ID_BYTES):
        raise row.error(
            f"the id {name[:80]!r} cannot name a file. Start it with a letter or a digit, keep it within "
            f'{LONGEST_ID_BYTES} bytes, and leave out / \\ : * ? " < > | and a final dot.'
        )
    return name


def _case(name: str, row: Row) -> MemoCase:
    prompt, subject = _optional(row, "prompt"), _optional(row, "subject")
    return MemoCase(name, OWN_SPLIT, OWN_SPLIT, *boundaries(row), subject=subject, prompt=prompt)


def _optional(row: Row, column: str) -> str:
    return "" if row.text(column).casefold() in BLANKS else row.text(column)


def _root_of_paths(table: Path, rows: list[Row]) -> Path:
    """The table's folder; or the working folder, if only that has any of its videos. All rows share one root."""
    locator = Locator()
    videos = [path for row in rows if not (path := _path_in(row, "video")).is_absolute()]
    for root in (table.parent, Path()):
        if any(locator.find(root / video) for video in videos):
            return root
    return table.parent


def _path_in(row: Row, column: str) -> Path:
    return Path(os.path.expanduser(row.required(column).replace("\\", "/")))


def _with_files(case: MemoCase, row: Row, root: Path, locator: Locator) -> Scene:
    def existing(column: str) -> Path:
        path = root / _path_in(row, column)
        if not (found := locator.find(path)):
            raise row.error(f"`{column}`: there is no {path}. A relative path starts at the table's folder.")
        return found

    video = existing("video")
    if not (video.is_dir() or video.suffix.lower() in VIDEO_SUFFIXES + LESSER_SUFFIXES):
        raise row.error(f"`video` should be a folder of frames, or a video such as an mp4, not {video}.")
    if _optional(row, "poses"):
        poses = existing("poses")
        if poses.suffix.lower() not in POSE_KINDS:
            raise row.error(f"`poses` should end in one of {', '.join(POSE_KINDS)}, not be {poses}.")
        files = {POSE_KINDS[poses.suffix.lower()]: str(poses)}
        case = replace(case, pose_files=files, pose_signature=stat_signature(files.values()))
    return Scene(case, str(video))
