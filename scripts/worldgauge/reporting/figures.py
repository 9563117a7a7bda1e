"""The figures, as Matplotlib objects."""

import math
import textwrap
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from worldgauge.outputs import replacing
from worldgauge.reporting.paper_tables import TRUTH
from worldgauge.reporting.phase_curves import TIMES
from worldgauge.reporting.standings import Entry, Standings

# Names are text, never mathematics; fonts are embedded as TrueType, which publishers ask for.
STYLE: Any = {
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
PANELS_PER_ROW = 4
COLOURS = [index for pale in (0, 1) for index in range(pale, 20, 2) if index // 2 != 7]  # grey is for controls
LONGEST_LABEL = 32
CONTROL_DASHES = (":", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))

matplotlib.rcParams.update(STYLE)


def scores_figure(standings: Standings) -> Figure | None:
    main, entries = standings.ranked_by, standings.in_order
    metrics = sorted((m for m in standings.metrics if m.group != "agreement"), key=lambda metric: metric is not main)
    if not metrics:
        return None
    columns, rows = min(len(metrics), PANELS_PER_ROW), math.ceil(len(metrics) / PANELS_PER_ROW)
    figure = _figure(
        standings,
        entries,
        2 + 2.3 * columns,
        0.6 + rows * (0.8 + 0.22 * len(entries)),
        "scores, with 95% intervals where there are per-clip data",
    )
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for panel, metric in zip(panels, metrics, strict=False):
        for position, entry in enumerate(entries):
            if metric.high == np.inf and entry.name == TRUTH:  # its PSNR of 99 would flatten the rest
                panel.text(
                    1,
                    position,
                    f"{entry.raw(metric) or np.nan:.0f} →",
                    transform=panel.get_yaxis_transform(),
                    ha="right",
                )
                continue
            if bounds := entry.interval(metric):
                panel.plot(bounds, [position] * 2, color=_colour(standings, entry), linewidth=1.5)
            if (value := entry.raw(metric)) is not None:
                panel.plot(
                    value, position, "s" if entry.is_control else "o", color=_colour(standings, entry), markersize=5
                )
        panel.set_title(f"{metric.name} {'↑' if metric.higher_is_better else '↓'}", fontsize=9)
        low, high = panel.get_xlim()
        if (slack := 10 ** (1 - metric.digits) - (high - low)) > 0:  # never magnify digits that are not even printed
            panel.set_xlim(low - slack / 2, high + slack / 2)
        panel.grid(axis="x", alpha=0.3)
        panel.locator_params(axis="x", nbins=4)
    for panel in panels[len(metrics) :]:
        panel.set_axis_off()
    panels[0].set_yticks(range(len(entries)), list(map(_label, entries)))
    panels[0].set_ylim(len(entries) - 0.5, -0.5)
    return figure


def phases_figure(standings: Standings, curves: Mapping[str, Mapping[str, np.ndarray]]) -> Figure | None:
    # The ground truth's own PSNR of 99 would flatten every other curve.
    entries = [e for e in standings.in_order if e.name != TRUTH and any(e.name in own for own in curves.values())]
    if not entries:
        return None
    figure = _figure(standings, entries, 2 + 4 * len(curves), 3.6, "likeness to the ground truth, frame by frame")
    drawn, controls = {}, [entry for entry in entries if entry.is_control]
    for panel, (quantity, by_generator) in zip(
        figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True
    ):
        for entry in (entry for entry in entries if entry.name in by_generator):
            dashes = CONTROL_DASHES[controls.index(entry)] if entry.is_control else "-"
            [drawn[_label(entry)]] = panel.plot(
                TIMES, by_generator[entry.name], color=_colour(standings, entry), linestyle=dashes
            )
        panel.axvspan(1, 2, color="0.93", zorder=0)
        panel.set_xticks([0.5, 1.5, 2.5], ["Visible", "Disappeared", "Reappear"])
        panel.tick_params(axis="x", length=0)
        panel.set(xlim=(0, 3), ylabel={"PSNR": "PSNR (dB) ↑", "LPIPS": "LPIPS ↓"}.get(quantity, f"{quantity} ↑"))
    figure.legend(drawn.values(), drawn.keys(), loc="outside right center", frameon=False)
    return figure


def reasoning_figure(standings: Standings) -> Figure | None:
    sides = [standings.scheme.metrics.get(name) for name in ("static_outcome_score", "dynamic_reasoning_score")]
    static, dynamic = sides
    if not static or not dynamic or static not in standings.metrics or dynamic not in standings.metrics:
        return None
    entries = [entry for entry in standings.in_order if None not in (entry.raw(static), entry.raw(dynamic))]
    figure = _figure(standings, entries, 6.6, 4.6, "static against dynamic reasoning")
    panel, drawn = figure.subplots(), {}
    panel.plot([0, 1], [0, 1], color="0.7", linestyle="--", linewidth=1)
    for number, entry in enumerate(entries):
        if (x := entry.raw(static)) is not None and (y := entry.raw(dynamic)) is not None:
            colour = _colour(standings, entry)
            panel.plot(
                entry.interval(static) or [x, x],
                [y, y],
                [x, x],
                entry.interval(dynamic) or [y, y],
                color=colour,
                alpha=0.4,
            )
            [drawn[_label(entry)]] = panel.plot(
                x, y, "os^Dv"[number % 5], color=colour, fillstyle="none", markeredgewidth=2
            )
    panel.text(1, 0.02, "below the line: right outcome, wrong process", ha="right", color="0.4")
    panel.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel=static.name, ylabel=dynamic.name)
    figure.legend(drawn.values(), drawn.keys(), loc="outside right center", frameon=False)
    return figure


def save(figure: Figure, stem: Path) -> list[Path]:
    paths = [stem.with_name(f"{stem.name}.{suffix}") for suffix in ("pdf", "png")]
    for path in paths:
        with replacing(path) as scratch, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks shows as boxes
            figure.savefig(scratch, dpi=150, metadata={"CreationDate": None} if path.suffix == ".pdf" else None)
    return paths


def _figure(standings: Standings, entries: list[Entry], width: float, height: float, title: str) -> Figure:
    lines = [line for warning in standings.warnings_about(entries) for line in textwrap.wrap(warning, int(width * 16))]
    figure = Figure(figsize=(width, height + 0.15 * len(lines)), layout="constrained")
    figure.suptitle(f"{standings.scheme.name}: {title}")
    if lines:
        figure.supxlabel("\n".join(lines), fontsize=7.5, color="darkred")
    return figure


def _colour(standings: Standings, entry: Entry) -> Any:
    if entry.is_control:
        return "0.45"
    return matplotlib.colormaps["tab20"](COLOURS[standings.rivals.index(entry) % len(COLOURS)])


def _label(entry: Entry) -> str:
    name = entry.name if len(entry.name) <= LONGEST_LABEL else f"{entry.name[:15]}…{entry.name[-16:]}"
    return name + " (imported)" * (entry.source == "imported")
