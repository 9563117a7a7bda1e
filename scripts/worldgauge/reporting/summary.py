"""The scores as plain text, for the end of a run."""

import re
from collections.abc import Sequence

from worldgauge.layout import Layout
from worldgauge.scoring.scorecard import Scheme, Scorecard

GENERATORS_PER_BLOCK = 8
CLIP_WARNING = re.compile("scored as they are|scored despite")


def summary_text(scheme: Scheme, layout: Layout, cards: Sequence[Scorecard], warnings: Sequence[str] = ()) -> str:
    lines = [scheme.name]
    for start in range(0, len(cards), GENERATORS_PER_BLOCK):
        lines += _aligned(_grid(scheme, cards[start : start + GENERATORS_PER_BLOCK]))
    lines += [f"  Warning: {warning}" for warning in warnings]
    lines += [f"  {card['generator']}: {problem}" for card in cards if (problem := _unscored(card))]
    notes = {card["generator"]: card["notes"] for card in cards}
    lines += [f"  {name}: {note}" for name, own in notes.items() for note in own if CLIP_WARNING.search(note)]
    lines += [f"  {card['generator']}: NOTHING could be scored." for card in cards if not card["normalization_ok"]]
    if deviations := max(len(card["deviations"]) for card in cards):
        lines.append(f"  Not the paper's protocol: a scorecard lists up to {deviations} deviation(s).")
    lines.append(f"  Files: {layout.leaderboard('csv')} and {layout.scorecard('<generator>')}")
    return "\n".join(lines) + "\n"


def _grid(scheme: Scheme, cards: Sequence[Scorecard]) -> list[list[str]]:
    grid = [["", *(card["generator"] for card in cards)]]
    for metric in scheme.metrics.values():
        values = [card["metrics"]["per_metric"][metric.id]["raw_score"] for card in cards]
        if any(value is not None for value in values):
            label = metric.name + ("" if metric.higher_is_better else " (lower is better)")
            grid.append([label, *("-" if value is None else f"{value:.{metric.digits}f}" for value in values)])
    return [*grid, ["Scored", *(coverage_text(card) for card in cards)]]


def coverage_text(card: Scorecard) -> str:
    coverage = card["coverage"]
    return f"{coverage['scored']} of {coverage['expected']}" if coverage["expected"] else "unknown"


def _unscored(card: Scorecard) -> str:
    missing, failed = card["coverage"]["missing"], card["coverage"]["failed"]
    parts = [f"{len(missing)} missing (first: {missing[0]})"] if missing else []
    parts += (
        [f"{len(failed)} not fully scored (first: {failed[0]['id']}: {failed[0]['reason'][:160]})"] if failed else []
    )
    return "; ".join(parts)


def _aligned(grid: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return ["  " + "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in grid]
