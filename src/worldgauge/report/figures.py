"""The figures that every benchmark gets, each with one panel per metric.

One shows each generator's score with its interval, and the other each model's curve over its training steps.
"""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.views import ViewInputs
from worldgauge.leaderboard.plotting import colour_of, empty_figure, label_of, save_figure, titled_figure
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.scoring.checkpoints import Model
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric
from worldgauge.settings.generators import TRUTH_CONTROL

SCORE_PANELS_PER_ROW, STEP_PANELS_PER_ROW = 4, 3
SCORES_TITLE = "scores, with 95% intervals where the clips are enough"
STEPS_TITLE = (
    "scores over steps; a band is ± one standard deviation between seeds, and a dashed line a model without steps"
)


def write_figure(benchmark: AnyBenchmark, name: str, inputs: ViewInputs, paths: Sequence[Path]) -> None:
    """One of these two, or one of the benchmark's own."""
    if name == f"{benchmark.target}_scores":
        figure = scores_figure(inputs.leaderboard)
    elif name == f"{benchmark.target}_steps":
        figure = steps_figure(inputs.leaderboard, inputs.models)
    else:
        figure = required(benchmark.figures).draw(name, inputs)
    save_figure(figure, paths)


def scores_figure(leaderboard: Leaderboard) -> Figure:
    metrics = _shown_metrics(leaderboard)
    if not metrics:
        return empty_figure(leaderboard, SCORES_TITLE)
    entries = leaderboard.in_order
    columns = min(len(metrics), SCORE_PANELS_PER_ROW)
    rows = math.ceil(len(metrics) / SCORE_PANELS_PER_ROW)
    figure = titled_figure(
        leaderboard, entries, 2 + 2.3 * columns, 0.6 + rows * (0.8 + 0.22 * len(entries)), SCORES_TITLE, metrics
    )
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for panel, metric in zip(panels, metrics, strict=False):
        _draw_metric(panel, leaderboard, metric)
    for panel in panels[len(metrics) :]:
        panel.set_axis_off()
    panels[0].set_yticks(range(len(entries)), [label_of(leaderboard, entry) for entry in entries])
    panels[0].set_ylim(len(entries) - 0.5, -0.5)
    return figure


def steps_figure(leaderboard: Leaderboard, models: Sequence[Model]) -> Figure:
    metrics = _shown_metrics(leaderboard)
    if not metrics:
        return empty_figure(leaderboard, "scores over steps")
    rivals = [model for model in models if not model.in_tables.is_control]
    rows = math.ceil(len(metrics) / STEP_PANELS_PER_ROW)
    figure = titled_figure(leaderboard, leaderboard.rivals, 11, 0.6 + 2.3 * rows, STEPS_TITLE, metrics=())
    panels = figure.subplots(rows, min(len(metrics), STEP_PANELS_PER_ROW), squeeze=False).ravel()
    lines: dict[str, Artist] = {}
    for panel, metric in zip(panels, metrics, strict=False):
        for model in rivals:
            line = _draw_model(panel, leaderboard, model, metric)
            if line:
                lines[model.name] = line
        _set_title(panel, metric)
        panel.set_xlabel("Step")
        panel.locator_params(axis="x", nbins=4, integer=True)
        panel.grid(alpha=0.3)
    for panel in panels[len(metrics) :]:
        panel.set_axis_off()
    shown = [model for model in rivals if model.name in lines]
    labels = [label_of(leaderboard, model.in_tables) for model in shown]
    figure.legend([lines[model.name] for model in shown], labels, loc="outside right center", frameon=False)
    return figure


def _shown_metrics(leaderboard: Leaderboard) -> list[Metric]:
    """The one that ranks comes first."""
    metrics = [metric for metric in leaderboard.metrics if not metric.describes_judge]
    return sorted(metrics, key=lambda metric: metric is not leaderboard.ranked_by)


def _set_title(panel: Axes, metric: Metric) -> None:
    panel.set_title(f"{metric.name} {'↑' if metric.higher_is_better else '↓'}", fontsize=9)


def _draw_metric(panel: Axes, leaderboard: Leaderboard, metric: Metric) -> None:
    points: dict[Entry, tuple[float, int]] = {}
    for position, entry in enumerate(leaderboard.in_order):
        value = entry.raw(metric)
        if value is None:
            continue
        # On a metric without a ceiling, such as PSNR, the ground truth's own score would flatten the rest.
        if entry.name == TRUTH_CONTROL and metric.high == math.inf and not metric.is_plugin:
            panel.text(1, position, f"{value:.0f} →", transform=panel.get_yaxis_transform(), ha="right")
            continue
        points[entry] = (value, position)
    # One call for all points and one for all bars: an artist for each is slow with many generators.
    bars = {entry: bounds for entry in points if (bounds := entry.interval(metric))}
    if bars:
        lows, highs = zip(*bars.values(), strict=True)
        colours = [colour_of(leaderboard, entry) for entry in bars]
        panel.hlines([points[entry][1] for entry in bars], lows, highs, colors=colours, linewidth=1.5)
    unranked = leaderboard.unranked(metric)
    ranked = [entry for entry in leaderboard.rivals if entry.name not in unranked]
    others = [entry for entry in leaderboard.rivals if entry.name in unranked]
    for marker, group in {"o": ranked, "x": others, "s": leaderboard.controls}.items():
        if shown := [entry for entry in group if entry in points]:
            values, positions = zip(*(points[entry] for entry in shown), strict=True)
            panel.scatter(values, positions, 25, [colour_of(leaderboard, entry) for entry in shown], marker=marker)
    _set_title(panel, metric)
    low, high = panel.get_xlim()
    slack = 10 ** (1 - metric.digits) - (high - low)
    if slack > 0:  # never magnify digits that are not even printed
        panel.set_xlim(low - slack / 2, high + slack / 2)
    panel.grid(axis="x", alpha=0.3)
    panel.locator_params(axis="x", nbins=4)


def _draw_model(panel: Axes, leaderboard: Leaderboard, model: Model, metric: Metric) -> Artist | None:
    colour = colour_of(leaderboard, model.in_tables)
    if not model.steps:
        level = model.in_tables.raw(metric)
        return None if level is None else panel.axhline(level, color=colour, linestyle="--", linewidth=1)
    steps, means, lows, highs = [], [], [], []
    for step in model.steps:
        mean, spread = model.checkpoints[step].raw(metric), model.checkpoints[step].spread(metric) or 0.0
        if mean is not None:
            steps.append(step)
            means.append(mean)
            lows.append(mean - spread)
            highs.append(mean + spread)
    if not steps:
        return None
    panel.fill_between(steps, lows, highs, color=colour, alpha=0.2, linewidth=0)
    width = 2.5 if model.in_tables.style.highlight else 1.5
    return panel.plot(steps, means, "o-", color=colour, markersize=4, linewidth=width)[0]
