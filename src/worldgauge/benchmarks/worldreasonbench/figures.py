"""Static outcome against dynamic reasoning, one point per generator."""

from matplotlib.figure import Figure

from worldgauge.benchmarks.worldreasonbench.metrics import METRICS
from worldgauge.leaderboard.plotting import colour_of, empty_figure, label_of, titled_figure
from worldgauge.leaderboard.ranking import Standings

STATIC, DYNAMIC = METRICS["static_outcome_score"], METRICS["dynamic_reasoning_score"]
MARKERS = "os^Dv"
TITLE = "static against dynamic reasoning"


def reasoning_figure(standings: Standings) -> Figure:
    points = []
    for entry in standings.in_order:
        x, y = entry.raw(STATIC), entry.raw(DYNAMIC)
        if x is not None and y is not None:
            points.append((entry, x, y))
    if not points:
        return empty_figure(standings, TITLE)
    figure = titled_figure(standings, [entry for entry, _, _ in points], 6.6, 4.6, TITLE)
    panel = figure.subplots()
    panel.plot([0, 1], [0, 1], color="0.7", linestyle="--", linewidth=1)
    markers = {}
    for number, (entry, x, y) in enumerate(points):
        colour, marker = colour_of(standings, entry), MARKERS[number % len(MARKERS)]
        panel.plot(entry.interval(STATIC) or [x, x], [y, y], color=colour, alpha=0.4)
        panel.plot([x, x], entry.interval(DYNAMIC) or [y, y], color=colour, alpha=0.4)
        [markers[entry]] = panel.plot(x, y, marker, color=colour, fillstyle="none", markeredgewidth=2)
    panel.text(1, 0.02, "below the line: right outcome, wrong process", ha="right", color="0.4")
    panel.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel=STATIC.name, ylabel=DYNAMIC.name)
    figure.legend(
        markers.values(), [label_of(standings, entry) for entry in markers], loc="outside right center", frameon=False
    )
    return figure
