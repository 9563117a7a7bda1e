"""The report's first page: who leads each benchmark, its scores, the consensus, and people's ratings."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.display.entries import Entry
from worldgauge.reporting.consensus import consensus_table
from worldgauge.reporting.exhibits import exhibit_inputs
from worldgauge.reporting.page.board import Board
from worldgauge.reporting.page.names import run_label
from worldgauge.reporting.page.rendering import write_page
from worldgauge.reporting.paths import PathHider
from worldgauge.reporting.people import agreement_table
from worldgauge.reporting.ranking import Ranking, read_comparisons
from worldgauge.settings.root import Layout


@dataclass(frozen=True)
class IndexInputs:
    entries: list[Entry]
    # These are by target.
    comparisons: Mapping[str, Path]  # between models
    ratings: Mapping[str, Path] = field(default_factory=dict)
    agreements: Mapping[str, Path] = field(default_factory=dict)
    figures: Sequence[Path] = ()


def write_index(inputs: IndexInputs, layout: Layout, hider: PathHider, output: Path, figure_folder: Path) -> None:
    figure_folder.mkdir(parents=True, exist_ok=True)
    for figure in inputs.figures:
        shutil.copyfile(figure, figure_folder / figure.name)  # so that the report's folder stands alone
    boards = []
    for target, path in inputs.comparisons.items():
        exhibit = exhibit_inputs(BENCHMARKS[target], inputs.entries, layout)
        figures = [f"{figure_folder.name}/{each.name}" for each in inputs.figures if each.name.startswith(f"{target}_")]
        ranking = Ranking(exhibit.standings, read_comparisons(path))
        boards.append(Board(ranking, exhibit.models, BENCHMARKS[target].glossary, figures))
    tables = [consensus_table([board.standings for board in boards])] if len(boards) > 1 else []
    tables += [BENCHMARKS[target].people_table(path) for target, path in inputs.ratings.items()]
    tables += [agreement_table(BENCHMARKS[target].scheme, path) for target, path in inputs.agreements.items()]
    tables = [table for table in tables if table.rows]
    label_of = partial(run_label, layout=layout)
    write_page(output, "index.html", boards=boards, tables=tables, run_label=label_of, shown=hider.in_text)
