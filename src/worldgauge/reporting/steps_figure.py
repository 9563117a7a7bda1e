"""Scores over training steps: one panel per metric, and one curve per model."""

import math
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from worldgauge.display.figures import colour_of, empty_figure, label_of, titled_figure
from worldgauge.display.models import Model, spread_of
from worldgauge.display.standings import Standings
from worldgauge.scoring.metric import Metric

PANELS_PER_ROW = 3
TITLE = "scores over steps; a band is ± one standard deviation between seeds, and a dashed line a model without steps"


def steps_figure(standings: Standings, models: Sequence[Model]) -> Figure:
    metrics = [metric for metric in standings.metrics if not metric.describes_judge]
    metrics.sort(key=lambda metric: metric is not standings.ranked_by)
    if not metrics:
        return empty_figure(standings, "scores over steps")
    rivals = [model for model in models if not model.in_tables.is_control]
    rows = math.ceil(len(metrics) / PANELS_PER_ROW)
    figure = titled_figure(standings, standings.rivals, 11, 0.6 + 2.3 * rows, TITLE, metrics=())
    panels = figure.subplots(rows, min(len(metrics), PANELS_PER_ROW), squeeze=False).ravel()
    lines: dict[str, Artist] = {}
    for panel, metric in zip(panels, metrics, strict=False):
        for model in rivals:
            line = _draw_model(panel, standings, model, metric)
            if line:
                lines[model.name] = line
        panel.set_title(f"{metric.name} {'↑' if metric.higher_is_better else '↓'}", fontsize=9)
        panel.set_xlabel("Step")
        panel.locator_params(axis="x", nbins=4, integer=True)
        panel.grid(alpha=0.3)
    for panel in panels[len(metrics) :]:
        panel.set_axis_off()
    shown = [model for model in rivals if model.name in lines]
    labels = [label_of(standings, model.in_tables) for model in shown]
    figure.legend([lines[model.name] for model in shown], labels, loc="outside right center", frameon=False)
    return figure


def _draw_model(panel: Axes, standings: Standings, model: Model, metric: Metric) -> Artist | None:
    colour = colour_of(standings, model.in_tables)
    if not model.steps:
        level = model.in_tables.raw(metric)
        return None if level is None else panel.axhline(level, color=colour, linestyle="--", linewidth=1)
    steps, means, lows, highs = [], [], [], []
    for step in model.steps:
        mean, spread = model.checkpoints[step].raw(metric), spread_of(model.checkpoints[step], metric) or 0.0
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
