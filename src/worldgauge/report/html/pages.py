"""Writes all pages of the report.

There is a first page (`index.py`), and a page of cases for each benchmark (`explorer.py`). Each model at each step, and
each of its runs, has a page too, with its scores, how they were made, and its best and worst cases.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from worldgauge.report.contents import BenchmarkResults
from worldgauge.report.hidden_paths import PathHider, hider_for
from worldgauge.report.html.explorer import write_explorer
from worldgauge.report.html.index import write_index
from worldgauge.report.html.item_scores import ItemScores, item_scores
from worldgauge.report.html.rendering import checkpoint_key, page_name, run_label, write_page
from worldgauge.report.html.rows import Row, Rows
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import MetricSet
from worldgauge.settings.generators import control_meaning
from worldgauge.settings.layout import Layout
from worldgauge.settings.root import Settings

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
        if own.ranked:
            rows = Rows(own.benchmark, own.ranked, layout)
            for row in dict.fromkeys([*rows.checkpoints, *rows.of_run.values()]):
                write_generator_page(own.benchmark.metric_set, row.entry, layout, hider, folder / row.page, (row, rows))
            _write_unfinished_steps(rows, folder)
            write_explorer(own, rows, hider, folder)
    write_index(results, figures, layout, hider, folder)


def write_generator_page(
    metric_set: MetricSet,
    entry: Entry,
    layout: Layout,
    hider: PathHider,
    output: Path,
    among: tuple[Row, Rows] | None = None,
) -> None:
    """`among` is the entry's row and all others, from which the page links its model's steps and seeds."""
    metric_set = metric_set.with_plugins(entry.card.provenance.plugins).on_cases(entry.card.provenance.own_cases)
    row, rows = among or (Row(entry.name, run_label(entry, layout), output.name, entry.name, entry), None)
    scores = item_scores(metric_set, entry.runs)
    featured, main = {}, scores.metrics[0] if scores.metrics else None
    if main:
        items = sorted(_over_seeds(scores), key=lambda item: -main.merit(item.score))
        featured = {
            "Best cases": _outstanding(items, main.digits),
            "Worst cases": _outstanding(items[::-1], main.digits),
        }
    absent: dict[str, list[str]] = {}
    for score in entry.card.metrics.per_metric.values():
        if score.raw_score is None and score.metric_id in metric_set.metrics:
            absent.setdefault(score.reason or "not computed for it", []).append(
                metric_set.metrics[score.metric_id].name
            )
    write_page(
        output,
        "generator.html",
        metric_set=metric_set,
        row=row,
        rows=rows,
        metrics=[metric for metric in metric_set.metrics.values() if entry.raw(metric) is not None],
        absent=absent,
        meaning=control_meaning(entry.name),
        main=main,
        caveat=scores.caveat(main) if main else "",
        featured=featured,
        shown=hider.in_text,
    )


def _write_unfinished_steps(rows: Rows, folder: Path) -> None:
    """A step whose runs are all left out has no scores, so its page only leads to them."""
    metric_set, written = rows.leaderboard.metric_set, {row.page for row in rows.checkpoints}
    by_page: dict[str, list[Row]] = {}
    for run in rows.left_out:
        key = checkpoint_key(run.model, run.entry.card.as_variant.step)
        by_page.setdefault(page_name(metric_set.target, key), []).append(run)
    for page, runs in by_page.items():
        if page not in written:
            write_page(folder / page, "unfinished.html", metric_set=metric_set, runs=runs)


def _over_seeds(scores: ItemScores) -> list[_Item]:
    by_item: dict[str, list[float]] = {}
    for own in scores.values.values():
        for name, values in own.items():
            if values[0] is not None:
                by_item.setdefault(name, []).append(values[0])
    return [_Item(name, fmean(values)) for name, values in by_item.items()]


def _outstanding(items: list[_Item], digits: int) -> list[_Item]:
    """The first few, without any that prints the same score as an item that is not among them."""
    count = min(FEATURED, len(items) // 2)
    return [item for item in items[:count] if round(item.score, digits) != round(items[count].score, digits)]
