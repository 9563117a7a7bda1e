"""Opens a bundle, packed or unpacked, and refuses one that is foreign or damaged."""

import json
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.display.entries import Entry, read_entries
from worldgauge.errors import UserError, some_of
from worldgauge.io.config_files import read_config
from worldgauge.io.hashing import file_digest
from worldgauge.io.records import from_json
from worldgauge.reporting.bundle import manifest
from worldgauge.settings.root import Layout
from worldgauge.settings.section import validated

MOST_MEGABYTES = 4096  # when unpacked
REMEDY = "Ask for a new copy; the target `bundle` writes one."


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: manifest.Manifest

    @property
    def layout(self) -> Layout:
        return validated(Layout, read_config(self.folder / manifest.LAYOUT), manifest.LAYOUT)

    def entries(self, target: str, names: list[str]) -> list[Entry]:
        folders = [self.folder / target / name for name in names]
        return read_entries([f / manifest.SCORECARD for f in folders], [f / manifest.SAMPLES for f in folders])


def is_bundle(path: Path) -> bool:
    return not path.is_dir() or (path / manifest.MANIFEST).exists()


@contextmanager
def open_bundle(path: Path) -> Iterator[Bundle]:
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    if path.is_dir():
        yield _checked(path, path)
        return
    with tempfile.TemporaryDirectory() as scratch:
        yield _checked(_unpacked(path, Path(scratch)), path)


def _unpacked(path: Path, folder: Path) -> Path:
    with open(path, "rb") as file:
        if file.read(2) != b"PK":
            raise UserError(f"{path} is not a worldgauge bundle: it is no zip file.")
    try:
        with zipfile.ZipFile(path) as archive:
            # Zipping an unpacked bundle again often puts it in a folder.
            found = [name for name in archive.namelist() if re.fullmatch(rf"([\w -]+/)?{manifest.MANIFEST}", name)]
            if not found:
                raise UserError(f"{path} is not a worldgauge bundle: it holds no {manifest.MANIFEST}.")
            if sum(member.file_size for member in archive.infolist()) > MOST_MEGABYTES * 2**20:
                raise UserError(f"{path}: it unpacks to more than the limit of {MOST_MEGABYTES} MB.")
            archive.extractall(folder)  # which never writes outside it
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise UserError(f"{path} is damaged or cut short ({error}). {REMEDY}") from None
    return (folder / found[0]).parent


def _checked(folder: Path, path: Path) -> Bundle:
    described = _read_manifest(folder / manifest.MANIFEST, path)
    needed = list(_needed_files(described))
    if not all(Path(name).parts[1] not in ("..", "") and len(Path(name).parts) <= 3 for name in needed):
        raise UserError(f"{path} is damaged: {manifest.MANIFEST} names files outside it. {REMEDY}")
    lacking = [name for name in [*needed, manifest.LAYOUT] if not (folder / name).is_file()]
    if lacking:
        raise UserError(f"{path} is damaged: it lacks {some_of(lacking)}. {REMEDY}")
    changed = [name for name in needed if file_digest(folder / name) != described.files.get(name)]
    if changed:
        raise UserError(f"{path} is damaged: these are not the files that were packed: {some_of(changed)}. {REMEDY}")
    return Bundle(folder, described)


def _read_manifest(file: Path, path: Path) -> manifest.Manifest:
    try:
        saved = json.loads(file.read_bytes())
    except FileNotFoundError:
        raise UserError(f"{path} is not a worldgauge bundle: it holds no {manifest.MANIFEST}.") from None
    except (ValueError, RecursionError):
        raise UserError(f"{path} is damaged: {manifest.MANIFEST} is not JSON. {REMEDY}") from None
    if not isinstance(saved, dict) or saved.get("kind") != manifest.KIND:
        raise UserError(f"{path} is not a worldgauge bundle: its {manifest.MANIFEST} is another program's.")
    if isinstance(saved.get("format"), int) and saved["format"] > manifest.FORMAT:
        raise UserError(f"{path}: a newer worldgauge ({saved.get('version')}) wrote this bundle. Upgrade to read it.")
    described = from_json(manifest.Manifest, saved, f"{path} is damaged: {manifest.MANIFEST}")
    for target, own in described.contents.items():
        if target not in BENCHMARKS:
            raise UserError(f"{path}: it has results of {target[:40]!r}, which this worldgauge does not know.")
        if not all(re.fullmatch(rf"{target}\w*", exhibit.name) for exhibit in [*own.tables, *own.figures]):
            raise UserError(f"{path} is damaged: {manifest.MANIFEST} names a table that cannot exist. {REMEDY}")
    return described


def _needed_files(described: manifest.Manifest) -> Iterator[str]:
    for target, own in described.contents.items():
        for name in [*own.ranked, *own.others]:
            yield from (f"{target}/{name}/{manifest.SCORECARD}", f"{target}/{name}/{manifest.SAMPLES}")
        yield from (manifest.figure_data_name(target, figure.name) for figure in own.figures if figure.backbones)
        if own.has_ratings:
            yield from (f"{target}/{manifest.RATINGS}", f"{target}/{manifest.AGREEMENT}")
