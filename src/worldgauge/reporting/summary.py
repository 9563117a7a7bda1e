"""The scores as plain text, for the end of a run."""

import textwrap
from pathlib import Path

from worldgauge.display.coverage import apart_notes
from worldgauge.display.entries import Entry
from worldgauge.display.standings import Standings
from worldgauge.reporting.ranking import Ranking

GENERATORS_PER_BLOCK = 6
LONGEST_REASON = 240


def summary_text(ranking: Ranking, leaderboard: Path) -> str:
    standings = ranking.standings
    entries = standings.in_order
    blocks = [entries[start : start + GENERATORS_PER_BLOCK] for start in range(0, len(entries), GENERATORS_PER_BLOCK)]
    lines = [note.text for note in [*standings.notes(), *apart_notes(standings)]]
    if standings.audit_in_words:
        lines.append(standings.audit_in_words)
    lines += [f"{entry.name}: {remark}" for entry in entries for remark in _remarks(entry)]
    deviations = max(len(entry.card.deviations) for entry in entries)
    if deviations:
        lines.append(f"Not the paper's protocol: a scorecard lists up to {deviations} deviation(s).")
    lines.append(f"Files: {leaderboard} and {leaderboard.parent}/<generator>/scorecard.json")
    grids = "\n\n".join(_aligned(_grid(standings, block)) for block in blocks)
    body = textwrap.indent("\n".join([grids, *lines]), "  ")
    return f"{standings.scheme.name}\n{body}\n"


def _grid(standings: Standings, entries: list[Entry]) -> list[list[str]]:
    grid = [["", *(f"{entry.name} (imported)" if entry.source == "imported" else entry.name for entry in entries)]]
    for metric in standings.metrics:
        label = metric.name if metric.higher_is_better else f"{metric.name} (lower is better)"
        values = [entry.raw(metric) for entry in entries]
        grid.append([label, *("-" if value is None else f"{value:.{metric.digits}f}" for value in values)])
    grid.append(["Items scored in full", *(entry.coverage for entry in entries)])
    return grid


def _remarks(entry: Entry) -> list[str]:
    missing, failed = entry.card.coverage.missing, entry.card.coverage.failed
    remarks = []
    if not entry.card.normalization_ok:
        remarks.append("NOTHING could be scored.")
    if missing:
        remarks.append(f"{len(missing)} missing (first: {missing[0]})")
    if failed:
        reason = textwrap.shorten(failed[0].reason, LONGEST_REASON)
        remarks.append(f"{len(failed)} not fully scored (first: {failed[0].id}: {reason})")
    if not entry.is_control:
        remarks += [note.text for note in entry.card.notes_of("not_generated")]
        remarks += [note.text for note in entry.card.notes_of("suspect_clips")]
    return remarks


def _aligned(grid: list[list[str]]) -> str:
    label_width, *widths = [max(len(cell) for cell in column) for column in zip(*grid, strict=True)]
    lines = []
    for label, *cells in grid:
        padded = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
        lines.append("  ".join([label.ljust(label_width), *padded]).rstrip())
    return "\n".join(lines)
