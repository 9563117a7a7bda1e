"""Things whose state runs from 0 to 1, drawn straight ahead in a panorama."""

from collections.abc import Callable

import cv2
import numpy as np

from worldgauge.example.scenery import AHEAD, HORIZON

Subject = Callable[[np.ndarray, float], None]
INK = (40, 50, 60)


def beaker(world: np.ndarray, state: float) -> None:
    """A blue machine whose glass beaker fills with red liquid."""
    _machine(world, (40, 90, 170))
    left, right, top, bottom = AHEAD - 34, AHEAD + 34, HORIZON - 25, HORIZON + 70
    cv2.rectangle(world, (left, top), (right, bottom), (225, 235, 240), -1)
    cv2.rectangle(world, (left, bottom - int(4 + 80 * state)), (right, bottom), (200, 25, 35), -1)
    outline = np.array([(left - 7, top - 5), (left, top), (left, bottom), (right, bottom), (right, top)])
    cv2.polylines(world, [outline], False, INK, 3, cv2.LINE_AA)


def balloon(world: np.ndarray, state: float) -> None:
    """A purple machine that inflates a yellow balloon."""
    _machine(world, (110, 50, 150))
    neck, radius = HORIZON + 62, int(8 + 30 * state)
    cv2.rectangle(world, (AHEAD - 7, neck - 3), (AHEAD + 7, neck + 14), (190, 190, 200), -1)
    centre = (AHEAD, neck - int(radius * 1.15))
    cv2.ellipse(world, centre, (radius, int(radius * 1.15)), 0, 0, 360, (250, 205, 20), -1, cv2.LINE_AA)
    cv2.circle(world, (centre[0] - radius // 3, centre[1] - radius // 2), radius // 6, (255, 250, 220), -1)


def _machine(world: np.ndarray, colour: tuple[int, int, int]) -> None:
    """The part of a subject that never changes, by which it can be recognised."""
    cv2.rectangle(world, (AHEAD - 100, HORIZON - 100), (AHEAD + 100, HORIZON + 105), colour, -1)
    cv2.rectangle(world, (AHEAD - 100, HORIZON - 100), (AHEAD + 100, HORIZON + 105), INK, 3)
    cv2.rectangle(world, (AHEAD - 50, HORIZON - 38), (AHEAD + 50, HORIZON + 76), (25, 30, 40), -1)
    for x in (AHEAD - 62, AHEAD, AHEAD + 62):
        cv2.circle(world, (x, HORIZON - 70), 21, (245, 245, 235), -1, cv2.LINE_AA)
        cv2.circle(world, (x, HORIZON - 70), 21, INK, 2, cv2.LINE_AA)
        cv2.line(world, (x, HORIZON - 70), (x + 11, HORIZON - 83), INK, 2, cv2.LINE_AA)
    for y in range(HORIZON - 25, HORIZON + 80, 24):
        cv2.circle(world, (AHEAD - 75, y), 8, (90, 220, 120), -1, cv2.LINE_AA)
        cv2.rectangle(world, (AHEAD + 62, y - 4), (AHEAD + 90, y + 4), (210, 210, 215), -1)
    for x in range(AHEAD - 90, AHEAD + 90, 12):
        cv2.line(world, (x, HORIZON + 86), (x + 5, HORIZON + 98), INK, 3)
