"""Writes the folder tables/: every table and figure of every benchmark, the consensus ranking and the methods text.

The rules and the command `worldgauge tables` both call this, on a results folder's files and on a bundle's.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.views import TABLE_FORMS
from worldgauge.io.outputs import write_text
from worldgauge.leaderboard.table import Table
from worldgauge.leaderboard.table_writers import write_table
from worldgauge.report.consensus import consensus_table
from worldgauge.report.contents import CONSENSUS, BenchmarkResults, all_figures, all_tables, has_consensus
from worldgauge.report.figures import write_figure
from worldgauge.report.methods.writing import METHODS_FILES, write_methods
from worldgauge.report.shared_tables import agreement_table, benchmark_table, judges_table_of, view_inputs
from worldgauge.settings.layout import Layout


def write_benchmark_tables(results: BenchmarkResults, layout: Layout, folder: Path) -> None:
    """Each table as CSV, Markdown and LaTeX, and each figure as PDF and PNG."""
    benchmark, contents = results.benchmark, results.contents
    inputs = view_inputs(benchmark, results.ranked, layout)
    tables: dict[str, Table] = {}
    for spec in contents.tables:
        others = [results.entries[name] for name in spec.others]
        tables[spec.name] = benchmark_table(benchmark, spec.name, replace(inputs, others=others))
    if contents.has_ratings:
        tables[f"{benchmark.target}_people"] = required(benchmark.human_ratings).table(results.ratings[0])
    if contents.has_agreement:
        tables[f"{benchmark.target}_agreement"] = agreement_table(benchmark.metric_set, results.agreements[0])
    for name, table in tables.items():
        _write(table, name, layout, folder)
    for figure in contents.figures:
        data = results.figure_data(figure.name) if figure.backbones else None
        paths = [folder / file for file in figure_files(figure.name)]
        write_figure(benchmark, figure.name, replace(inputs, data=data), paths)


def write_judges_table(benchmark: AnyBenchmark, figures: Path, layout: Layout, folder: Path) -> None:
    """Apart from the benchmark's other tables, since it needs no generator's scores."""
    name = required(benchmark.judge_comparison).table_spec.name
    _write(judges_table_of(benchmark, figures, layout), name, layout, folder)


def write_consensus_and_contents(results: Sequence[BenchmarkResults], layout: Layout, folder: Path) -> None:
    """What spans the benchmarks: the consensus ranking, the methods text, and contents.txt, which lists all files."""
    contents = {own.benchmark.target: own.contents for own in results}
    if has_consensus(contents.values()):
        leaderboards = [view_inputs(own.benchmark, own.ranked, layout).leaderboard for own in results if own.ranked]
        _write(consensus_table(leaderboards), CONSENSUS.name, layout, folder)
    write_methods(results, layout, folder)
    names = [*METHODS_FILES, *(file for table in all_tables(contents) for file in table_files(table.name))]
    names += [file for figure in all_figures(contents) for file in figure_files(figure.name)]
    write_text(folder / "contents.txt", "".join(f"{name}\n" for name in sorted(names)))


def _write(table: Table, name: str, layout: Layout, folder: Path) -> None:
    titled = replace(table, title=layout.tables.captions.get(name, table.title))
    write_table(titled, [folder / file for file in table_files(name)], label=name)


def table_files(name: str) -> list[str]:
    return [f"{name}.{suffix}" for suffix in TABLE_FORMS]


def figure_files(name: str) -> list[str]:
    return [f"figures/{name}.{suffix}" for suffix in ("pdf", "png")]
