"""Draws a strip of frames: one row for each model, under the ground truth, with the cases side by side.

Everything is placed in inches from the top left corner, since the frames must keep their shape and their gaps.
"""

import math
from dataclasses import dataclass
from itertools import groupby, pairwise

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from worldgauge.leaderboard.plotting import LINE, MOST_HEIGHTS, WIDTHS, height_of, width_of, wrapped
from worldgauge.report.strip_frames import Frames, Strip, StripCase
from worldgauge.settings.layout import FigureLayout

LABEL_WIDTHS = {"column": 0.8, "page": 1.15}
MARGIN, FRAME_GAP, CASE_GAP = 0.03, 0.015, 0.08
GOOD_FRAME, LEAST_FRAME = 0.8, 0.3  # widths
SCALES = [percent / 100 for percent in range(100, 15, -5)]


@dataclass(frozen=True)
class _Row:
    label: str  # in lines
    frames: list[Frames | None]  # for each case of its band

    def height(self, frame_height: float) -> float:
        return max(frame_height, height_of(self.label) + MARGIN) + FRAME_GAP


class _Sheet:
    """One way to lay a strip out: with so many cases side by side, and frames of at most this share of their room."""

    def __init__(self, strip: Strip, layout: FigureLayout, shape: float, across: int, scale: float = 1) -> None:
        """`shape` is a frame's height over its width."""
        self.width, self._count = WIDTHS[layout.width], len(strip.cases[0].moments)
        self._names_cases = len(strip.cases) > 1
        groups = [strip.cases[start : start + across] for start in range(0, len(strip.cases), across)]
        self._bands = [(cases, _rows(strip, cases, LABEL_WIDTHS[layout.width])) for cases in groups]
        labels = max(width_of(row.label) for _, rows in self._bands for row in rows) + CASE_GAP
        room = (self.width - 2 * MARGIN - labels - CASE_GAP * (across - 1)) / across
        self._case_width = room * scale
        self._left = MARGIN + labels + across * (room - self._case_width) / 2
        self._pitch = (self._case_width + FRAME_GAP) / self._count
        self.frame_width = self._pitch - FRAME_GAP
        self._frame_height = self.frame_width * shape
        self.height = 2 * MARGIN - CASE_GAP + sum(self._band_height(*band) for band in self._bands)

    def draw(self) -> Figure:
        figure = Figure(figsize=(self.width, self.height))
        top = MARGIN
        for cases, rows in self._bands:
            lefts = [self._left + number * (self._case_width + CASE_GAP) for number in range(len(cases))]
            y = top + self._heading_height(cases)
            for case, left in zip(cases, lefts, strict=True):
                self._draw_headings(figure, case, left, y)
            for row in rows:
                middle = y + row.height(self._frame_height) / 2
                self._write(figure, self._left - CASE_GAP / 2, middle, row.label, "right")
                for frames, left in zip(row.frames, lefts, strict=True):
                    if frames:
                        self._draw_frames(figure, frames, left, middle)
                y += row.height(self._frame_height)
            top += self._band_height(cases, rows)
        return figure

    def _case_name(self, case: StripCase) -> str:
        return wrapped(f"Case {case.id}", self._case_width)

    def _heading_height(self, cases: list[StripCase]) -> float:
        return LINE + (max(height_of(self._case_name(case)) for case in cases) if self._names_cases else 0)

    def _band_height(self, cases: list[StripCase], rows: list[_Row]) -> float:
        return self._heading_height(cases) + sum(row.height(self._frame_height) for row in rows) + CASE_GAP

    def _draw_headings(self, figure: Figure, case: StripCase, left: float, bottom: float) -> None:
        """The phases where the case has any and their names fit, or else how far into the clips each frame is."""
        if self._names_cases:
            name = self._case_name(case)
            self._write(figure, left + self._case_width / 2, bottom - LINE - height_of(name) / 2, name)
        spans = [(name.capitalize(), len(list(own))) for name, own in groupby(each.phase for each in case.moments)]
        if not self._fit(spans):
            spans = [(f"{moment.share:.0%}", 1) for moment in case.moments]
        if not self._fit(spans):
            spans = [spans[0], ("", self._count - 2), spans[-1]]
        for text, count in spans:
            self._write(figure, left + (count * self._pitch - FRAME_GAP) / 2, bottom - LINE / 2, text)
            left += count * self._pitch

    def _fit(self, spans: list[tuple[str, int]]) -> bool:
        """Each heading is centred over its frames, and may use the room that its neighbours leave."""
        spare = [count * self._pitch - width_of(text) for text, count in spans]
        are_apart = all(one + other >= CASE_GAP for one, other in pairwise(spare))
        return all(text for text, _ in spans) and are_apart and min(spare[0], spare[-1]) >= 0

    def _draw_frames(self, figure: Figure, frames: Frames, left: float, middle: float) -> None:
        if frames.absence:
            x, y, width, height = self._box(left, middle, self._case_width)
            figure.add_artist(Rectangle((x, y), width, height, facecolor="0.92"))
            self._write(figure, left + self._case_width / 2, middle, frames.absence)
        for number, picture in enumerate(frames.pictures):
            panel = figure.add_axes(self._box(left + number * self._pitch, middle, self.frame_width))
            panel.imshow(picture, interpolation="lanczos")  # it keeps its own shape
            panel.set_axis_off()

    def _box(self, left: float, middle: float, width: float) -> tuple[float, float, float, float]:
        bottom = 1 - (middle + self._frame_height / 2) / self.height
        return left / self.width, bottom, width / self.width, self._frame_height / self.height

    def _write(self, figure: Figure, x: float, y: float, text: str, side: str = "center") -> None:
        figure.text(x / self.width, 1 - y / self.height, text, ha=side, va="center")


def strip_figure(strip: Strip, layout: FigureLayout) -> Figure:
    """With as many cases side by side as leave the frames a good size. If that is too high, the frames shrink."""
    clips = [frames for case in strip.cases for frames in [*case.given.values(), *case.generated.values()]]
    shapes = [frames.pictures[0].shape for frames in clips if frames.pictures]
    shape = sorted(height / width for height, width, _ in shapes)[len(shapes) // 2] if shapes else 9 / 16

    count = len(strip.cases)
    evenly = sorted({math.ceil(count / bands) for bands in range(1, count + 1)})
    sheets = [_Sheet(strip, layout, shape, across) for across in evenly]
    first = max((number for number, sheet in enumerate(sheets) if sheet.frame_width >= GOOD_FRAME), default=0)
    choices = [_Sheet(strip, layout, shape, across, scale) for across in evenly[first:] for scale in SCALES]
    legible = [sheet for sheet in choices if sheet.frame_width >= LEAST_FRAME] or choices[:1]
    fitting = [sheet for sheet in legible if sheet.height <= MOST_HEIGHTS[layout.width]]
    if fitting:
        return max(fitting, key=lambda sheet: sheet.frame_width).draw()
    return min(legible, key=lambda sheet: round(sheet.height, 3)).draw()


def _rows(strip: Strip, cases: list[StripCase], label_width: float) -> list[_Row]:
    given = dict.fromkeys(label for case in cases for label in case.given)
    rows = [_Row(label, [case.given.get(label) for case in cases]) for label in given]
    for model, label in strip.labels.items():
        is_shared = list(strip.labels.values()).count(label) > 1
        text = wrapped(f"{label} [{model}]" if is_shared else label, label_width)
        rows.append(_Row(text, [case.generated[model] for case in cases]))
    return rows
