"""The videos that MemoBench asks a generator for."""

from dataclasses import dataclass
from pathlib import Path

from worldgauge.benchmarks.abilities import VideosToMake, VideoToMake
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.locating import Locator
from worldgauge.benchmarks.memobench.case import SPLIT_FOLDERS, Case
from worldgauge.benchmarks.memobench.dataset import real_id, truth_path
from worldgauge.benchmarks.memobench.splits import README_FOLDERS
from worldgauge.errors import some_of
from worldgauge.io.rows import column_key
from worldgauge.io.tables import find_table, read_table
from worldgauge.media.clip_files import frame_files

FIRST_FRAME = ("exr_path", "full_image_path")


@dataclass(frozen=True)
class Given:
    prompt: str
    first_frame: str  # from the repository's root


def read_given(data: Path, listing: Listing[Case]) -> dict[str, Given]:
    """By `column_key` of a clip's id, from whichever of the two metadata tables exist."""
    given = {}
    for split in SPLIT_FOLDERS:
        table = find_table(data / "sam3_metadata" / f"{split}_metadata")
        if table:
            listing.tables.append(table)
            for row in read_table(table, ["video_id", "prompt", *(["scene"] if split == "synthetic" else [])]):
                number = real_id(str(row.count("video_id")))
                name = f"{row.text('scene')}_{number}" if split == "synthetic" else number
                given[column_key(name)] = Given(row.text("prompt"), row.text(*FIRST_FRAME))
    return given


def videos_to_make(data: Path, listing: Listing[Case]) -> VideosToMake:
    given, locator = read_given(data, listing), Locator()
    videos = []
    for case in listing.cases.values():
        own, files = given.get(column_key(case.id), Given("", "")), case.pose_files
        videos.append(
            VideoToMake(
                id=case.id,
                prompt=own.prompt or case.prompt,
                first_frame=_first_frame(data, case, own.first_frame, locator),
                poses=files.get("npz") or files.get("npy") or files.get("csv", ""),
                intrinsics=files.get("npz") or files.get("intrinsics") or files.get("csv", ""),
                output=f"{SPLIT_FOLDERS[case.split]}/{case.id}.mp4",
            )
        )
    lacking = {
        "prompt (sam3_metadata/)": [video.id for video in videos if not video.prompt],
        "first frame": [video.id for video in videos if not video.first_frame],
        "camera poses": [video.id for video in videos if not video.poses],
    }
    notes = [f"{data} has no {what} for {some_of(ids)}." for what, ids in lacking.items() if ids]
    return VideosToMake(videos, notes)


def _first_frame(data: Path, case: Case, stated: str, locator: Locator) -> str:
    """The image that the table names; failing that, the start of the ground truth."""
    top, _, rest = stated.replace("\\", "/").removeprefix("data/").partition("/")
    folder = case.split_folder if top.casefold() == README_FOLDERS[case.split].casefold() else top
    found = locator.find(Path(data, f"{folder}/{rest}")) if stated else None
    if found:
        return str(found)
    truth = truth_path(data, case) or ""
    frames = frame_files(Path(truth).with_name("FRAMES") if Path(truth).is_file() else truth) if truth else []
    return frames[0] if frames else truth
