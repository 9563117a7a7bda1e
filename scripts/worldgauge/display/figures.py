"""What all figures share: their style, title, warnings, colours and files."""

import textwrap
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from worldgauge.display.standings import Entry, Standings
from worldgauge.outputs import replacing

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

matplotlib.rcParams.update(STYLE)


def titled_figure(standings: Standings, entries: list[Entry], width: float, height: float, title: str) -> Figure:
    """Warnings about the entries stand below it."""
    lines = []
    for warning in standings.warnings_about(entries):
        lines += textwrap.wrap(warning.text, int(width * LETTERS_PER_INCH))
    figure = Figure(figsize=(width, height + 0.15 * len(lines)), layout="constrained")
    figure.suptitle(f"{standings.scheme.name}: {title}")
    if lines:
        figure.supxlabel("\n".join(lines), fontsize=7.5, color="darkred")
    return figure


def empty_figure(standings: Standings, title: str) -> Figure:
    figure = titled_figure(standings, [], 6, 1.2, title)
    figure.text(0.5, 0.4, "No generator has any of these scores.", ha="center", color="0.4")
    return figure


def colour_of(standings: Standings, entry: Entry) -> Any:
    if entry.is_control:
        return "0.45"
    return matplotlib.colormaps["tab20"](COLOURS[standings.rivals.index(entry) % len(COLOURS)])


def label_of(entry: Entry) -> str:
    name = entry.name if len(entry.name) <= LONGEST_LABEL else f"{entry.name[:15]}…{entry.name[-16:]}"
    return f"{name} (imported)" if entry.source == "imported" else name


def save_figure(figure: Figure, paths: Iterable[Path]) -> None:
    for path in paths:
        with replacing(path) as scratch, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks shows as boxes
            figure.savefig(scratch, dpi=150, metadata={"CreationDate": None} if path.suffix == ".pdf" else None)
