"""A checkpoint on disk, which a training job may be writing, replacing or deleting at any moment.

Nothing here loads one. Whether it is whole shows in its files, and whether it has changed in their digests.
"""

import json
import os
import re
import stat
import time
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from worldgauge.io.hashing import file_digest, files_under, stat_signature

QUIET_SECONDS = 10
PARTIAL_SUFFIXES = (".tmp", ".temp", ".part", ".partial", ".incomplete")
# People and their tools put such files beside weights. If one appears later, the model is still the same.
NOTES = re.compile(r".*\.(md|txt|log|out|json|jsonl|csv|html|pdf|png|jpg|gif|mp4)|(.*/)?events\.out\.tfevents\..*")
LONGEST_HEADER = 100 * 2**20  # that a safetensors file may have


@dataclass(frozen=True)
class FileState:
    signature: str  # while it is the same, the file need not be read again
    digest: str


Content = dict[str, FileState]  # by each file's name within the checkpoint


class Checkpoint:
    """A file or a folder. `video_folders` are no part of it, even if they lie inside."""

    def __init__(self, path: str, video_folders: Iterable[Path] = ()) -> None:
        self.path = Path(path)
        folders = [Path(os.path.abspath(folder)) for folder in video_folders]
        self._videos_inside = [folder for folder in folders if Path(os.path.abspath(path)) in folder.parents]

    def signatures(self) -> dict[str, str]:
        """Empty if it has been deleted."""
        return {name: stat_signature([file]) for name, file in self._files().items()}

    def is_as(self, earlier: Content) -> bool:
        """Without reading it. False means only that it may have changed."""
        signatures = {name: now for name, now in self.signatures().items() if not _is_later_note(name, earlier)}
        return all(name in earlier and earlier[name].signature == now for name, now in signatures.items())

    def content(self, earlier: Content) -> Content:
        """Reads only the files that have been touched since `earlier`."""
        content = {}
        for name, file in self._files().items():
            if _is_later_note(name, earlier):
                continue
            signature = stat_signature([file])
            if name in earlier and earlier[name].signature == signature:
                content[name] = earlier[name]
                continue
            with suppress(FileNotFoundError):
                content[name] = FileState(signature, file_digest(file))
        return content

    def why_not_whole(self) -> str:
        """Empty if nothing shows that it is unfinished. A writer that has only paused can go unseen."""
        files = self._files()
        try:
            if not any(file.stat().st_size for file in files.values()):
                return "it is empty"
            for file in files.values():
                if reason := _why_unfinished(file):
                    return reason
        except FileNotFoundError:
            return "its files are changing"
        if being_written := _open_for_writing(files.values()):
            return f"a process has {being_written.name} open for writing"
        return ""

    def has_settled(self) -> bool:
        """Waits until it is QUIET_SECONDS old. False if it changes meanwhile."""
        before = self.signatures()
        time.sleep(min(max(0.0, QUIET_SECONDS - (time.time() - self._latest("st_mtime"))), QUIET_SECONDS))
        return self.signatures() == before

    def placed_at(self) -> float:
        """When its files last changed here. A copy can bring an older time of modification along, but not this one."""
        return self._latest("st_ctime")

    def _latest(self, kind: str) -> float:
        times = [0.0]
        for file in self._files().values():
            with suppress(FileNotFoundError):
                times.append(getattr(file.stat(), kind))
        return max(times)

    def _files(self) -> dict[str, Path]:
        files = {}
        for file in files_under(self.path):
            absolute = Path(os.path.abspath(file))
            is_video = any(map(absolute.is_relative_to, self._videos_inside))
            if file.is_file() and not is_video and "__pycache__" not in file.parts:
                files[str(file.relative_to(self.path))] = absolute
        return files


def changed_files(earlier: Mapping[str, FileState], now: Mapping[str, FileState]) -> list[str]:
    """Files that are gone do not count, since training deletes old checkpoints, and people their optimiser states."""
    if not earlier:
        return []
    return [name for name, state in now.items() if name not in earlier or earlier[name].digest != state.digest]


def _is_later_note(name: str, earlier: Content) -> bool:
    return bool(earlier and name not in earlier and NOTES.fullmatch(name))


def _why_unfinished(file: Path) -> str:
    """The usual formats say themselves where they end, or which other files belong to them."""
    if file.name.endswith(PARTIAL_SUFFIXES):
        return f"it holds {file.name}"
    if file.suffix == ".distcp" and not file.with_name(".metadata").exists():
        return "its .metadata, which torch writes last, is missing"
    if file.name.endswith(".index.json"):
        return _missing_shard(file)
    with open(file, "rb") as opened:
        start = opened.read(8)
    is_cut_zip = start.startswith(b"PK\x03\x04") and not zipfile.is_zipfile(file)  # as `torch.save` writes
    if is_cut_zip or (file.suffix == ".safetensors" and _is_cut_safetensors(file)):
        return f"{file.name} ends early"
    return ""


def _missing_shard(index: Path) -> str:
    try:
        listed = json.loads(index.read_bytes())
    except ValueError:
        return f"{index.name} ends early"
    shards = listed.get("weight_map", {}).values() if isinstance(listed, dict) else []
    return next((f"{name} is missing" for name in sorted(set(shards)) if not (index.parent / name).exists()), "")


def _is_cut_safetensors(file: Path) -> bool:
    """It starts with the length of a JSON header, which gives each tensor's place after it."""
    with open(file, "rb") as opened:
        length = int.from_bytes(opened.read(8), "little")
        if length > LONGEST_HEADER:  # it is something else under that name
            return False
        try:
            header = json.loads(opened.read(length))
        except ValueError:
            return True
    ends = [tensor["data_offsets"][1] for name, tensor in header.items() if name != "__metadata__"]
    return file.stat().st_size < 8 + length + max(ends, default=0)


def _open_for_writing(files: Iterable[Path]) -> Path | None:
    """Sees only this machine's processes, and only those that this user may inspect."""
    by_real_path = {os.path.realpath(file): file for file in files}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            for link in (folder / "fd").iterdir():
                with suppress(OSError):
                    if os.readlink(link) in by_real_path and link.lstat().st_mode & stat.S_IWUSR:
                        return by_real_path[os.readlink(link)]
    return None
