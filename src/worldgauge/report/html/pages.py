"""Writes all pages of the report.

There is a first page (`index.py`), a page of cases for each benchmark (`explorer.py`), and a page for each generator on
each benchmark, with its scores, how they were made, and its best and worst cases.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from worldgauge.report.contents import BenchmarkResults
from worldgauge.report.hidden_paths import PathHider, hider_for
from worldgauge.report.html.explorer import write_explorer
from worldgauge.report.html.index import write_index
from worldgauge.report.html.item_scores import item_scores
from worldgauge.report.html.rendering import page_name, run_label, write_page
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import MetricSet
from worldgauge.settings.generators import control_meaning
from worldgauge.settings.root import Layout, Settings

FEATURED = 3  # best cases, and as many worst


@dataclass(frozen=True)
class _Item:
    name: str
    score: float


def write_report(
    results: Sequence[BenchmarkResults], figures: Sequence[Path], settings: Settings, folder: Path
) -> None:
    layout, hider = settings.layout(), hider_for(settings)
    for own in results:
        for entry in own.ranked:
            page = folder / page_name(own.benchmark.target, entry.name)
            write_generator_page(own.benchmark.metric_set, entry, layout, hider, page)
        if own.ranked:
            write_explorer(own, layout, hider, folder)
    write_index(results, figures, layout, hider, folder)


def write_generator_page(metric_set: MetricSet, entry: Entry, layout: Layout, hider: PathHider, output: Path) -> None:
    metric_set = metric_set.with_plugins(entry.card.provenance.plugins).on_cases(entry.card.provenance.own_cases)
    scores = item_scores(metric_set, [entry])
    featured, main = {}, scores.metrics[0] if scores.metrics else None
    if main:
        items = [_Item(name, own[0]) for name, own in scores.values[entry.name].items() if own[0] is not None]
        items.sort(key=lambda item: -main.merit(item.score))
        featured = {
            "Best cases": _outstanding(items, main.digits),
            "Worst cases": _outstanding(items[::-1], main.digits),
        }
    write_page(
        output,
        "generator.html",
        metric_set=metric_set,
        entry=entry,
        label=run_label(entry, layout),
        meaning=control_meaning(entry.name),
        main=main,
        caveat=scores.caveat(main) if main else "",
        featured=featured,
        shown=hider.in_text,
    )


def _outstanding(items: list[_Item], digits: int) -> list[_Item]:
    """The first few, without any that prints the same score as an item that is not among them."""
    count = min(FEATURED, len(items) // 2)
    return [item for item in items[:count] if round(item.score, digits) != round(items[count].score, digits)]
