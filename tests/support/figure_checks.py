"""Reads what a figure shows, and what its PDF holds."""

import re
import zlib
from itertools import combinations

from matplotlib.colors import to_hex
from matplotlib.text import Text


def shown_texts(figure):
    """Those that are drawn, once the figure has been saved. An axis also keeps labels for ticks outside its range."""
    hidden = set()
    for axis in (axis for panel in figure.axes for axis in (panel.xaxis, panel.yaxis)):
        low, high = sorted(axis.get_view_interval())
        ticks = [*axis.majorTicks, *axis.minorTicks]
        drawn = axis.get_major_ticks() if axis.axes.axison else []
        hidden |= {tick.label1 for tick in ticks if tick not in drawn or not low <= tick.get_loc() <= high}
    return [text for text in figure.findobj(Text) if text.get_visible() and text.get_text() and text not in hidden]


def words(figure):
    """Each of its texts, on one line."""
    figure.draw_without_rendering()
    return [" ".join(text.get_text().replace("-\n", "-").split()) for text in shown_texts(figure)]


def misplaced(figure):
    """The texts that run over the figure's edge, or into each other."""
    figure.draw_without_rendering()
    boxes = [(text.get_text(), text.get_window_extent().padded(-0.5)) for text in shown_texts(figure)]
    outside = [text for text, box in boxes if not (figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max))]
    return outside + [(one[0], other[0]) for one, other in combinations(boxes, 2) if one[1].overlaps(other[1])]


def points(panel):
    """By label, in a figure of scores: the score, its colour, and whether its marker is filled."""
    first = panel.figure.axes[0]
    labels = {
        row: " ".join(text.get_text().split())
        for row, text in zip(first.get_yticks(), first.get_yticklabels(), strict=True)
    }
    return {
        labels[line.get_ydata()[0]]: (
            line.get_xdata()[0],
            to_hex(line.get_color()),
            line.get_markerfacecolor() == line.get_color(),
        )
        for line in panel.lines
        if len(line.get_xdata()) == 1
    }


def pdf_inches(path):
    box = re.search(rb"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+) \]", path.read_bytes())
    return float(box[1]) / 72, float(box[2]) / 72


def pdf_page(path):
    """Its drawing commands."""
    return zlib.decompress(re.search(rb"stream\n(.*?)\nendstream", path.read_bytes(), re.DOTALL)[1]).decode("latin-1")


def pdf_font_sizes(path):
    return {float(size) for size in re.findall(r"/F\d+ ([\d.]+) Tf", pdf_page(path))}


def pdf_colours(path):
    """Of its lines, without black, white and grey."""
    found = re.findall(r"([\d.]+)\s([\d.]+)\s([\d.]+)\sRG", pdf_page(path))
    return {to_hex([float(part) for part in colour]) for colour in found}


def embeds_its_fonts(path):
    data = path.read_bytes()
    return b"/Type3" not in data and data.count(b"/FontFile2") == data.count(b"/Type /FontDescriptor") > 0
