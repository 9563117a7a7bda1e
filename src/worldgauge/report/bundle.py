"""The bundle: one zip file from which the tables and figures can be made again, without videos, data or a key.

It holds each generator's scorecard and per-sample scores, the layout, and a manifest with the contents and each file's
checksum. It holds no path of this machine and no time, so the same results give the same bytes. A bundle comes from
someone else, so opening it, packed or unpacked, refuses one that is foreign or damaged.
"""

import hashlib
import json
import logging
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import yaml

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError, some_of
from worldgauge.io.config_files import read_config
from worldgauge.io.hashing import digest, file_digest
from worldgauge.io.outputs import read_json, replacing
from worldgauge.io.records import from_json
from worldgauge.ownership.own_files import MAKER, RECORDS, OwnFiles, copy_in
from worldgauge.release import __version__
from worldgauge.report.contents import (
    BenchmarkContents,
    BenchmarkResults,
    Contents,
    ablation_spec,
    check_layout,
    strip_spec,
)
from worldgauge.report.hidden_paths import PathHider, hider_for
from worldgauge.settings.layout import Layout
from worldgauge.settings.root import Settings
from worldgauge.settings.section import validated

log = logging.getLogger(__name__)

KIND, FORMAT = "worldgauge-bundle", 1
MANIFEST = "bundle.json"
LAYOUT = "layout.yaml"  # it has no checksum, since it is there to be edited
SCORECARD, SAMPLES = "scorecard.json", "per_sample_scores.jsonl"
RATINGS, AGREEMENT = "ratings.csv", "human_agreement.csv"
JUDGES = "judges.json"
FIXED_TIME = (1980, 1, 1, 0, 0, 0)  # of every file in the archive
MOST_MEGABYTES = 4096  # when unpacked
REMEDY = "Ask for a new copy; the target `bundle` writes one."
README = f"""Scores by worldgauge {__version__}, without videos, benchmark data or keys.

    worldgauge tables bundle.zip     # or the unpacked folder; writes every table and figure to tables/

To change labels, groups, columns, figures or baselines, unpack it and edit {LAYOUT}.
In Python, worldgauge.load("bundle.zip") gives the scores as data frames.
"""


@dataclass(frozen=True)
class Manifest:
    kind: str
    format: int
    version: str  # of the worldgauge that wrote it
    contents: Contents
    files: dict[str, str]  # by name: the SHA-256


@dataclass(frozen=True)
class Bundle:
    """A bundle that is unpacked and checked."""

    folder: Path
    manifest: Manifest

    @property
    def layout(self) -> Layout:
        return validated(Layout, read_config(self.folder / LAYOUT), LAYOUT)

    @property
    def results(self) -> list[BenchmarkResults]:
        return [_results_in(self.folder, target, own) for target, own in self.manifest.contents.items()]


def write_bundle(results: Sequence[BenchmarkResults], settings: Settings, output: Path) -> None:
    hider = hider_for(settings, stand_in="folder-{}/")
    members: dict[str, str] = {}
    for own in results:
        members |= _members(own, hider)
    checksums = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in members.items()}
    contents = {own.benchmark.target: own.contents for own in results}
    members[MANIFEST] = json.dumps(asdict(Manifest(KIND, FORMAT, __version__, contents, checksums)), indent=1) + "\n"
    members[LAYOUT] = yaml.safe_dump(settings.layout().model_dump(), sort_keys=False, allow_unicode=True)
    members["README.txt"] = README
    with replacing(output) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, text in members.items():
            member = zipfile.ZipInfo(name, FIXED_TIME)
            member.external_attr = 0o644 << 16
            archive.writestr(member, text, zipfile.ZIP_DEFLATED)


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


def write_bundle_tables(bundle: Bundle, folder: Path) -> None:
    """Makes its tables and figures again. One that an earlier layout left goes, so that no paper keeps including it."""
    from worldgauge.report.tables_folder import write_benchmark_tables, write_consensus_and_contents, write_judges_table

    layout = bundle.layout
    results = [_with_ablation(own, layout) for own in bundle.results]
    check_layout({own.benchmark.target: own.contents for own in results}, layout)
    models = sorted({entry.card.as_variant.model for own in results for entry in own.ranked})
    if unknown := [name for name in layout.rows if name not in models]:
        log.warning("layout.yaml: `rows` names %s, but the models are %s.", some_of(unknown), some_of(models, 12))
    # An earlier release's layout, or an edited one, may not give every model its colour.
    in_order = [entry.card.as_variant.model for own in results for entry in own.ranked]
    layout = layout.model_copy(update={"figures": layout.figures.with_models(in_order)})

    # The tables of a results folder are in the records of that folder.
    is_of_results = folder.name == "tables" and any((folder.parent / name).exists() for name in (RECORDS, "receipts"))
    own_files = OwnFiles(folder.parent if is_of_results else folder)
    earlier = own_files.under("tables") if is_of_results else own_files.made_by(MAKER)
    with tempfile.TemporaryDirectory() as scratch:
        for own in results:
            write_benchmark_tables(own, layout, Path(scratch))
            if own.contents.judges_table:
                write_judges_table(own.benchmark, own.judge_figures[0], layout, Path(scratch))
        write_consensus_and_contents(results, layout, Path(scratch))
        made = {folder / path.relative_to(scratch): path for path in sorted(Path(scratch).rglob("*")) if path.is_file()}
        copy_in(own_files, made, "set another --output")
    strips = [strip_spec(own.benchmark.target).name for own in results]  # which only the workflow can make
    own_files.remove(file for file in earlier if file not in made and file.stem not in strips)


def _with_ablation(results: BenchmarkResults, layout: Layout) -> BenchmarkResults:
    """The layout may have been edited since the bundle was written, to add or to drop this table."""
    ablation = ablation_spec(results.benchmark.target)
    tables = [table for table in results.contents.tables if table.name != ablation.name]
    if layout.tables.ablation in [entry.card.as_variant.model for entry in results.ranked]:
        tables.append(ablation)
    return replace(results, contents=replace(results.contents, tables=tables))


def _members(results: BenchmarkResults, hider: PathHider) -> dict[str, str]:
    """By name in the archive: the text of each of one benchmark's files."""
    target, contents, members = results.benchmark.target, results.contents, {}
    for name, scorecard, samples in zip(contents.generators, results.scorecards, results.samples, strict=True):
        members[f"{target}/{name}/{SCORECARD}"] = _packed_scorecard(scorecard, hider)
        rows = [hider.in_json(json.loads(line)) for line in samples.read_bytes().splitlines()]
        members[f"{target}/{name}/{SAMPLES}"] = "".join(json.dumps(row) + "\n" for row in rows)
    for figure in contents.figures:
        if figure.backbones:
            members[f"{target}/{figure.name}.json"] = json.dumps(results.figure_data(figure.name))
    if contents.has_ratings:
        members[f"{target}/{RATINGS}"] = results.ratings[0].read_bytes().decode()
        members[f"{target}/{AGREEMENT}"] = results.agreements[0].read_bytes().decode()
    if contents.judges_table:
        members[f"{target}/{JUDGES}"] = results.judge_figures[0].read_bytes().decode()
    return members


def _packed_scorecard(path: Path, hider: PathHider) -> str:
    card = read_json(path)
    card["artifacts"] = {kind: os.path.basename(file) for kind, file in card["artifacts"].items()}
    card["run"]["started_at"] = ""
    provenance = card["provenance"]
    for weights in provenance.get("weights", {}).values():
        weights["path"] = os.path.basename(weights["path"])
    judge = provenance.get("judge") or {}
    if "base_url" in judge:
        judge["base_url"] = f"server-{digest(judge['base_url'])[:8]}"
    return json.dumps(hider.in_json(card), indent=1) + "\n"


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
    manifest = _read_manifest(folder / MANIFEST, path)
    needed = list(_needed_files(manifest))
    if not all(Path(name).parts[1] not in ("..", "") and len(Path(name).parts) <= 3 for name in needed):
        raise UserError(f"{path} is damaged: {MANIFEST} names files outside it. {REMEDY}")
    lacking = [name for name in [*needed, LAYOUT] if not (folder / name).is_file()]
    if lacking:
        raise UserError(f"{path} is damaged: it lacks {some_of(lacking)}. {REMEDY}")
    changed = [name for name in needed if file_digest(folder / name) != manifest.files.get(name)]
    if changed:
        raise UserError(f"{path} is damaged: these are not the files that were packed: {some_of(changed)}. {REMEDY}")
    return Bundle(folder, manifest)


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
    manifest = from_json(Manifest, saved, f"{path} is damaged: {MANIFEST}")
    for target, own in manifest.contents.items():
        if target not in BENCHMARKS:
            raise UserError(f"{path}: it has results of {target[:40]!r}, which this worldgauge does not know.")
        comparison = BENCHMARKS[target].judge_comparison
        are_its_own = all(re.fullmatch(rf"{target}\w*", view.name) for view in [*own.tables, *own.figures])
        if not are_its_own or (
            own.judges_table and not (comparison and own.judges_table.name == comparison.table_spec.name)
        ):
            raise UserError(f"{path} is damaged: {MANIFEST} names a table that cannot exist. {REMEDY}")
    return manifest


def _needed_files(manifest: Manifest) -> Iterator[str]:
    for target, own in manifest.contents.items():
        for name in own.generators:
            yield from (f"{target}/{name}/{SCORECARD}", f"{target}/{name}/{SAMPLES}")
        yield from (f"{target}/{figure.name}.json" for figure in own.figures if figure.backbones)
        if own.has_ratings:
            yield from (f"{target}/{RATINGS}", f"{target}/{AGREEMENT}")
        if own.judges_table:
            yield f"{target}/{JUDGES}"


def _results_in(folder: Path, target: str, contents: BenchmarkContents) -> BenchmarkResults:
    root = folder / target
    return BenchmarkResults(
        BENCHMARKS[target],
        contents,
        scorecards=[root / name / SCORECARD for name in contents.generators],
        samples=[root / name / SAMPLES for name in contents.generators],
        ratings=[root / RATINGS] if contents.has_ratings else [],
        agreements=[root / AGREEMENT] if contents.has_ratings else [],
        judge_figures=[root / JUDGES] if contents.judges_table else [],
        saved_figure_data={each.name: root / f"{each.name}.json" for each in contents.figures if each.backbones},
    )
