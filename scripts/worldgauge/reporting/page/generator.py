"""One generator's page on one benchmark. Only its best and worst clips get pictures, so that it stays quick."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.shards import GeneratorClips, read_generator_clips
from worldgauge.benchmarks.views import Remark
from worldgauge.display.entries import Entry
from worldgauge.display.standings import Standings
from worldgauge.media.clip import Clip
from worldgauge.reporting.page.filmstrips import Filmstrips, Strip
from worldgauge.reporting.page.templates import write_page
from worldgauge.scoring.metric import Metric

FEATURED = 3  # at each end
LONGEST_TEXT = 2_000


@dataclass(frozen=True)
class Item:
    """A row of the table of all clips."""

    name: str
    values: list[float | None]

    @property
    def score(self) -> float | None:
        return self.values[0]


@dataclass(frozen=True)
class ClipView:
    clip: Clip
    prompt: str
    strips: list[Strip]
    remarks: list[Remark]


def write_generator_page(
    benchmark: AnyBenchmark, entry: Entry, clips_file: Path | None, judge: Path | None, strips: Filmstrips
) -> None:
    """A generator without `clips_file` has no videos here."""
    strips.folder.mkdir(parents=True, exist_ok=True)
    own = read_generator_clips(clips_file, benchmark.case_type) if clips_file else None
    metrics, items = _items(Standings(benchmark.scheme, [entry]), entry)
    scored = [item for item in items if item.score is not None]
    best = scored[: min(FEATURED, (len(scored) + 1) // 2)]
    worst = scored[len(best) :][-FEATURED:][::-1]
    featured = {}
    for title, chosen in {"Best clips": best, "Worst clips": worst}.items():
        if chosen:
            featured[title] = [(item, _views(benchmark, own, item, judge, strips) if own else []) for item in chosen]
    write_page(
        strips.page,
        "generator.html",
        benchmark_name=benchmark.scheme.name,
        entry=entry,
        metrics=metrics,
        featured=featured,
        items=items,
        longest_text=LONGEST_TEXT,
    )


def _items(standings: Standings, entry: Entry) -> tuple[list[Metric], list[Item]]:
    """The metrics that single items have, the deciding one first; and the items, best first."""
    scheme, units = standings.scheme, standings.units(entry)
    scores: dict[str, list[float | None]] = {}
    for name, values in units.scores(units.sums, units.counts).items():
        scores[name] = [None if math.isnan(value) else value for value in values.tolist()]
    counts = {name: sum(value is not None for value in values) for name, values in scores.items()}
    # A headline metric may need parts that a single item lacks, so the one that most items have decides.
    main = scheme.metrics[max((scheme.primary, *scheme.fallbacks), key=lambda name: counts[name])]
    metrics = [main, *(metric for metric in scheme.metrics.values() if counts[metric.id] and metric is not main)]
    items = [Item(name, [scores[metric.id][row] for metric in metrics]) for row, name in enumerate(units.units)]
    items.sort(key=lambda item: math.inf if item.score is None else -main.merit(item.score))
    return metrics, items


def _views(
    benchmark: AnyBenchmark, own: GeneratorClips[Any], item: Item, judge: Path | None, strips: Filmstrips
) -> list[ClipView]:
    """One for each video of the item, since a case may have several runs."""
    views = []
    for name, clip in own.usable.items():
        case, reference = own.case(name), own.reference(name)
        if item.name not in (own.case_of[name], case.id):
            continue
        shown = [strips.make(own.generator, clip, benchmark.stills(case, clip, reference))]
        if reference:
            shown.append(
                strips.make(benchmark.reference_label, reference, benchmark.stills(case, reference, reference))
            )
        remarks = benchmark.remarks(JudgeFolder(judge), name) if judge else []
        views.append(ClipView(clip, case.prompt, shown, remarks))
    return views
