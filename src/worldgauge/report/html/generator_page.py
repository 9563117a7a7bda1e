"""One generator's page on one benchmark: its scores, how they were made, and its best and worst cases."""

from dataclasses import dataclass
from pathlib import Path

from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.report.hidden_paths import PathHider
from worldgauge.report.html.item_scores import item_scores
from worldgauge.report.html.links import run_label
from worldgauge.report.html.rendering import write_page
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import MetricSet
from worldgauge.settings.generators import control_meaning
from worldgauge.settings.root import Layout

FEATURED = 3  # at each end


@dataclass(frozen=True)
class Item:
    name: str
    score: float


def write_generator_page(metric_set: MetricSet, entry: Entry, layout: Layout, hider: PathHider, output: Path) -> None:
    metric_set = Leaderboard(metric_set, [entry]).metric_set
    scores = item_scores(metric_set, [entry])
    featured, main = {}, scores.metrics[0] if scores.metrics else None
    if main:
        items = [Item(name, own[0]) for name, own in scores.values[entry.name].items() if own[0] is not None]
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


def _outstanding(items: list[Item], digits: int) -> list[Item]:
    """The first few, without any that prints the same score as an item that is not among them."""
    count = min(FEATURED, len(items) // 2)
    return [item for item in items[:count] if round(item.score, digits) != round(items[count].score, digits)]
