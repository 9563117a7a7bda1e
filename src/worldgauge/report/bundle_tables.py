"""Makes a bundle's tables and figures again, with the functions that the rules use."""

import logging
import tempfile
from dataclasses import replace
from pathlib import Path

from worldgauge.benchmarks.contract import required
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.views import ViewSpec
from worldgauge.errors import some_of
from worldgauge.io.outputs import read_json, write_text
from worldgauge.leaderboard.table_writers import write_forms
from worldgauge.ownership.records import MAKER, RECORDS, OwnFiles, copy_in
from worldgauge.report import bundle as manifest
from worldgauge.report.bundle import Bundle
from worldgauge.report.consensus import write_consensus
from worldgauge.report.contents import (
    FIGURE_SUFFIXES,
    TABLE_SUFFIXES,
    BenchmarkContents,
    as_text,
    check_layout,
    has_consensus,
)
from worldgauge.report.shared_tables import agreement_table
from worldgauge.report.tables import ablation_name, exhibit_inputs, write_figure, write_table
from worldgauge.scoring.entries import Entry

log = logging.getLogger(__name__)


def write_tables(bundle: Bundle, folder: Path) -> None:
    """A table that an earlier layout left in the folder goes, so that no paper keeps including it."""
    # The tables of a results folder are in the records of that folder.
    is_of_results = folder.name == "tables" and any((folder.parent / name).exists() for name in (RECORDS, "receipts"))
    own = OwnFiles(folder.parent if is_of_results else folder)
    earlier = own.under("tables") if is_of_results else own.made_by(MAKER)
    with tempfile.TemporaryDirectory() as scratch:
        _write_all(bundle, Path(scratch))
        made = {folder / path.relative_to(scratch): path for path in Path(scratch).rglob("*") if path.is_file()}
        copy_in(own, made, "set another --output")
    own.remove(file for file in earlier if file not in made)


def _write_all(bundle: Bundle, folder: Path) -> None:
    entries = {target: bundle.entries(target, own.ranked) for target, own in bundle.manifest.contents.items()}
    contents = {target: _with_ablation(bundle, target, entries[target]) for target in entries}
    check_layout(contents, bundle.layout)
    _warn_of_unknown_rows(bundle, entries)
    for target, own in contents.items():
        _write_benchmark(bundle, target, own, entries[target], folder)
    if has_consensus(contents):
        scored = [target for target, own in contents.items() if own.ranked]
        every_entry = [entry for own in entries.values() for entry in own]
        write_consensus(scored, every_entry, bundle.layout, _forms(folder, "consensus"))
    write_text(folder / "contents.txt", as_text(contents))


def _warn_of_unknown_rows(bundle: Bundle, entries: dict[str, list[Entry]]) -> None:
    models = sorted({entry.card.as_variant.model for own in entries.values() for entry in own})
    unknown = [name for name in bundle.layout.rows if name not in models]
    if unknown:
        log.warning("layout.yaml: `rows` names %s, but the models are %s.", some_of(unknown), some_of(models, 12))


def _with_ablation(bundle: Bundle, target: str, entries: list[Entry]) -> BenchmarkContents:
    """The layout may have been edited since the bundle was written."""
    own, name = bundle.manifest.contents[target], ablation_name(BENCHMARKS[target])
    tables = [table for table in own.tables if table.name != name]
    if bundle.layout.tables.ablation in [entry.card.as_variant.model for entry in entries]:
        tables.append(ViewSpec(name, ""))
    return replace(own, tables=tables)


def _write_benchmark(bundle: Bundle, target: str, own: BenchmarkContents, entries: list[Entry], folder: Path) -> None:
    benchmark = BENCHMARKS[target]
    inputs = exhibit_inputs(benchmark, entries, bundle.layout)
    for table in own.tables:
        others = bundle.entries(target, list(table.others))
        write_table(benchmark, table.name, replace(inputs, others=others), _forms(folder, table.name))
    for figure in own.figures:
        data = read_json(bundle.folder / manifest.figure_data_name(target, figure.name)) if figure.backbones else None
        paths = [folder / "figures" / f"{figure.name}.{suffix}" for suffix in FIGURE_SUFFIXES]
        write_figure(benchmark, figure.name, replace(inputs, data=data), paths)
    if own.has_ratings:
        people = required(benchmark.human_ratings).table(bundle.folder / target / manifest.RATINGS)
        write_forms(people, _forms(folder, f"{target}_people"), label=f"{target}_people")
    if own.has_ratings and own.ranked:
        agreement = agreement_table(benchmark.metric_set, bundle.folder / target / manifest.AGREEMENT)
        write_forms(agreement, _forms(folder, f"{target}_agreement"), label=f"{target}_agreement")


def _forms(folder: Path, name: str) -> list[Path]:
    return [folder / f"{name}.{suffix}" for suffix in TABLE_SUFFIXES]
