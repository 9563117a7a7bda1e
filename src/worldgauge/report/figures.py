"""The figures that every benchmark gets, each with one panel per metric.

One shows each generator's score with its interval, and the other each model's curve over its training steps.
"""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.views import ViewInputs
from worldgauge.leaderboard.plotting import (
    GREY,
    LINE,
    MOST_HEIGHTS,
    WIDTHS,
    Look,
    axis_label,
    height_of,
    interval_key,
    is_unranked,
    label_of,
    legend_entry,
    look_of,
    paper_figure,
    sample_line,
    save_figure,
    unranked_key,
    width_of,
    wrapped,
)
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.report.contents import metrics_called
from worldgauge.scoring.checkpoints import Model
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric
from worldgauge.settings.generators import TRUTH_CONTROL

log = logging.getLogger(__name__)

# By the figure's width: the most panels side by side, and the widest label of a row in inches.
SCORE_PANELS, STEP_PANELS = {"column": 2, "page": 5}, {"column": 2, "page": 4}
LABEL_WIDTHS = {"column": 1.15, "page": 1.6}
STEP_HEIGHT, LEAST_STEPS_HEIGHT = 1.3, 1.8  # of a row of panels with their labels, and of all rows
ROUND = [1, 2, 5, 10]  # steps between ticks
BEST_PUBLISHED: dict[str, Any] = {"color": GREY, "linestyle": ":"}

# Takes the number of panels side by side, and the most height. Returns None if that is too little.
Draw = Callable[[ViewInputs, list[Metric], int, float], Figure | None]


def write_figure(benchmark: AnyBenchmark, name: str, inputs: ViewInputs, paths: Sequence[Path]) -> None:
    """One of these two, or one of the benchmark's own."""
    if name == f"{benchmark.target}_scores":
        figure = scores_figure(inputs)
    elif name == f"{benchmark.target}_steps":
        figure = steps_figure(inputs)
    else:
        figure = required(benchmark.figures).draw(name, inputs)
    save_figure(figure, inputs.layout.figures, paths)


def scores_figure(inputs: ViewInputs) -> Figure | None:
    return _with_metrics(inputs, "scores", inputs.leaderboard.entries, _draw_scores, SCORE_PANELS)


def steps_figure(inputs: ViewInputs) -> Figure | None:
    checkpoints = [model.checkpoints[step] for model in inputs.models for step in model.steps]
    return _with_metrics(inputs, "steps", checkpoints, _draw_steps, STEP_PANELS)


def _with_metrics(
    inputs: ViewInputs, kind: str, entries: Sequence[Entry], draw: Draw, most_panels: dict[str, int]
) -> Figure | None:
    """Of the metrics that the layout chooses. By default: the one that ranks, and as many others as fit on a page."""
    leaderboard, layout = inputs.leaderboard, inputs.layout.figures
    target = leaderboard.metric_set.target
    chosen = metrics_called(leaderboard.metric_set, layout.metrics.get(target, []))
    offered = [metric for metric in leaderboard.metrics if not metric.describes_judge]
    offered.sort(key=lambda metric: (metric is not leaderboard.ranked_by, not _published_on(leaderboard, metric)))
    metrics = [metric for metric in chosen or offered if any(entry.raw(metric) is not None for entry in entries)]
    if lacking := [metric.name for metric in chosen if metric not in metrics]:
        log.warning("The figure %s_%s leaves out %s, for lack of scores.", target, kind, ", ".join(lacking))
    if not metrics:
        return None

    most = most_panels[layout.width]
    for bands in range(math.ceil(len(metrics) / most), 0, -1):
        shown = metrics[: bands * most]
        room = math.inf if chosen or bands == 1 else MOST_HEIGHTS[layout.width]
        if figure := draw(inputs, shown, math.ceil(len(shown) / bands), room):
            break
    if left_out := ", ".join(metric.short or metric.name for metric in metrics[len(shown) :]):
        log.warning("The figure %s_%s has no room for %s. Choose with `figures.metrics`.", target, kind, left_out)
    return figure


def _published_on(leaderboard: Leaderboard, metric: Metric) -> dict[Entry, float]:
    """The published scores, unless those measured here rest on a stand-in for the paper's model."""
    if any(leaderboard.is_stand_in(entry, metric) for entry in leaderboard.entries):
        return {}
    return {entry: value for entry in leaderboard.published if (value := entry.raw(metric)) is not None}


def _published_heading(leaderboard: Leaderboard) -> str:
    """That of the tables, if they have but one, since it may say how these rows differ from those measured here."""
    groups = {entry.style.group for entry in leaderboard.published}
    return (groups.pop() if len(groups) == 1 else None) or "Published"


def _ticks(span: tuple[float, float], inches: float, metric: Metric) -> list[float]:
    """Round scores that the metric can take, and few enough for their labels to stay apart on an axis of this width."""
    low, high = (max(span[0], metric.low), min(span[1], metric.high)) if metric.is_bounded else span
    ticks = [round(tick, 10) for tick in MaxNLocator(3, steps=ROUND).tick_values(*span)]
    apart = (ticks[1] - ticks[0]) / (span[1] - span[0]) * inches
    needed = max(width_of(f"{tick:g}".replace("-", "−")) for tick in ticks) + 0.08
    return [tick for tick in ticks if low <= tick <= high][:: math.ceil(needed / apart)]


def _least_span(metric: Metric, low: float, high: float) -> tuple[float, float]:
    """An axis never magnifies digits that are not even printed."""
    slack = max(0, 10 ** (1 - metric.digits) - (high - low))
    return low - slack / 2, high + slack / 2


# Scores


class _ScoreBand:
    """Panels side by side, which share their rows. Positions are in inches from the top."""

    def __init__(self, leaderboard: Leaderboard, metrics: list[Metric], labels: dict[Entry, str], width: float) -> None:
        self.metrics = metrics
        self.labels = dict(labels)
        published = list(dict.fromkeys(entry for metric in metrics for entry in _published_on(leaderboard, metric)))
        self.heading = wrapped(_published_heading(leaderboard), width) if published else ""
        self.labels |= {entry: wrapped(entry.label, width) for entry in published}
        self.positions: dict[Entry, float] = {}
        self.height = self.divider = 0.0
        for entry, label in self.labels.items():
            if published and entry is published[0]:
                self.divider = self.height + 0.02
                self.height += height_of(self.heading) + 0.04
            row = height_of(label) + (0 if entry.is_published else 0.02)
            self.positions[entry] = self.height + row / 2
            self.height += row

    def label(self, panel: Axes) -> None:
        ticks = {self.positions[entry]: label for entry, label in self.labels.items()}
        if self.heading:
            ticks[self.divider + 0.02 + height_of(self.heading) / 2] = self.heading
        panel.set_yticks(list(ticks), list(ticks.values()), verticalalignment="center")
        if self.heading:
            panel.get_yticklabels()[-1].set_fontstyle("italic")


def _draw_scores(inputs: ViewInputs, metrics: list[Metric], columns: int, room: float) -> Figure | None:
    leaderboard, layout = inputs.leaderboard, inputs.layout.figures
    scored = {entry: [each for each in metrics if entry.raw(each) is not None] for entry in leaderboard.in_order}
    label_width = LABEL_WIDTHS[layout.width]
    has_published = any(_published_on(leaderboard, metric) for metric in metrics)
    labels = {
        entry: wrapped(label_of(leaderboard, entry, own, has_published), label_width)
        for entry, own in scored.items()
        if own
    }
    bands = [
        _ScoreBand(leaderboard, metrics[start : start + columns], labels, label_width)
        for start in range(0, len(metrics), columns)
    ]
    widest = max(width_of(label) for band in bands for label in [*band.labels.values(), band.heading])
    inches = (WIDTHS[layout.width] - widest) / columns - 0.2  # a panel has at least this width
    titles = {metric: wrapped(axis_label(metric), inches) for metric in metrics}

    legend = []
    if any(entry.interval(metric) for entry in labels for metric in metrics):
        legend.append(interval_key())
    if any(is_unranked(leaderboard, entry, metric) for entry, own in scored.items() for metric in own):
        legend.append(unranked_key())
    heights = [band.height + 0.1 for band in bands]
    below = sum(LINE + max(height_of(titles[metric]) for metric in band.metrics) + 0.13 for band in bands)
    figure = paper_figure(layout, sum(heights) + below, legend)
    if figure.get_figheight() > room:
        return None
    grid = figure.add_gridspec(len(bands), columns, height_ratios=heights, hspace=0)
    for row, band in enumerate(bands):
        for column, metric in enumerate(band.metrics):
            panel = figure.add_subplot(grid[row, column], xlabel=titles[metric], yticks=[])
            _draw_metric(panel, inputs, band, metric, inches)
            if column == 0:
                band.label(panel)
    return figure


def _draw_metric(panel: Axes, inputs: ViewInputs, band: _ScoreBand, metric: Metric, inches: float) -> None:
    leaderboard = inputs.leaderboard
    values = {entry: value for entry in leaderboard.in_order if (value := entry.raw(metric)) is not None}
    for entry, value in (values | _published_on(leaderboard, metric)).items():
        position = band.positions[entry]
        # On a metric without a ceiling, such as PSNR, the ground truth's own score would flatten the rest.
        if entry.name == TRUTH_CONTROL and metric.high == math.inf and not metric.is_plugin:
            panel.text(1, position, f"{value:.0f} →", transform=panel.get_yaxis_transform(), ha="right", va="center")
            continue
        look = look_of(leaderboard, entry, inputs.layout.figures)
        if bounds := entry.interval(metric):
            panel.plot(bounds, [position, position], color=look.colour, solid_capstyle="butt")
        panel.plot(value, position, **look.line(not is_unranked(leaderboard, entry, metric)))
    # They lead the eye from a label to its point.
    rows = list(band.positions.values())
    panel.hlines(rows, 0, 1, transform=panel.get_yaxis_transform(), colors="0.9", linewidth=0.5, zorder=0)
    if band.heading:
        panel.axhline(band.divider, color="0.5", linewidth=0.5)
    panel.margins(x=0.1)
    panel.set(xlim=_least_span(metric, *panel.get_xlim()), ylim=(band.height + 0.05, -0.05))
    panel.tick_params(axis="y", length=0, pad=3)
    panel.set_xticks(_ticks(panel.get_xlim(), inches, metric))
    panel.grid(axis="x")


# Steps


def _draw_steps(inputs: ViewInputs, metrics: list[Metric], columns: int, room: float) -> Figure | None:
    leaderboard, layout = inputs.leaderboard, inputs.layout.figures
    scored = {model.name: [each for each in metrics if _curve(model, each)] for model in inputs.models}
    models = [model for model in inputs.models if scored[model.name] and not model.in_tables.is_control]
    looks = {model.name: look_of(leaderboard, model.in_tables, layout) for model in models}
    looks |= {model.name: replace(looks[model.name], dashes="--") for model in models if not model.steps}

    legend: list[tuple[Artist, str]] = []
    has_published = any(_published_on(leaderboard, metric) for metric in metrics)
    for model in models:
        whole = replace(model.in_tables, is_best_of_several=False)  # the curve has all of its steps
        legend.append(legend_entry(leaderboard, whole, scored[model.name], looks[model.name], has_published))
    if has_published:
        legend.append((sample_line(**BEST_PUBLISHED), f"{_published_heading(leaderboard)} (best)"))
    if any(model.checkpoints[step].spread(each) for model in models for step in model.steps for each in metrics):
        legend.append((Patch(color="0.3", alpha=0.2, linewidth=0), "± 1 s.d. between seeds"))
    if any(is_unranked(leaderboard, model.in_tables, each) for model in models for each in scored[model.name]):
        legend.append(unranked_key())

    rows = math.ceil(len(metrics) / columns)
    figure = paper_figure(layout, max(rows * STEP_HEIGHT, LEAST_STEPS_HEIGHT), legend)
    if figure.get_figheight() > room:
        return None
    for position, metric in enumerate(metrics, start=1):
        panel = figure.add_subplot(rows, columns, position, ylabel=wrapped(axis_label(metric), STEP_HEIGHT - 0.35))
        for model in models:
            is_ranked = not is_unranked(leaderboard, model.in_tables, metric)
            _draw_model(panel, model, metric, looks[model.name], is_ranked)
        if published := _published_on(leaderboard, metric).values():
            panel.axhline(max(published, key=metric.merit), **BEST_PUBLISHED)
        if position > len(metrics) - columns:
            panel.set_xlabel("Step")
        panel.margins(0.08)
        panel.set_ylim(_least_span(metric, *panel.get_ylim()))
        panel.locator_params(axis="x", nbins=3, integer=True, steps=ROUND)
        panel.locator_params(axis="y", nbins=4, steps=ROUND)
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.grid()
    return figure


def _curve(model: Model, metric: Metric) -> dict[int | None, float]:
    """By step: the mean over seeds."""
    return {step: mean for step, entry in model.checkpoints.items() if (mean := entry.raw(metric)) is not None}


def _draw_model(panel: Axes, model: Model, metric: Metric, look: Look, is_ranked: bool) -> None:
    curve = _curve(model, metric)
    if not model.steps and curve:
        panel.axhline(curve[None], **look.line(is_ranked), linewidth=0.9, markevery=[1], clip_on=False)
    if steps := [step for step in model.steps if step in curve]:
        spreads = {step: model.checkpoints[step].spread(metric) or 0.0 for step in steps}
        lows, highs = ([curve[step] + sign * spreads[step] for step in steps] for sign in (-1, 1))
        panel.fill_between(steps, lows, highs, color=look.colour, alpha=0.2, linewidth=0)
        width = 2 if model.in_tables.style.highlight else 1.2
        every = math.ceil(len(steps) / 10)
        panel.plot(steps, [curve[step] for step in steps], **look.line(is_ranked), linewidth=width, markevery=every)
