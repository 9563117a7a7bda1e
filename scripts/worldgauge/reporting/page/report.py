"""Writes the index and one page per generator. Only the best and worst clips get pictures, so it stays quick."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from worldgauge import __version__
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import Shard
from worldgauge.hashing import digest
from worldgauge.outputs import read_csv, write_text
from worldgauge.reporting.leaderboard import rank_remark
from worldgauge.reporting.owned_files import replace_owned
from worldgauge.reporting.page.filmstrips import Filmstrips
from worldgauge.reporting.page.reasoning import remarks
from worldgauge.reporting.paper_tables import trivial_winners
from worldgauge.reporting.people_tables import people_tables
from worldgauge.reporting.score_table import column_of
from worldgauge.reporting.standings import Entry, Standings
from worldgauge.reporting.summary import coverage_text
from worldgauge.reporting.table import Line, Table
from worldgauge.settings.root import Settings

FEATURED = 3  # at each end


def write_report(settings: Settings, ranked: Mapping[str, list[str]], shard_files: Mapping[str, Sequence[str]]) -> None:
    folder = Path(settings.results, "report")
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined,
        trim_blocks=True, lstrip_blocks=True,
    )  # fmt: skip
    templates.globals |= {
        "version": __version__,
        "coverage_text": coverage_text,
        "page_name": _page_name,
        "rank_remark": rank_remark,
    }
    strips, pages, boards = Filmstrips(folder, settings.media), [], []
    for target, names in ((target, names) for target, names in ranked.items() if names):
        standings = Standings(BENCHMARKS[target].scheme, settings.layout(target), names)
        shard = Shard.read(shard_files.get(target, []))
        boards.append(_board(standings))
        for entry in standings.entries:
            pages.append(folder / _page_name(standings, entry))
            write_text(
                pages[-1], templates.get_template("generator.html").render(_clips(standings, entry, shard, strips))
            )
    people = [table for _, table in people_tables(settings)]
    write_text(folder / "index.html", templates.get_template("index.html").render(boards=boards, people=people))
    replace_owned(folder, [*pages, *strips.written])


def _page_name(standings: Standings, entry: Entry) -> str:
    return f"{standings.scheme.target}-{digest(entry.name)[:10]}.html"


def _board(standings: Standings) -> dict[str, Any]:
    headlines = (standings.ranked_by.id, *standings.scheme.fallbacks)
    metrics = sorted(standings.metrics, key=lambda m: (m is not standings.ranked_by, m.id not in headlines))
    lines = [Line(entry.name, list(map(entry.raw, metrics)), not entry.is_control) for entry in standings.in_order]
    table = Table("", list(map(column_of, metrics)), lines)
    rows = {row["Model"]: row for row in read_csv(standings.layout.leaderboard("csv"))}
    trivial = {metric.name: winners for metric in metrics if (winners := trivial_winners(standings, metric))}
    return {
        "standings": standings,
        "metrics": metrics,
        "table": table,
        "rows": rows,
        "trivial": trivial,
        "warning": next(iter(rows.values()))["warning"],
    }


@dataclass(frozen=True)
class _Item:
    name: str
    score: float
    values: list[float | None]


def _clips(standings: Standings, entry: Entry, shard: Shard, strips: Filmstrips) -> dict[str, Any]:
    units, scheme = standings.units(entry), standings.scheme
    scores = {name: values.tolist() for name, values in units.scores(units.sums, units.counts).items()}
    known = {name: sum(not math.isnan(value) for value in values) for name, values in scores.items()}
    # score_pr needs kinds of question that a single clip may lack, so the metric that most clips have decides.
    main = scheme.metrics[max((scheme.primary, *scheme.fallbacks), key=known.__getitem__)]
    metrics = [main, *(m for m in scheme.metrics.values() if known[m.id] and m is not main)]
    items = [
        _Item(name, scores[main.id][row], [None if math.isnan(v := scores[m.id][row]) else v for m in metrics])
        for row, name in enumerate(units.units)
    ]
    scored = sorted((item for item in items if not math.isnan(item.score)), key=lambda item: -item.score)
    best = scored[: min(FEATURED, (len(scored) + 1) // 2)]
    ends = {"Best clips": best, "Worst clips": scored[len(best) :][-FEATURED:][::-1]}
    featured = {
        title: [(item, list(_views(standings, entry, item, shard, strips))) for item in own]
        for title, own in ends.items()
        if own
    }
    unranked = [item for item in items if math.isnan(item.score)]
    return {
        "standings": standings,
        "entry": entry,
        "metrics": metrics,
        "featured": featured,
        "items": scored + unranked,
    }


def _views(
    standings: Standings, entry: Entry, item: _Item, shard: Shard, strips: Filmstrips
) -> Iterator[dict[str, Any]]:
    """One for each video of the item: a VideoScience prompt may have several runs."""
    for name, clip in shard.clips.get(entry.name, {}).items():
        if clip.ok and item.name in (shard.case_of[name], shard.cases[shard.case_of[name]]["id"]):
            yield {
                "path": clip.path,
                "flag": clip.flag,
                "prompt": shard.cases[shard.case_of[name]].get("prompt"),
                "strips": strips.of(standings.scheme.target, shard, entry.name, name),
                "remarks": list(remarks(standings.layout, entry.name, name)),
            }
