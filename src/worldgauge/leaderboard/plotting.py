"""What all figures share: their style, title, warnings, colours and files."""

import textwrap
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from worldgauge.io.outputs import replacing
from worldgauge.leaderboard.caveats import coverage_notes, interval_notes, omission_notes, unranked_notes
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.notes import Note
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric

# Names are text, never mathematics; fonts are embedded as TrueType, which publishers ask for.
STYLE: Any = {
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
# Of the tab20 map: the strong colours, then the pale ones. Its greys are left to the controls.
COLOURS = (0, 2, 4, 6, 8, 10, 12, 16, 18, 1, 3, 5, 7, 9, 11, 13, 17, 19)
LONGEST_LABEL = 32
LETTERS_PER_INCH = 16
LEGEND_INCHES = 0.19  # for each entry
DOTS_PER_INCH, MOST_DOTS = 150, 12_000  # along a side

matplotlib.rcParams.update(STYLE)


def titled_figure(
    leaderboard: Leaderboard,
    entries: list[Entry],
    width: float,
    height: float,
    title: str,
    metrics: Sequence[Metric] | None = None,
) -> Figure:
    """A figure that is high enough for a legend of the entries, with the notes that qualify them below it.

    `metrics` are those that it shows with their intervals; by default, all of the benchmark's own.
    """
    if metrics is None:
        metrics = [metric for metric in leaderboard.metrics if not metric.is_plugin and not metric.describes_judge]
    notes: list[Note] = []
    if entries:
        notes += [*leaderboard.notes(), *unranked_notes(leaderboard)]
        notes += coverage_notes(leaderboard, entries, metrics)
        notes += interval_notes(entries, metrics) + omission_notes(leaderboard, entries)
    lines = [line for note in notes for line in textwrap.wrap(note.text, int(width * LETTERS_PER_INCH))]
    # A legend is centred on the whole figure, and has to clear the lines at both ends.
    height = max(height + 0.15 * len(lines), LEGEND_INCHES * len(entries) + 0.3 * len(lines) + 0.4)
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(f"{leaderboard.metric_set.name}: {title}")
    if lines:
        is_warning = any(note.kind != "remark" for note in notes)
        figure.supxlabel("\n".join(lines), fontsize=7.5, color="darkred" if is_warning else "0.3")
    return figure


def empty_figure(leaderboard: Leaderboard, title: str) -> Figure:
    figure = titled_figure(leaderboard, [], 6, 1.2, title)
    figure.text(0.5, 0.4, "No generator has any of these scores.", ha="center", color="0.4")
    return figure


def colour_of(leaderboard: Leaderboard, entry: Entry) -> Any:
    """A generator has the same colour in all of a benchmark's figures."""
    if entry.is_control:
        return "0.45"
    position = [rival.name for rival in leaderboard.rivals].index(entry.name)
    return matplotlib.colormaps["tab20"](COLOURS[position % len(COLOURS)])


def label_of(leaderboard: Leaderboard, entry: Entry) -> str:
    name = entry.label if len(entry.label) <= LONGEST_LABEL else f"{entry.label[:15]}…{entry.label[-16:]}"
    tags = []
    if entry.source == "imported":
        tags.append("imported")
    if not entry.is_control and entry.name in leaderboard.unranked():
        tags.append("not ranked")
    if entry.is_partial:
        tags.append(entry.coverage)
    return f"{name} ({', '.join(tags)})" if tags else name


def save_figure(figure: Figure, paths: Iterable[Path]) -> None:
    """Without a date, so that the same scores give the same bytes."""
    dpi = min(DOTS_PER_INCH, MOST_DOTS / max(figure.get_size_inches()))
    for path in sorted(paths):  # each drawing nudges the layout, so their order shows in the bytes
        with replacing(path) as scratch, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks shows as boxes
            figure.savefig(scratch, dpi=dpi, metadata={"CreationDate": None} if path.suffix == ".pdf" else None)
