"""One row per generator, with its interval and the rivals that it cannot be told apart from."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from typing import Any

from worldgauge.errors import UserError
from worldgauge.outputs import write_csv, write_text
from worldgauge.reporting.score_table import column_of, score_table
from worldgauge.reporting.standings import Entry, Standings
from worldgauge.reporting.summary import coverage_text, summary_text
from worldgauge.reporting.table import Column
from worldgauge.scoring.paired import Comparison, compare_all
from worldgauge.scoring.scorecard import Scheme
from worldgauge.settings.root import Settings

COMPARISON_COLUMNS = ("metric", "first", "second", "units", "difference", "p", "p_holm", "apart")


def write_leaderboard(settings: Settings, scheme: Scheme, ranked: list[str], generators: list[str]) -> None:
    layout = settings.layout(scheme.target)
    if settings.strict:
        everyone = Standings(scheme, layout, generators).entries
        if failed := [entry.name for entry in everyone if entry.card["run"]["status"] == "failed"]:
            raise UserError(
                f"`strict` is set, and items are unscored: see `coverage` in {layout.scorecard(failed[0])}."
            )
    standings = Standings(scheme, layout, ranked)
    comparisons = compare_all(
        {entry.name: standings.units(entry) for entry in standings.in_order if not entry.is_control}
    )
    standings.warnings.extend(reversals := list(_reversals(standings, comparisons)))
    rows = [asdict(c) | {"difference": round(c.difference, 6), "apart": c.apart} for c in comparisons]
    write_csv(layout.comparisons, rows, COMPARISON_COLUMNS)
    write_csv(layout.leaderboard("csv"), [_row(standings, entry, comparisons) for entry in standings.in_order])
    _write_for_reading(standings, comparisons, reversals)
    write_text(layout.summary, summary_text(standings))


def _reversals(standings: Standings, comparisons: list[Comparison]) -> Iterator[str]:
    """In a comparison the first generator is the one ranked higher."""
    for each in comparisons:
        if each.metric == standings.ranked_by.id and each.apart and each.difference < 0:
            yield f"On the {each.units} items that both have, {each.second} is clearly better than {each.first}."


def _not_apart(standings: Standings, entry: Entry, comparisons: list[Comparison]) -> tuple[list[str], list[str]]:
    """The rivals that the test does not separate from this one, and those that it could not test."""
    own = [c for c in comparisons if c.metric == standings.ranked_by.id and entry.name in (c.first, c.second)]
    tested = {c.second if c.first == entry.name else c.first: c.apart for c in own}
    rivals = [rival.name for rival in standings.in_order if standings.rank(rival) and rival is not entry]
    rivals = rivals if standings.rank(entry) else []
    return [name for name in rivals if tested.get(name) is False], [name for name in rivals if name not in tested]


def _row(standings: Standings, entry: Entry, comparisons: list[Comparison]) -> dict[str, Any]:
    low, high = entry.interval(standings.ranked_by) or (None, None)
    close, untested = _not_apart(standings, entry, comparisons)
    coverage = entry.card["coverage"]
    return {
        "Model": entry.name,
        **{
            m.column or m.id: None if (raw := entry.raw(m)) is None else round(raw, 6)
            for m in standings.scheme.metrics.values()
        },
        "rank": standings.rank(entry),
        "ranked_by": standings.ranked_by.id,
        "interval_low": low,
        "interval_high": high,
        "not_apart_from": "; ".join(close),
        "not_tested_against": "; ".join(untested),
        "scored": coverage["scored"] if coverage["expected"] else None,
        "expected": coverage["expected"] or None,
        "source": entry.source,
        "deviations": len(entry.card["deviations"]),
        "warning": " ".join(standings.warnings),
    }


def rank_remark(standings: Standings, row: dict[str, Any]) -> str:
    """A leaderboard row's test results, by rank: `not apart from #2-4; untested against #7`."""
    remarks = []
    for column, words in {"not_apart_from": "not apart from", "not_tested_against": "untested against"}.items():
        listed = f"; {row[column]}; "
        ranks = sorted({rank for e in standings.rivals if f"; {e.name}; " in listed and (rank := standings.rank(e))})
        runs = [[rank for _, rank in run] for _, run in groupby(enumerate(ranks), lambda pair: pair[1] - pair[0])]
        if spans := [f"#{run[0]}" + f"-{run[-1]}" * (len(run) > 1) for run in runs]:
            remarks.append(f"{words} {', '.join(spans)}")
    return "; ".join(remarks)


def _write_for_reading(standings: Standings, comparisons: list[Comparison], reversals: list[str]) -> None:
    main = standings.ranked_by

    def cells(entry: Entry) -> list[Any]:
        bounds = entry.interval(main)
        interval = bounds and f"{bounds[0]:.{main.digits}f} to {bounds[1]:.{main.digits}f}"
        level = rank_remark(standings, _row(standings, entry, comparisons)) or None
        return [
            standings.rank(entry),
            entry.raw(main),
            interval,
            level,
            *map(entry.raw, others),
            coverage_text(entry.card),
        ]

    others = [metric for metric in standings.metrics if metric is not main]
    plain = [Column(label, 0, None) for label in ("Rank", "95% interval", "Paired test", "Scored")]
    columns = [plain[0], column_of(main), *plain[1:3], *map(column_of, others), plain[3]]
    table = score_table(standings, standings.scheme.name, columns, cells, standings.in_order)
    table.notes += reversals
    table.write(standings.layout.root / "leaderboard", ("md", "tex"))
