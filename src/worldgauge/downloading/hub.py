"""Puts what the config needs of a Hugging Face data set in its places, and checks that a run will find it.

A data set's files may lie loose, or in packs: archives and Parquet files. Loose files are placed first, and packs are
opened only for what is still missing. Downloads go to a work folder, and are checked against the hub's listing before
they are copied to their places.
"""

import hashlib
import io
import logging
import os
import posixpath
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from huggingface_hub import HfApi, RepoFile
from huggingface_hub.utils import disable_progress_bars

from worldgauge.benchmarks.downloads import HubDataSet
from worldgauge.errors import UserError, some_of
from worldgauge.io.download import WrongChecksum, cause_of, http_status
from worldgauge.io.hashing import digest, file_digest
from worldgauge.io.outputs import read_json, replacing, write_json, write_text
from worldgauge.progress import Progress

log = logging.getLogger(__name__)

CONNECTIONS = 8
ARCHIVES, PARQUET = (".zip", ".tar", ".tar.gz", ".tgz"), (".parquet",)
PACK_SUFFIXES = ARCHIVES + PARQUET
PARQUET_ROWS_AT_ONCE = 16

_Members = Iterator[tuple[str, IO[bytes]]]  # the name and the content of each file in a pack


@dataclass
class DownloadSummary:
    """What became of one benchmark's files."""

    fetched: int = 0
    present: int = 0
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # what could not be had, and where it lives


def fetch_from_hub(data_set: HubDataSet, summary: DownloadSummary) -> None:
    try:
        if data_set.lacking_is_exact and not data_set.lacking():
            summary.notes.append(f"Nothing is needed from {data_set.name}.")
        else:
            _DataSetDownload(data_set, summary).run()
    except UserError as error:
        page = f"https://huggingface.co/datasets/{data_set.name}"
        summary.failures.append(f"The data set {data_set.name}: {error} It is at {page}")


class _DataSetDownload:
    """The download of one data set."""

    def __init__(self, data_set: HubDataSet, summary: DownloadSummary) -> None:
        self._data_set, self._summary, self._work = data_set, summary, data_set.work_folder()
        # A run that goes on from an earlier one must not mix two revisions.
        self._pin = self._work / "revision"
        pinned = self._pin.read_text().strip() if self._pin.exists() else None
        self._hub = _Revision(data_set.name, data_set.revision or pinned, self._work / "files")
        if pinned and pinned != self._hub.commit:
            raise UserError(f"{self._pin} says that revision {pinned} is here. Fetch another into another folder.")
        self._loose_files = [name for name in self._hub.files if not name.endswith(PACK_SUFFIXES)]
        self._pack_of: dict[str, str] = {}  # by the name of a file in that pack
        self._downloaded_packs: list[str] = []
        self._handled_places: set[Path] = set()
        self._fetched: list[Path] = []

    def run(self) -> None:
        data_set, notes = self._data_set, self._summary.notes
        notes.append(f"{data_set.name} is at revision {self._hub.commit}.")
        try:
            self._place_files()
            for suffixes in (ARCHIVES, PARQUET):
                # Packs can be huge, and may only repeat what has come already.
                if not data_set.lacking_is_exact or data_set.lacking():
                    self._look_into_packs(suffixes)
                    self._place_files()
        finally:
            self._summary.fetched += len(self._fetched)
        if lacking := data_set.lacking():
            raise UserError(f"a run would still lack {some_of(lacking, 3)}. {self._contents()}")
        notes += data_set.remarks()
        if self._hub.folder.exists():
            shutil.rmtree(self._hub.folder)

    def _place_files(self) -> None:
        """Fills the empty places from the files that are known so far. A file that is already there is the user's."""
        places = self._data_set.places([*self._loose_files, *self._pack_of])
        places = {place: name for place, name in places.items() if place not in self._handled_places}
        self._handled_places |= places.keys()
        self._note_present({place: name for place, name in places.items() if os.path.lexists(place)})
        wanted: dict[str, list[Path]] = {}  # the empty places of each file
        for place, name in places.items():
            if not os.path.lexists(place):
                wanted.setdefault(name, []).append(place)
        if wanted:
            write_text(self._pin, self._hub.commit)

        def move(name: str) -> None:
            self._copy(self._hub.folder / name, wanted[name])
            (self._hub.folder / name).unlink()

        packs = list(dict.fromkeys(self._pack_of[name] for name in wanted if name in self._pack_of))
        self._hub.download([name for name in wanted if name not in self._pack_of], move)
        self._download_packs(packs)
        for pack in packs:
            self._unpack(pack, wanted)

    def _note_present(self, places: Mapping[Path, str]) -> None:
        """Only sizes are compared, since reading it all again would take long."""
        self._summary.present += len(places)
        sizes = {place: self._hub.files[name].size for place, name in places.items() if name in self._hub.files}
        edited = [str(place) for place, size in sizes.items() if not place.is_file() or place.stat().st_size != size]
        if edited:
            self._summary.notes.append(f"Kept, although they differ from that revision: {some_of(edited)}.")

    def _look_into_packs(self, suffixes: tuple[str, ...]) -> None:
        """What a pack holds is written down, so that it is fetched again only for a file that is needed and absent."""
        packs = [name for name in self._hub.files if name.endswith(suffixes)]
        packs = [pack for pack in packs if self._data_set.may_need(pack, self._loose_files)]
        lists = {pack: self._work / f"{digest([self._hub.commit, pack])[:16]}.json" for pack in packs}
        self._download_packs([pack for pack in packs if not lists[pack].exists()])
        for pack in packs:
            if not lists[pack].exists():
                try:
                    write_json(lists[pack], [name for name, _ in _members(pack, self._hub.folder / pack)])
                except Exception as error:  # each format has its own family of errors
                    raise UserError(f"{self._hub.folder / pack} cannot be unpacked ({cause_of(error)}).") from None
            self._pack_of |= {name: pack for name in read_json(lists[pack]) if name not in self._hub.files}

    def _download_packs(self, packs: list[str]) -> None:
        for pack in packs:
            if pack.endswith(PARQUET) and not find_spec("pyarrow"):  # it is large, and few users would ever load it
                raise UserError(
                    f"{pack} may hold what is lacking, and reading it takes PyArrow: `pip install pyarrow`."
                )
        new_packs = [pack for pack in packs if pack not in self._downloaded_packs]
        self._hub.download(new_packs, on_arrival=self._downloaded_packs.append)

    def _unpack(self, pack: str, wanted: Mapping[str, list[Path]]) -> None:
        for name, content in _members(pack, self._hub.folder / pack):
            if name in wanted and self._pack_of.get(name) == pack:
                first, *others = wanted[name]
                with replacing(first) as scratch, open(scratch, "wb") as file:
                    shutil.copyfileobj(content, file)
                self._fetched.append(first)
                self._copy(first, others)

    def _copy(self, file: Path, places: list[Path]) -> None:
        for place in places:
            with replacing(place) as scratch:
                shutil.copyfile(file, scratch)
            self._fetched.append(place)

    def _contents(self) -> str:
        """For a layout that is not known here: one name from each folder and of each format."""
        names = [*self._hub.files, *self._pack_of]
        examples = {(name.split("/")[0] if "/" in name else "", Path(name).suffix): name for name in reversed(names)}
        kept = f" Its packs are kept in {self._hub.folder}." if self._downloaded_packs else ""
        return (
            f"{len(self._fetched)} file(s) could be placed, of {len(names)} such as "
            f"{some_of(sorted(examples.values()), 12) or 'none'}.{kept} Put the rest in place by hand."
        )


class _Revision:
    """The files of a data set at one commit. Downloads go to `folder`, under their names."""

    def __init__(self, name: str, revision: str | None, folder: Path) -> None:
        disable_progress_bars()  # they would fill a log
        self._api, self._name, self.folder = HfApi(), name, folder
        try:
            self.commit = str(self._api.dataset_info(name, revision=revision, expand=["sha"]).sha)
            # This listing comes in pages, whereas the `siblings` of `dataset_info` can be cut short.
            tree = list(self._api.list_repo_tree(name, repo_type="dataset", revision=self.commit, recursive=True))
        except Exception as error:  # each HTTP stack has its own family of errors
            raise UserError(f"it cannot be listed ({_explain(error)}).") from None
        self.files = {file.path: file for file in tree if isinstance(file, RepoFile) and _is_safe_path(file.path)}

    def download(self, names: Sequence[str], on_arrival: Callable[[str], None]) -> None:
        """Says the size first. Tries every file before it gives up on any."""
        if not names:
            return
        size = _size_in_words(sum(self.files[name].size for name in names))
        log.info("Downloading %d file(s) of %s: %s", len(names), self._name, size)
        progress = Progress(f"Downloading {self._name} ({size})", len(names))

        def problem_with(name: str) -> str:
            try:
                self._download(name)
                on_arrival(name)
            except Exception as error:
                return f"{name} ({_explain(error)})"
            finally:
                progress.advance()
            return ""

        with ThreadPoolExecutor(CONNECTIONS) as pool:
            problems = [problem for problem in pool.map(problem_with, names) if problem]
        if problems:
            raise UserError(f"{some_of(problems, 3)}.")

    def _download(self, name: str) -> None:
        # The library checks only the size. The second try passes over any copy in its own cache.
        for is_forced in (False, True):
            self._api.hf_hub_download(
                self._name,
                name,
                repo_type="dataset",
                revision=self.commit,
                local_dir=self.folder,
                force_download=is_forced,
            )
            if self._is_as_listed(name):
                return
            (self.folder / name).unlink()
        raise WrongChecksum("what arrived does not have the listed checksum")

    def _is_as_listed(self, name: str) -> bool:
        listed, file = self.files[name], self.folder / name
        if listed.lfs:
            return file_digest(file) == listed.lfs.sha256
        blob = b"blob %d\0" % listed.size + file.read_bytes()  # as git hashes it; such a file is small
        return listed.blob_id in (hashlib.sha1(blob).hexdigest(), hashlib.sha256(blob).hexdigest())


def _explain(error: Exception) -> str:
    if http_status(error) in (401, 403):
        return f"{cause_of(error)}: if it is gated, ask for access on its page, then run `hf auth login`"
    return cause_of(error)


def _size_in_words(size: int) -> str:
    unit, scale = ("GB", 1e9) if size >= 1e9 else ("MB", 1e6) if size >= 1e6 else ("kB", 1e3)
    return f"{size / scale:.1f} {unit}"


def _is_safe_path(path: str) -> bool:
    """A listed path must not lead out of its folder, nor be hidden, as are the twins that macOS adds to an archive."""
    return not os.path.isabs(path) and not any(part.startswith(".") and part != "." for part in path.split("/"))


def _members(pack: str, file: Path) -> _Members:
    """Each is named as if the pack were a folder without a suffix, and can be read until the next is asked for."""
    suffix = next(suffix for suffix in PACK_SUFFIXES if pack.endswith(suffix))
    read = {".zip": _zipped, ".parquet": _embedded}.get(suffix, _tarred)
    for inner, content in read(file):
        if _is_safe_path(inner):
            yield posixpath.normpath(f"{pack.removesuffix(suffix)}/{inner}"), content


def _zipped(file: Path) -> _Members:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                with archive.open(member) as content:
                    yield member.filename, content


def _tarred(file: Path) -> _Members:
    with tarfile.open(file) as archive:
        for member in archive:
            if member.isfile() and (content := archive.extractfile(member)):
                yield member.name, content


def _embedded(file: Path) -> _Members:
    """The `datasets` library stores a picture as a cell of `bytes` and `path`."""
    from pyarrow.parquet import ParquetFile

    with ParquetFile(file) as table:
        for row in (row for batch in table.iter_batches(PARQUET_ROWS_AT_ONCE) for row in batch.to_pylist()):
            for column, cell in row.items():
                if isinstance(cell, dict) and (suffix := _picture_suffix(cell.get("bytes") or b"")):
                    name = row.get("id") or row.get("task_id") or Path(cell.get("path") or "").stem
                    yield f"{column}/{row.get('category') or ''}/{name}{suffix}", io.BytesIO(cell["bytes"])


def _picture_suffix(content: bytes) -> str:
    """Empty if it is no picture."""
    starts = {".png": (b"\x89PNG", 0), ".jpg": (b"\xff\xd8\xff", 0), ".webp": (b"WEBP", 8)}
    return next((suffix for suffix, (mark, offset) in starts.items() if content.startswith(mark, offset)), "")
