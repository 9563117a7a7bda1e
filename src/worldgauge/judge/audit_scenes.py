"""The audit's clips: plain shapes, which any judge that is worth using tells apart."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

SIDE, FRAMES, FPS = 224, 64, 8
MIDDLE = SIDE // 2
ENDING = 54 / (FRAMES - 1)  # just over the last second, so that one frame a second still catches it
RED, GREEN, BLUE, BLACK = (220, 30, 30), (30, 160, 50), (30, 70, 220), (20, 20, 20)
DOT_PLACES = ((56, 56), (168, 168), (168, 56), (56, 168))

Scene = Callable[[np.ndarray, float], None]  # draws the picture at a time from 0 to 1


def _circle(image: np.ndarray, colour: tuple[int, int, int]) -> None:
    cv2.circle(image, (MIDDLE, MIDDLE), 55, colour, -1, cv2.LINE_AA)


def _square(image: np.ndarray, colour: tuple[int, int, int]) -> None:
    cv2.rectangle(image, (62, 62), (162, 162), colour, -1)


def _triangle(image: np.ndarray, colour: tuple[int, int, int]) -> None:
    cv2.fillConvexPoly(image, np.array([(MIDDLE, 50), (50, 170), (174, 170)]), colour, cv2.LINE_AA)


def _cross(image: np.ndarray, colour: tuple[int, int, int]) -> None:
    cv2.drawMarker(image, (MIDDLE, MIDDLE), colour, cv2.MARKER_TILTED_CROSS, 110, 18, cv2.LINE_AA)


def _rolling(across: int, down: int, image: np.ndarray, time: float) -> None:
    """Opposite directions cover the same places, so that only the order of the frames tells them apart."""
    way = round(170 * (time - 0.5))
    cv2.circle(image, (MIDDLE + across * way, MIDDLE + down * way), 22, RED, -1, cv2.LINE_AA)


def _counting(count: int, image: np.ndarray, time: float) -> None:
    for number, place in enumerate(DOT_PLACES[:count]):
        if time >= 0.15 * number:
            cv2.circle(image, place, 26, BLACK, -1, cv2.LINE_AA)


def _changing(at: float, first: Callable[[np.ndarray], object], then: Callable[[np.ndarray], object]) -> Scene:
    def draw(image: np.ndarray, time: float) -> None:
        (first if time < at else then)(image)

    return draw


RED_CIRCLE, GREEN_CIRCLE = partial(_circle, colour=RED), partial(_circle, colour=GREEN)
BLUE_SQUARE, RED_SQUARE = partial(_square, colour=BLUE), partial(_square, colour=RED)
GREEN_TRIANGLE, BLACK_CROSS = partial(_triangle, colour=GREEN), partial(_cross, colour=BLACK)
SCENES: dict[str, Scene] = {
    "left": partial(_rolling, -1, 0),
    "right": partial(_rolling, 1, 0),
    "up": partial(_rolling, 0, -1),
    "down": partial(_rolling, 0, 1),
    "circle-first": _changing(0.5, RED_CIRCLE, BLUE_SQUARE),
    "square-first": _changing(0.5, BLUE_SQUARE, RED_CIRCLE),
    "triangle-first": _changing(0.5, GREEN_TRIANGLE, BLACK_CROSS),
    "cross-first": _changing(0.5, BLACK_CROSS, GREEN_TRIANGLE),
    "one": partial(_counting, 1),
    "two": partial(_counting, 2),
    "three": partial(_counting, 3),
    "four": partial(_counting, 4),
    "turns-red": _changing(ENDING, BLUE_SQUARE, RED_SQUARE),
    "stays-blue": _changing(ENDING, BLUE_SQUARE, BLUE_SQUARE),
    "becomes-cross": _changing(ENDING, GREEN_CIRCLE, BLACK_CROSS),
    "stays-circle": _changing(ENDING, GREEN_CIRCLE, GREEN_CIRCLE),
}


def frames_of(scene: str) -> list[np.ndarray]:
    frames = [np.full((SIDE, SIDE, 3), 245, np.uint8) for _ in range(FRAMES)]
    for frame, time in zip(frames, np.linspace(0, 1, FRAMES), strict=True):
        SCENES[scene](frame, time)
    return frames
