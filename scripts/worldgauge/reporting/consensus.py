"""One ranking across the benchmarks: the order that reverses the fewest of their pairwise preferences (Kemeny)."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.display.coverage import coverage_notes, is_uneven
from worldgauge.display.entries import Entry
from worldgauge.display.standings import Standings
from worldgauge.display.table import Column, Table
from worldgauge.display.table_forms import write_forms
from worldgauge.errors import some_of
from worldgauge.notes import Note
from worldgauge.reporting.exhibits import exhibit_inputs
from worldgauge.scoring.kemeny import MOST_EXACT, kemeny
from worldgauge.settings.layout import Layout

INEXACT = Note(
    f"This consensus is not exact: the benchmarks disagree in a cycle of more than {MOST_EXACT} generators. "
    "It is the best order that a bounded search found, and a better one may exist.",
    "inexact",
)


def write_consensus(targets: Sequence[str], entries: Sequence[Entry], layout: Layout, outputs: Sequence[Path]) -> None:
    benchmarks = [exhibit_inputs(BENCHMARKS[target], entries, layout).standings for target in targets]
    write_forms(consensus_table(benchmarks), outputs, label="consensus")


def consensus_table(benchmarks: Sequence[Standings]) -> Table:
    entries = {entry.name: entry for standings in benchmarks for entry in standings.rivals}
    rankings = [_ranking(standings) for standings in benchmarks]
    consensus = kemeny(rankings)
    order = consensus.order
    ranks = [[ranking.get(name) for ranking in rankings] for name in order]
    # Generators with the same rank everywhere share a place.
    rows = [[1 + ranks.index(own), *own] for own in ranks]
    labels = ["Consensus", *(standings.scheme.name for standings in benchmarks)]
    cells = pd.DataFrame(rows, index=order, columns=labels, dtype=float)
    notes = [] if consensus.is_exact else [INEXACT]
    if consensus.tied:
        names = some_of([entries[name].label for name in consensus.tied], 8)
        notes.append(Note(f"Another order of {names} fits the benchmarks equally well, so theirs is a tie."))
    for standings, ranking in zip(benchmarks, rankings, strict=True):
        name, ranked = standings.scheme.name, [entry for entry in standings.rivals if entry.name in ranking]
        for note in [
            *standings.judge_warnings([standings.ranked_by]),
            *standings.warnings,
            *coverage_notes(standings, ranked, [standings.ranked_by]),
        ]:
            notes.append(Note(f"{note.text.removesuffix('.')} (in {name}).", note.kind))
        if ranked and standings.ranked_by.id != standings.scheme.primary:
            notes.append(Note(f"{name} is ranked by {standings.ranked_by.name}, for lack of its usual score."))
        if is_uneven(ranked):
            cells[f"Scored in {name}"] = pd.Series({entry.name: entry.coverage for entry in ranked}, dtype=object)
    partly_ranked = [
        entries[name].label for name in order if any(ranking and name not in ranking for ranking in rankings)
    ]
    if partly_ranked:
        text = (
            f"Not comparable: {', '.join(partly_ranked)} lack some benchmark. "
            "The order of two generators that no benchmark links is arbitrary."
        )
        notes.append(Note(text, "not_comparable"))
    if not order:
        notes.append(Note("No benchmark ranks two generators."))
    unranked = [entry.label for standings in benchmarks for entry in standings.rivals if entry.name not in order]
    if order and unranked:
        names = ", ".join(dict.fromkeys(unranked))
        notes.append(Note(f"Not shown, since no benchmark ranks them against another generator: {names}."))
    title = "Consensus ranking (Kemeny), with each benchmark's own ranks"
    # The rows stand in the order of their ranks, which groups would break.
    styles = {name: entry.style.model_copy(update={"group": None}) for name, entry in entries.items()}
    return Table(title, cells, [Column.unmarked(label) for label in cells.columns], notes, styles=styles)


def _ranking(standings: Standings) -> dict[str, int]:
    ranks = {entry.name: standings.rank(entry) for entry in standings.entries}
    ranking = {name: rank for name, rank in ranks.items() if rank}
    return ranking if len(ranking) > 1 else {}  # alone, a rank says nothing
