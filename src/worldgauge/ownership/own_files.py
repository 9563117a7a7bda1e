"""Whatever writes into a user's folder keeps a record there of the files that it made.

Receipts would not do: Snakemake deletes one before its job reruns, and a failed job leaves none. Records hold relative
names and digests, so they are true of a copy too.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from worldgauge.errors import UserError, some_of
from worldgauge.io.hashing import digest, file_digest
from worldgauge.io.outputs import read_json, replacing, write_json
from worldgauge.ownership.unrecorded import BY_NAME, files_in, fits_its_folder, listed_by_commands, of_earlier_releases

RECORDS = ".made"
EARLIER = "earlier releases"  # as a maker
DIGITS = 16  # as in receipts, from which the digests of earlier releases come
# Snakemake's time stamps, our half-written files, and what file managers and network disks leave about.
LITTER = re.compile(r"\.snakemake_timestamp|\.[0-9a-f]{32}\.part.*|\.DS_Store|\._.+|Thumbs\.db|\.nfs[0-9a-f]+")


@dataclass
class _Record:
    files: dict[str, str] = field(default_factory=dict)  # by name: a digest, or BY_NAME
    unfinished: list[str] = field(default_factory=list)  # files and folders that are being written, or were at a kill


@contextmanager
def making(folder: Path, maker: str, paths: Iterable[Path], logs: Iterable[Path] = ()) -> Iterator[None]:
    """Records as ours what these files and folders hold afterwards. `logs` may go on changing."""
    paths, file = list(paths), _record_file(folder, maker)
    record = _read(file)
    record.files |= {name_in(folder, log): BY_NAME for log in logs}
    record.unfinished = sorted({*record.unfinished, *(name_in(folder, path) for path in paths)})
    write_json(file, asdict(record), indent=None)

    def finish() -> None:
        # What the maker wrote under an earlier config is still ours.
        kept = {name: made for name, made in record.files.items() if made == BY_NAME or os.path.lexists(folder / name)}
        made = {name_in(folder, each): content_of(each) for path in paths for each in _without_litter(path)}
        unfinished = set(record.unfinished) - {name_in(folder, path) for path in paths}
        write_json(file, asdict(_Record(kept | made, sorted(unfinished))), indent=None)

    try:
        yield
    except BaseException:
        with suppress(OSError):  # as on a full disk, which the first error tells of
            finish()
        raise
    finish()


class OwnFiles:
    """What the records of a folder say."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        is_first_visit = not _record_file(folder, EARLIER).exists()
        self._earlier = of_earlier_releases(folder) if is_first_visit else None
        self._digests: dict[str, set[str]] = {}
        self._unfinished: set[str] = set()
        for prefix in ("", "tables/"):  # `worldgauge tables` may have written to a results folder's own
            for file in (folder / prefix / RECORDS).glob(f".{'?' * DIGITS}.json"):
                self._add(_read(file), prefix)
        self._add(_Record(self._earlier or {}))

    def _add(self, record: _Record, prefix: str = "") -> None:
        self._unfinished |= {prefix + name for name in record.unfinished}
        for name, made in record.files.items():
            self._digests.setdefault(prefix + name, set()).add(made)

    def take_over(self) -> None:
        """Before the first write. Once today's files lie among them, nothing tells an earlier release's apart."""
        if self._earlier is not None:
            files = {name: made or content_of(self.folder / name) for name, made in self._earlier.items()}
            files |= {name: BY_NAME for name in files if name.startswith("logs/")}
            write_json(_record_file(self.folder, EARLIER), asdict(_Record(files)), indent=None)
            self._earlier = None

    def has(self, file: Path) -> bool:
        name = name_in(self.folder, file)
        return name in self._digests or self._is_unfinished(name)

    def has_any_in(self, folder: Path) -> bool:
        return any(self.has(file) for file in files_in(folder))

    def is_edited(self, file: Path) -> bool:
        """Whether one of ours has changed since it was made."""
        name = name_in(self.folder, file)
        digests = self._digests.get(name, {BY_NAME})
        return BY_NAME not in digests and not self._is_unfinished(name) and content_of(file) not in digests

    def _is_unfinished(self, name: str) -> bool:
        in_folder = any(parent.as_posix() in self._unfinished for parent in Path(name).parents)
        return name in self._unfinished or (in_folder and fits_its_folder(self.folder, name))

    def foreign(self, paths: Iterable[Path]) -> list[Path]:
        """The files among these, or in them, that no run of ours made."""
        return [file for path in paths for file in _without_litter(path) if not self.has(file)]

    def edited(self, paths: Iterable[Path]) -> list[Path]:
        return [file for path in paths for file in _without_litter(path) if self.is_edited(file)]

    def under(self, subfolder: str) -> list[Path]:
        return self._present(name for name in {*self._digests, *self._unfinished} if name.startswith(f"{subfolder}/"))

    def made_by(self, maker: str) -> list[Path]:
        """With what the commands of an earlier release wrote. The folder may hold a workflow's results too."""
        record = _read(_record_file(self.folder, maker))
        return self._present({*record.files, *record.unfinished, *listed_by_commands(self.folder)})

    def _present(self, names: Iterable[str]) -> list[Path]:
        inside = [name for name in sorted(names) if ".." not in Path(name).parts and not os.path.isabs(name)]
        return [
            self.folder / name for name in inside if (self.folder / name).is_file() and self.has(self.folder / name)
        ]

    def remove(self, files: Iterable[Path]) -> None:
        """Those that nobody has edited, with the folders that this empties."""
        for file in files:
            if self.is_edited(file):
                continue
            file.unlink()
            for parent in Path(name_in(self.folder, file)).parents[:-1]:
                folder = self.folder / parent
                if folder.is_symlink() or not all(LITTER.fullmatch(name) for name in os.listdir(folder)):
                    break
                with suppress(OSError):  # an empty folder does no harm
                    for litter in folder.iterdir():
                        litter.unlink()
                    folder.rmdir()


def refuse(files: list[Path], remedy: str, whose: str = "that no run of worldgauge made") -> None:
    if files:
        names = some_of([str(file) for file in files], 10)
        raise UserError(
            f"This would overwrite or delete {len(files)} file(s) {whose}: {names}. "
            f"They are untouched. Move them away, or {remedy}."
        )


def name_in(folder: Path, file: Path) -> str:
    """Either may be spelt through a link."""
    path, root = Path(os.path.abspath(file)), os.path.abspath(folder)
    if path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    return os.path.relpath(Path(os.path.realpath(file.parent), file.name), os.path.realpath(folder))


def content_of(file: Path) -> str:
    return (digest(os.readlink(file)) if file.is_symlink() else file_digest(file))[:DIGITS]


def _without_litter(path: Path) -> list[Path]:
    return [file for file in files_in(path) if not LITTER.fullmatch(file.name)]


def _record_file(folder: Path, maker: str) -> Path:
    """Hidden like its folder, so that a search for results by name passes it over."""
    return folder / RECORDS / f".{digest(maker)[:DIGITS]}.json"


def _read(file: Path) -> _Record:
    """A damaged record vouches for nothing."""
    try:
        return _Record(**read_json(file))
    except (FileNotFoundError, ValueError, TypeError):
        return _Record()


# Commands also write into folders of the user's, where no rule declares the files.

MAKER = "command"


def require_own(own: OwnFiles, paths: Iterable[Path], remedy: str) -> None:
    paths = list(paths)
    refuse([*own.foreign(paths), *own.edited(paths)], remedy, "that worldgauge did not make, or that were edited since")


@contextmanager
def overwriting(folder: Path, paths: list[Path], remedy: str) -> Iterator[None]:
    own = OwnFiles(folder)
    require_own(own, paths, remedy)
    own.take_over()
    with making(folder, MAKER, paths):
        yield


def copy_in(own: OwnFiles, originals: Mapping[Path, Path], remedy: str) -> None:
    """`originals` are by the paths of their copies. Copies all or, if any would cost the user a file, none."""
    differing = [
        copy for copy, original in originals.items() if not copy.is_file() or content_of(copy) != content_of(original)
    ]
    require_own(own, differing, remedy)
    own.take_over()
    with making(own.folder, MAKER, originals):
        for copy in differing:
            with replacing(copy) as scratch:
                shutil.copyfile(originals[copy], scratch)
