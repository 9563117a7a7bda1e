"""One generator's folder of videos for one benchmark, and the record of those that its command made.

The command never writes where videos are looked for. It writes into a hidden folder beside that place, and a video
is moved over once it is known to be whole. So no kill can leave a cut-off video to be scored, and no file of the
user's is ever overwritten. The record lies with the videos, so it holds for any results folder.
"""

import os
import shutil
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.abilities import VideoToMake
from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.listing import Listing
from worldgauge.generating.checkpoint import Content
from worldgauge.io.hashing import digest, file_digest
from worldgauge.io.records import read_record, write_record
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.root import Settings

HIDDEN = ".generated"
SAME_MOMENT_SECONDS = 0.005  # the clock of file times ticks about this coarsely


@dataclass(frozen=True)
class MadeVideo:
    request: str  # a digest of what it was made from: its prompt, first frame and camera
    digest: str
    frames: int


@dataclass(frozen=True)
class ReplacedVideo:
    """It comes back if the change that replaced it is undone."""

    name: str
    path: str  # from the folder
    checkpoint: str  # a digest
    made: MadeVideo


@dataclass
class FolderRecord:
    """Videos go by their paths from the folder."""

    format: int = 1
    checkpoint: Content = field(default_factory=dict)  # that the folder's videos are from
    inputs: str = ""  # the signature of the benchmark's inputs when they were last compared with the videos
    asked: dict[str, str] = field(default_factory=dict)  # not yet moved over, each with its request
    made: dict[str, MadeVideo] = field(default_factory=dict)
    replaced: list[ReplacedVideo] = field(default_factory=list)
    in_doubt: list[str] = field(default_factory=list)  # drafts that may be cut off, with no other to compare them with


class VideoFolder:
    def __init__(self, settings: Settings, benchmark: AnyBenchmark, generator: str) -> None:
        self._settings, self._generator, self._inputs = settings, generator, required(benchmark.generator_inputs)
        self._given = settings.folder_of(generator, benchmark.target)
        self.roots = self._inputs.folders(self._given)
        self.path = self.roots[0]
        self._record_file = self.path / HIDDEN / f"{benchmark.target}.json"
        self.lock_file = self._record_file.with_suffix(".lock")
        self.record = FolderRecord()

    def read(self) -> None:
        if self._record_file.exists():
            self.record = read_record(self._record_file, FolderRecord)

    def save(self) -> None:
        write_record(self._record_file, self.record)

    def name_of(self, video: VideoToMake) -> str:
        return os.path.relpath(self._inputs.place(self._settings, self._given, video), self.path)

    def place(self, name: str) -> Path:
        return Path(os.path.abspath(self.path / name))

    def draft(self, name: str) -> Path:
        """Where the command writes a video. Beside its place, so that moving it over is one step."""
        return self.place(name).parent / HIDDEN / Path(name).name

    @property
    def drafts(self) -> list[str]:
        return [name for name in self.record.asked if self.draft(name).exists()]

    def missing(self, listing: Listing[Any], videos: Collection[VideoToMake]) -> list[VideoToMake]:
        missing = self._inputs.missing(self._settings, self._generator, listing, videos)
        return [video for video in missing if not os.path.lexists(self.place(self.name_of(video)))]

    def ask_for(self, requests: Mapping[str, str]) -> None:
        for name, request in requests.items():
            self.draft(name).parent.mkdir(parents=True, exist_ok=True)
            self.draft(name).unlink(missing_ok=True)
            self.record.asked[name] = request
        self.save()

    # Videos that are no longer what they would be taken for

    def is_own(self, name: str) -> bool:
        """Whether the command made this file, and nobody has replaced it since."""
        made, file = self.record.made.get(name), self.place(name)
        return made is not None and file.is_file() and file_digest(file) == made.digest

    def from_other_requests(self, requests: Mapping[str, str]) -> list[str]:
        earlier = self.record.asked | {name: made.request for name, made in self.record.made.items()}
        return [name for name, request in requests.items() if earlier.get(name, request) != request]

    def set_aside(self, names: Collection[str]) -> Path | None:
        """Moves those that the command made out of sight. Returns their new folder, if there were any."""
        folder = self.path / HIDDEN / "replaced" / datetime.now().strftime("%Y-%m-%d_%H-%M-%S.%f")
        for name in names:
            file = self.place(name) if self.is_own(name) else self.draft(name)
            if file.exists():
                kept = folder / name.replace("../", "")
                kept.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(file, kept)
                if file == self.place(name):
                    path = os.path.relpath(kept, self.path)
                    self.record.replaced.append(ReplacedVideo(name, path, self._checkpoint, self.record.made[name]))
            self.record.made.pop(name, None)
            self.record.asked.pop(name, None)
        self.save()
        return folder if folder.exists() else None

    def bring_back(self, requests: Mapping[str, str]) -> None:
        """The videos that were set aside, and that fit the checkpoint and their request again."""
        for each in list(self.record.replaced):
            fits = each.checkpoint == self._checkpoint and each.made.request == requests.get(each.name)
            if fits and (self.path / each.path).exists() and not os.path.lexists(self.place(each.name)):
                self.record.made[each.name] = each.made
                self.save()
                shutil.move(self.path / each.path, self.place(each.name))
                self.record.replaced.remove(each)
        self.save()

    @property
    def _checkpoint(self) -> str:
        return digest({name: state.digest for name, state in self.record.checkpoint.items()})

    # Moving drafts over

    def take_whole_drafts(self, probe: Callable[[Path], ProbedClip], finished: Collection[str] = ()) -> dict[str, str]:
        """Deletes those that are cut off, and returns why, by name. A draft that cannot be told apart yet stays.

        `finished` are those of a command that ended well. Any other may be cut off and still decode, since an encoder
        closes its file properly when the program that feeds it dies. Only its length gives that away.
        """
        clips = {name: probe(self.draft(name)) for name in self.drafts}
        suspects = {*self.record.in_doubt, *self._last_written(clips.keys() - set(finished))} - set(finished)
        lengths = [made.frames for made in self.record.made.values()]
        lengths += [clip.frames for name, clip in clips.items() if clip.ok and name not in suspects]
        cut_off, whole, self.record.in_doubt = {}, {}, []
        for name, clip in clips.items():
            if not clip.ok:
                cut_off[name] = clip.reason
            elif name in finished:
                whole[name] = clip
            elif not lengths:
                self.record.in_doubt.append(name)
            elif _may_be_cut_off(clip.frames, lengths, name in suspects):
                cut_off[name] = f"it has {clip.frames} frames, and may have been cut off"
            else:
                whole[name] = clip
        for name in cut_off:
            self.draft(name).unlink()
        self._move_over(whole)
        return cut_off

    def _last_written(self, names: Collection[str]) -> list[str]:
        """Those that were being written when the command died, if any were. Each of its GPUs may have had one."""
        writers = self._settings.generators[self._generator].generate_gpus or 1
        times = {name: self.draft(name).stat().st_mtime for name in names if name not in self.record.in_doubt}
        since = min(sorted(times.values())[-writers:], default=0) - SAME_MOMENT_SECONDS
        return [name for name, time in times.items() if time >= since]

    def _move_over(self, clips: dict[str, ProbedClip]) -> None:
        """They are recorded first, so that after a kill none is taken for the user's own."""
        for name, clip in clips.items():
            self.record.made[name] = MadeVideo(self.record.asked[name], clip.digest, clip.frames)
        self.save()
        for name in clips:
            if os.path.lexists(self.place(name)):  # the user has put one there meanwhile
                self.draft(name).unlink()
            else:
                self.draft(name).rename(self.place(name))
        for name in self.record.asked.keys() - set(self.drafts):
            del self.record.asked[name]
            with suppress(OSError):
                self.draft(name).parent.rmdir()
        self.save()


def _may_be_cut_off(frames: int, lengths: list[int], is_suspect: bool) -> bool:
    """`lengths` are those of the folder's videos that are no suspects."""
    longest = max(lengths)
    have_one_length = lengths.count(longest) >= len(lengths) / 2
    if is_suspect:
        return not (have_one_length and frames == longest)
    return have_one_length and lengths.count(longest) > 1 and frames < longest
