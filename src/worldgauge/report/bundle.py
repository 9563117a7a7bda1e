"""What a bundle holds, and where."""

import hashlib
import json
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import yaml

from worldgauge.benchmarks.contract import required
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError, some_of
from worldgauge.io.config_files import read_config
from worldgauge.io.hashing import digest, file_digest
from worldgauge.io.outputs import read_json, replacing
from worldgauge.io.records import from_json
from worldgauge.release import __version__
from worldgauge.report.contents import Contents
from worldgauge.report.hidden_paths import PathHider, hider_for
from worldgauge.scoring.entries import Entry, read_entries
from worldgauge.settings.root import Layout, Settings
from worldgauge.settings.section import validated

KIND, FORMAT = "worldgauge-bundle", 1
MANIFEST = "bundle.json"
LAYOUT = "layout.yaml"  # it has no checksum, since it is there to be edited
SCORECARD, SAMPLES = "scorecard.json", "per_sample_scores.jsonl"
RATINGS, AGREEMENT = "ratings.csv", "human_agreement.csv"


@dataclass(frozen=True)
class Manifest:
    kind: str
    format: int
    version: str  # of the worldgauge that wrote it
    contents: Contents
    files: dict[str, str]  # by name: the SHA-256


def figure_data_name(target: str, figure: str) -> str:
    return f"{target}/{figure}.json"


# MERGED: Opens a bundle, packed or unpacked, and refuses one that is foreign or damaged.
MOST_MEGABYTES = 4096  # when unpacked
REMEDY = "Ask for a new copy; the target `bundle` writes one."


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @property
    def layout(self) -> Layout:
        return validated(Layout, read_config(self.folder / LAYOUT), LAYOUT)

    def entries(self, target: str, names: list[str]) -> list[Entry]:
        folders = [self.folder / target / name for name in names]
        return read_entries([f / SCORECARD for f in folders], [f / SAMPLES for f in folders])


def is_bundle(path: Path) -> bool:
    return not path.is_dir() or (path / MANIFEST).exists()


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
            found = [name for name in archive.namelist() if re.fullmatch(rf"([\w -]+/)?{MANIFEST}", name)]
            if not found:
                raise UserError(f"{path} is not a worldgauge bundle: it holds no {MANIFEST}.")
            if sum(member.file_size for member in archive.infolist()) > MOST_MEGABYTES * 2**20:
                raise UserError(f"{path}: it unpacks to more than the limit of {MOST_MEGABYTES} MB.")
            archive.extractall(folder)  # which never writes outside it
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise UserError(f"{path} is damaged or cut short ({error}). {REMEDY}") from None
    return (folder / found[0]).parent


def _checked(folder: Path, path: Path) -> Bundle:
    described = _read_manifest(folder / MANIFEST, path)
    needed = list(_needed_files(described))
    if not all(Path(name).parts[1] not in ("..", "") and len(Path(name).parts) <= 3 for name in needed):
        raise UserError(f"{path} is damaged: {MANIFEST} names files outside it. {REMEDY}")
    lacking = [name for name in [*needed, LAYOUT] if not (folder / name).is_file()]
    if lacking:
        raise UserError(f"{path} is damaged: it lacks {some_of(lacking)}. {REMEDY}")
    changed = [name for name in needed if file_digest(folder / name) != described.files.get(name)]
    if changed:
        raise UserError(f"{path} is damaged: these are not the files that were packed: {some_of(changed)}. {REMEDY}")
    return Bundle(folder, described)


def _read_manifest(file: Path, path: Path) -> Manifest:
    try:
        saved = json.loads(file.read_bytes())
    except FileNotFoundError:
        raise UserError(f"{path} is not a worldgauge bundle: it holds no {MANIFEST}.") from None
    except (ValueError, RecursionError):
        raise UserError(f"{path} is damaged: {MANIFEST} is not JSON. {REMEDY}") from None
    if not isinstance(saved, dict) or saved.get("kind") != KIND:
        raise UserError(f"{path} is not a worldgauge bundle: its {MANIFEST} is another program's.")
    if isinstance(saved.get("format"), int) and saved["format"] > FORMAT:
        raise UserError(f"{path}: a newer worldgauge ({saved.get('version')}) wrote this bundle. Upgrade to read it.")
    described = from_json(Manifest, saved, f"{path} is damaged: {MANIFEST}")
    for target, own in described.contents.items():
        if target not in BENCHMARKS:
            raise UserError(f"{path}: it has results of {target[:40]!r}, which this worldgauge does not know.")
        if not all(re.fullmatch(rf"{target}\w*", exhibit.name) for exhibit in [*own.tables, *own.figures]):
            raise UserError(f"{path} is damaged: {MANIFEST} names a table that cannot exist. {REMEDY}")
    return described


def _needed_files(described: Manifest) -> Iterator[str]:
    for target, own in described.contents.items():
        for name in [*own.ranked, *own.others]:
            yield from (f"{target}/{name}/{SCORECARD}", f"{target}/{name}/{SAMPLES}")
        yield from (figure_data_name(target, figure.name) for figure in own.figures if figure.backbones)
        if own.has_ratings:
            yield from (f"{target}/{RATINGS}", f"{target}/{AGREEMENT}")


# MERGED: Writes a bundle.
FIXED_TIME = (1980, 1, 1, 0, 0, 0)  # so that the same results give the same file
README = f"""Scores by worldgauge {__version__}, without videos, benchmark data or keys.

    worldgauge tables bundle.zip     # or the unpacked folder; writes every table and figure to tables/

To change labels, groups, columns or baselines, unpack it and edit {LAYOUT}.
In Python, worldgauge.load("bundle.zip") gives the scores as data frames.
"""
Files = Mapping[str, Sequence[Path]]  # a rule's inputs, by `<target>_<kind>`


def write_bundle(settings: Settings, contents: Contents, files: Files, output: Path) -> None:
    hider = hider_for(settings, stand_in="folder-{}/")
    members: dict[str, str] = {}
    for target, own in contents.items():
        owners = zip([*own.ranked, *own.others], files[f"{target}_scorecards"], files[f"{target}_samples"], strict=True)
        for name, scorecard, samples in owners:
            members[f"{target}/{name}/{SCORECARD}"] = _scorecard(scorecard, hider)
            rows = [hider.in_json(json.loads(line)) for line in samples.read_bytes().splitlines()]
            members[f"{target}/{name}/{SAMPLES}"] = "".join(json.dumps(row) + "\n" for row in rows)
        for figure in own.figures:
            if figure.backbones:
                data = required(BENCHMARKS[target].figures).data(
                    figure.name, files[f"{target}_clips"], files[f"{target}_features"]
                )
                members[figure_data_name(target, figure.name)] = json.dumps(data)
        for name, path in zip((RATINGS, AGREEMENT), files[f"{target}_people"], strict=False):
            members[f"{target}/{name}"] = path.read_bytes().decode()
    checksums = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in members.items()}
    described = Manifest(KIND, FORMAT, __version__, contents, checksums)
    members[MANIFEST] = json.dumps(asdict(described), indent=1) + "\n"
    members[LAYOUT] = yaml.safe_dump(settings.layout().model_dump(), sort_keys=False, allow_unicode=True)
    members["README.txt"] = README
    with replacing(output) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, text in members.items():
            member = zipfile.ZipInfo(name, FIXED_TIME)
            member.external_attr = 0o644 << 16
            archive.writestr(member, text, zipfile.ZIP_DEFLATED)


def _scorecard(path: Path, hider: PathHider) -> str:
    card = read_json(path)
    card["artifacts"] = {kind: os.path.basename(file) for kind, file in card["artifacts"].items()}
    provenance = card["provenance"]
    for weights in provenance.get("weights", {}).values():
        weights["path"] = os.path.basename(weights["path"])
    judge = provenance.get("judge") or {}
    if "base_url" in judge:
        judge["base_url"] = f"server-{digest(judge['base_url'])[:8]}"
    return json.dumps(hider.in_json(card), indent=1) + "\n"
