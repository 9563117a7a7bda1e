"""The scores as plain text, for the end of a run."""

import re
import textwrap

from worldgauge.reporting.standings import Entry, Standings
from worldgauge.scoring.scorecard import Scorecard

GENERATORS_PER_BLOCK = 6
CLIP_WARNING = re.compile("scored as they are|scored despite")


def summary_text(standings: Standings) -> str:
    entries, layout, lines = standings.in_order, standings.layout, [standings.scheme.name]
    for start in range(0, len(entries), GENERATORS_PER_BLOCK):
        lines += [*[""] * bool(start), *_aligned(_grid(standings, entries[start : start + GENERATORS_PER_BLOCK]))]
    lines += [f"  {warning}" for warning in (*standings.warnings, standings.judge_caveat) if warning]
    lines += [f"  {entry.name}: {remark}" for entry in entries for remark in _remarks(entry)]
    if deviations := max(len(entry.card["deviations"]) for entry in entries):
        lines.append(f"  Not the paper's protocol: a scorecard lists up to {deviations} deviation(s).")
    lines.append(f"  Files: {layout.leaderboard('csv')} and {layout.scorecard('<generator>')}")
    return "\n".join(lines) + "\n"


def coverage_text(card: Scorecard) -> str:
    coverage = card["coverage"]
    return f"{coverage['scored']} of {coverage['expected']}" if coverage["expected"] else "unknown"


def _grid(standings: Standings, entries: list[Entry]) -> list[list[str]]:
    grid = [["", *(entry.name + " (imported)" * (entry.source == "imported") for entry in entries)]]
    for metric in standings.metrics:
        values = ("-" if (value := entry.raw(metric)) is None else f"{value:.{metric.digits}f}" for entry in entries)
        grid.append([metric.name + ("" if metric.higher_is_better else " (lower is better)"), *values])
    return [*grid, ["Fully scored", *(coverage_text(entry.card) for entry in entries)]]


def _remarks(entry: Entry) -> list[str]:
    missing, failed = entry.card["coverage"]["missing"], entry.card["coverage"]["failed"]
    remarks = [] if entry.card["normalization_ok"] else ["NOTHING could be scored."]
    if missing:
        remarks.append(f"{len(missing)} missing (first: {missing[0]})")
    if failed:
        remarks.append(
            f"{len(failed)} not fully scored (first: {failed[0]['id']}: {textwrap.shorten(failed[0]['reason'], 240)})"
        )
    return remarks + [note for note in entry.card["notes"] if CLIP_WARNING.search(note) and not entry.is_control]


def _aligned(grid: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return ["  " + "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in grid]
