"""A seeded panorama, and the view of it from a camera that turns on the spot."""

import cv2
import numpy as np

WIDTH, HEIGHT = 320, 180
FOCAL = 230.0
PANORAMA_WIDTH, PANORAMA_HEIGHT = 2160, 540
PIXELS_PER_RADIAN = PANORAMA_WIDTH / (2 * np.pi)
HORIZON = PANORAMA_HEIGHT // 2
AHEAD = PANORAMA_WIDTH // 2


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


def _noise(random: np.random.Generator, cell: int) -> np.ndarray:
    coarse = random.standard_normal((PANORAMA_HEIGHT // cell, PANORAMA_WIDTH // cell))
    return cv2.resize(coarse, (PANORAMA_WIDTH, PANORAMA_HEIGHT), interpolation=cv2.INTER_CUBIC)
