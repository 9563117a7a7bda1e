"""Draws the example's clips, as the ground truth and as each simulated generator would make them.

A camera turns on the spot in a seeded panorama. It looks away from a subject, which changes meanwhile, and comes back.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

WIDTH, HEIGHT = 320, 180
FOCAL = 230.0
FRAMES, FPS = 49, 16
EXIT, REENTER = 17, 31
KNOWN_DEGREES = 88  # to either side; the camera sees further only while the subject is hidden

PANORAMA_WIDTH, PANORAMA_HEIGHT = 2160, 540
PIXELS_PER_RADIAN = PANORAMA_WIDTH / (2 * np.pi)
HORIZON = PANORAMA_HEIGHT // 2
AHEAD = PANORAMA_WIDTH // 2
INK = (40, 50, 60)


@dataclass(frozen=True)
class Shot:
    subject: Callable[[np.ndarray, float], None]  # draws it straight ahead in a panorama, in a state from 0 to 1
    seed: int
    turn_degrees: float

    def yaws(self) -> np.ndarray:
        """Holds still, turns away, comes back, and holds still again."""
        progress = ((np.arange(FRAMES) - 5) / (FRAMES - 11)).clip(0, 1)
        return self.turn_degrees * np.sin(np.pi * progress) ** 2

    def frames(self, generator: str | None = None) -> Iterator[np.ndarray]:
        """The ground truth, or one generator's attempt, which also carries a little noise."""
        scenery, noise = panorama(self.seed), np.random.default_rng(self.seed)
        if generator:  # it must make up what it was not shown, or it would be a copy of the ground truth
            unknown = np.abs(np.arange(PANORAMA_WIDTH) - AHEAD) > np.radians(KNOWN_DEGREES) * PIXELS_PER_RADIAN
            scenery[:, unknown] = panorama(self.seed + 100)[:, unknown]
        for index, yaw in enumerate(self.yaws()):
            world = scenery.copy()
            state = float(np.clip((index - EXIT) / (REENTER - EXIT), 0, 1))
            if generator != "forgetful" or index < FRAMES // 2:
                self.subject(world, 0.0 if generator == "stale" else state)
            frame = view(world, 0.0 if generator == "never-turns" else yaw)
            yield (frame + noise.normal(0, 1.5, frame.shape)).clip(0, 255).astype(np.uint8) if generator else frame


def panorama(seed: int) -> np.ndarray:
    """A street on the left, a wood on the right, and a grainy surface throughout for optical flow to hold on to."""
    random = np.random.default_rng(seed)
    image = np.empty((PANORAMA_HEIGHT, PANORAMA_WIDTH, 3), np.uint8)
    image[:HORIZON], image[HORIZON:] = (150, 190, 230), (120, 140, 90)
    for left in range(0, AHEAD + 120, 75):
        top, colour = HORIZON - int(random.integers(50, 120)), random.integers(90, 210, 3).tolist()
        cv2.rectangle(image, (left, top), (left + 66, HORIZON), colour, -1)
        for x in range(left + 8, left + 56, 19):
            for y in range(top + 8, HORIZON - 16, 22):
                cv2.rectangle(image, (x, y), (x + 10, y + 12), (50, 60, 80), -1)
    for x in range(AHEAD + 240, PANORAMA_WIDTH, 60):
        base, size = HORIZON + int(random.integers(10, 90)), int(random.integers(30, 55))
        cv2.rectangle(image, (x - 5, base - size), (x + 5, base), (90, 60, 35), -1)
        crown = np.array([(x - size, base - size), (x + size, base - size), (x, base - 4 * size)])
        cv2.fillConvexPoly(image, crown, (25, int(random.integers(70, 130)), 45), cv2.LINE_AA)
    grain = sum(_noise(random, cell) * strength for cell, strength in ((5, 7), (14, 7), (45, 8)))
    return (image + np.asarray(grain)[..., None]).clip(0, 255).astype(np.uint8)


def rotation(yaw_degrees: float) -> np.ndarray:
    """Camera to world, with OpenCV's axes. A positive yaw turns right."""
    cos, sin = np.cos(np.radians(yaw_degrees)), np.sin(np.radians(yaw_degrees))
    return np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])


def view(world: np.ndarray, yaw_degrees: float) -> np.ndarray:
    rows, columns = np.indices((HEIGHT, WIDTH)) + 0.5
    x, y = (columns - WIDTH / 2) / FOCAL, (rows - HEIGHT / 2) / FOCAL
    across = AHEAD + (np.arctan(x) + np.radians(yaw_degrees)) * PIXELS_PER_RADIAN
    down = HORIZON + y / np.hypot(x, 1) * PIXELS_PER_RADIAN
    maps = across.astype(np.float32), down.astype(np.float32)
    return cv2.remap(world, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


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


def _noise(random: np.random.Generator, cell: int) -> np.ndarray:
    coarse = random.standard_normal((PANORAMA_HEIGHT // cell, PANORAMA_WIDTH // cell))
    return cv2.resize(coarse, (PANORAMA_WIDTH, PANORAMA_HEIGHT), interpolation=cv2.INTER_CUBIC)


BEAKER, BALLOON = Shot(beaker, seed=1, turn_degrees=75), Shot(balloon, seed=2, turn_degrees=-70)
