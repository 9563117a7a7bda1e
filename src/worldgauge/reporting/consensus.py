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
from worldgauge.settings.root import Layout

INEXACT = Note(
    f"This consensus is not exact: the benchmarks disagree in a cycle of more than {MOST_EXACT} generators. "
    "It is the best order that a bounded search found, and a better one may exist.",
    "inexact",
)


def write_consensus(targets: Sequence[str], entries: Sequence[Entry], layout: Layout, outputs: Sequence[Path]) -> None:
    benchmarks = [exhibit_inputs(BENCHMARKS[target], entries, layout).standings for target in targets]
    write_forms(consensus_table(benchmarks), outputs, label="consensus")


def consensus_table(benchmarks: Sequence[Standings]) -> Table:
    """Only a generator that is ranked on all of them has a place, so that dropping out of one never helps."""
    entries = {entry.name: entry for standings in benchmarks for entry in standings.rivals if not entry.pools_models}
    counted = [standings for standings in benchmarks if _has_contest(standings)]
    apart = {name: reason for name in entries if (reason := _why_no_place(name, counted))}
    rankings = [{entry.name: rank for entry in each.rivals if (rank := each.rank(entry))} for each in benchmarks]
    contested = [
        {name: rank for name, rank in ranking.items() if name not in apart}
        for standings, ranking in zip(benchmarks, rankings, strict=True)
        if standings in counted
    ]
    consensus = kemeny(contested)
    ranks = [[ranking[name] for ranking in contested] for name in consensus.order]
    # Generators with the same rank everywhere share a place.
    places = {name: 1 + ranks.index(own) for name, own in zip(consensus.order, ranks, strict=True)}
    names = [*places, *apart]
    labels = ["Consensus", *(standings.scheme.name for standings in benchmarks)]
    rows = [[ranking.get(name) for ranking in [places, *rankings]] for name in names]
    cells = pd.DataFrame(rows, index=names, columns=labels, dtype=float)
    notes = [] if consensus.is_exact else [INEXACT]
    if consensus.tied:
        tied = some_of([entries[name].label for name in consensus.tied], 8)
        notes.append(Note(f"Another order of {tied} fits the benchmarks equally well, so theirs is a tie."))
    for standings in benchmarks:
        name, rivals = standings.scheme.name, [entry for entry in standings.rivals if entry.name in names]
        for note in [*standings.notes(), *coverage_notes(standings, rivals, [standings.ranked_by])]:
            notes.append(Note(f"{note.text.removesuffix('.')} (in {name}).", note.kind))
        if standings in counted and standings.ranked_by.id != standings.scheme.primary:
            notes.append(Note(f"{name} is ranked by {standings.ranked_by.name}, for lack of its usual score."))
        if is_uneven(rivals):
            cells[f"Scored in {name}"] = pd.Series({entry.name: entry.coverage for entry in rivals}, dtype=object)
    if not counted:
        notes.append(Note("No benchmark ranks two generators."))
    title = "Consensus ranking (Kemeny), with each benchmark's own ranks"
    # The rows stand in the order of their ranks, which groups would break.
    styles = {name: entry.style.model_copy(update={"group": None}) for name, entry in entries.items()}
    return Table(title, cells, [Column.unmarked(label) for label in cells.columns], notes, styles=styles, apart=apart)


def _has_contest(standings: Standings) -> bool:
    """False for a single generator, and for a judge that ranks nobody."""
    is_contested = [bool(standings.rank(entry)) or entry.name in standings.apart() for entry in standings.rivals]
    return len(is_contested) > 1 and all(is_contested)


def _why_no_place(name: str, benchmarks: Sequence[Standings]) -> str:
    for standings in benchmarks:
        own = [entry for entry in standings.rivals if entry.name == name]
        if not own:
            return f"it has no {standings.scheme.name}"
        if reason := standings.reason(own[0]):
            return f"{reason} (in {standings.scheme.name})"
    return ""
