"""What all figures share: their size and type, each model's colour, their labels and legend, and their files.

A figure is made at the size at which a paper prints it. It has no title and no notes, which belong in its caption.
"""

import logging
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from worldgauge.io.outputs import replacing
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.typesetting import code_point
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric
from worldgauge.settings.layout import FigureLayout

log = logging.getLogger(__name__)

# In inches. The widths are CVPR's. The heights leave room for a caption, also when scaled to NeurIPS's 5.5 inches.
WIDTHS = {"column": 3.25, "page": 6.875}
MOST_HEIGHTS = {"column": 4.6, "page": 8.0}
POINTS = 9  # of all text, which is still 7.2 points when a figure for CVPR's page is scaled to NeurIPS's
LINE = 1.1 * POINTS / 72  # the height of a line of text
LINE_SPACING = 1.0  # sets the lines of one label closer than that, so that they read as one
FONTS = ["STIXGeneral", "DejaVu Sans"]  # both come with Matplotlib, and the first matches the papers' Times
STYLE: Any = {
    "text.parse_math": False,  # names are text, never mathematics
    "pdf.fonttype": 42,  # TrueType, which publishers ask for
    "font.family": FONTS,
    "font.size": POINTS,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.labelpad": 2,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
    "lines.markeredgewidth": 0.9,
    "xtick.major.size": 2,
    "ytick.major.size": 2,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
}
# Okabe and Ito's palette for colour-blind readers, without its yellow, which is faint on paper.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^DvPXp"  # one more than the colours, so that 56 models differ in one or the other
DASHES = ("-", "-.", (0, (6, 1.5)), (0, (4, 1, 1, 1, 1, 1)))  # one for each round through the colours
GREY = "#808080"  # for controls and published rows
HOLLOW = "#ffffff99"  # which hides no other marker altogether
CONTROL_MARKERS = "x+1*2"
NO_BREAK = "\N{NO-BREAK SPACE}"
LEGEND_LABEL, LEGEND_HANDLE = 2.7, 0.5  # widths in inches
PDF_DOTS, PNG_DOTS, MOST_DOTS = 300, 200, 12_000  # for each inch, and along a side

matplotlib.style.use(["default", STYLE])  # a user's matplotlibrc would change the size and the bytes


@dataclass(frozen=True)
class Look:
    """How one row is drawn, in every figure."""

    colour: str
    marker: str
    dashes: Any = "-"

    def line(self, is_ranked: bool = True) -> dict[str, Any]:
        """The arguments of `plot`. A score that takes no rank has a hollow marker."""
        face = self.colour if is_ranked else HOLLOW
        return {"color": self.colour, "marker": self.marker, "linestyle": self.dashes, "markerfacecolor": face}


def look_of(leaderboard: Leaderboard, entry: Entry, layout: FigureLayout) -> Look:
    if entry.is_published:
        return Look(GREY, "d", ":")
    if entry.is_control:
        position = [control.name for control in leaderboard.controls].index(entry.name)
        return Look(GREY, CONTROL_MARKERS[position % len(CONTROL_MARKERS)], ":")
    position = layout.with_models(rival.name for rival in leaderboard.rivals).colour_order.index(entry.name)
    rounds, colour = divmod(position, len(COLOURS))
    return Look(COLOURS[colour], MARKERS[position % len(MARKERS)], DASHES[rounds % len(DASHES)])


def is_unranked(leaderboard: Leaderboard, entry: Entry, metric: Metric) -> bool:
    """Controls and published rows take no rank either, but their grey says so."""
    return not (entry.is_control or entry.is_published or leaderboard.competes(entry, metric))


# Text


def name_of(leaderboard: Leaderboard, entry: Entry) -> str:
    """Its label, and its name too if another row has that label."""
    is_shared = sum(other.label == entry.label for other in leaderboard.entries) > 1
    return f"{entry.label} [{entry.name}]" if is_shared and not entry.is_published else entry.label


def label_of(leaderboard: Leaderboard, entry: Entry, metrics: Sequence[Metric], beside_published: bool = False) -> str:
    """With what a reader must know of the row, in a figure of these metrics."""
    tags = []
    if entry.source == "imported":
        tags.append("imported")
    if all(is_unranked(leaderboard, entry, metric) for metric in metrics):
        tags.append("not ranked")
    whole = leaderboard.metric_set.published_items
    if entry.is_partial:
        tags.append(entry.coverage.replace(" ", NO_BREAK))
    elif beside_published and (entry.item_count or whole) < whole:
        tags.append(f"{entry.item_count}{NO_BREAK}of{NO_BREAK}{whole}")
    if entry.is_best_of_several:
        tags.append("best step")
    name = name_of(leaderboard, entry)
    return f"{name} ({', '.join(tags)})" if tags else name


def axis_label(metric: Metric) -> str:
    scale = f" ({metric.scale})" if metric.unit or metric.low > 0 else ""  # the ticks show any other
    return f"{metric.short or metric.name}{scale}{NO_BREAK}{'↑' if metric.higher_is_better else '↓'}"


def wrapped(text: str, inches: float) -> str:
    """All of the text, in lines of at most this width. A word is split only if it is wider than a line."""
    text = "".join(map(_printable, unicodedata.normalize("NFC", re.sub(r"[ \t\r\n]+", " ", text))))
    lines = [""]
    for word in re.split(r"(?<=[ /_-])", text):
        for piece in [word] if width_of(word.rstrip()) <= inches else word:
            if lines[-1] and width_of((lines[-1] + piece).rstrip()) > inches:
                lines.append("")
            lines[-1] += piece
    return "\n".join(line.strip() for line in lines)


@cache
def width_of(text: str) -> float:
    """Of its longest line, in inches."""
    font = FontProperties(family=FONTS, size=POINTS)
    return max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n")) / 72


def height_of(text: str) -> float:
    return LINE * (1 + text.count("\n"))


@cache
def _printable(character: str) -> str:
    """One that the fonts lack is shown by its code point, as in LaTeX's tables. Boxes would all look alike."""
    fonts = [get_font(findfont(FontProperties(family=family))) for family in FONTS]
    return character if any(font.get_char_index(ord(character)) for font in fonts) else code_point(character)


# The figure and its files


def paper_figure(layout: FigureLayout, height: float, legend: Sequence[tuple[Artist, str]] = ()) -> Figure:
    """`height` is that of the panels with their labels. The legend is added below them."""
    width = WIDTHS[layout.width]
    figure = Figure(figsize=(width, height), layout="constrained")
    if legend:
        labels = [wrapped(label, LEGEND_LABEL) for _, label in legend]
        columns = max(1, int(width / (max(map(width_of, labels)) + LEGEND_HANDLE)))
        spacing: Any = {"borderpad": 0, "columnspacing": 1, "handletextpad": 0.5, "labelspacing": 0.3}
        handles = [handle for handle, _ in legend]
        drawn = figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False, **spacing)
        _set_line_spacing(figure)
        figure.set_figheight(height + drawn.get_window_extent().height / figure.dpi + 0.1)
    return figure


def _set_line_spacing(figure: Figure) -> None:
    """No style can set it."""
    for text in figure.findobj(Text):
        text.set_linespacing(LINE_SPACING)


def legend_entry(
    leaderboard: Leaderboard, entry: Entry, metrics: Sequence[Metric], look: Look, beside_published: bool = False
) -> tuple[Line2D, str]:
    is_ranked = not all(is_unranked(leaderboard, entry, metric) for metric in metrics)
    return sample_line(**look.line(is_ranked)), label_of(leaderboard, entry, metrics, beside_published)


def sample_line(**style: Any) -> Line2D:
    """For a legend."""
    return Line2D([], [], **style)


def interval_key() -> tuple[Line2D, str]:
    return sample_line(color="0.3"), "95% interval"


def unranked_key() -> tuple[Line2D, str]:
    return sample_line(**Look("0.3", "o", "none").line(is_ranked=False)), "Hollow: not ranked"


def save_figure(figure: Figure | None, layout: FigureLayout, paths: Iterable[Path]) -> None:
    """Without a date, so that the same scores give the same bytes.

    A rule declares its files before any score is known. So with nothing to show they are blank, and the author is told.
    """
    paths = sorted(paths)  # each drawing nudges the layout, so their order shows in the bytes
    name = paths[0].stem
    if figure is None:
        log.warning("Leave the figure %s out of your paper. No generator has its scores, so it is blank.", name)
        figure = Figure(figsize=(WIDTHS[layout.width], LINE))
    elif figure.get_figheight() > MOST_HEIGHTS["page"]:
        log.warning("The figure %s is too high for a page. Choose fewer metrics, cases or generators.", name)
    _set_line_spacing(figure)
    for path in paths:
        is_pdf = path.suffix == ".pdf"
        dpi = PDF_DOTS if is_pdf else min(PNG_DOTS, MOST_DOTS / figure.get_figheight())
        with replacing(path) as scratch:
            figure.savefig(scratch, dpi=dpi, metadata={"CreationDate": None} if is_pdf else None)
