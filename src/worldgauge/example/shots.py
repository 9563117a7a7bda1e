"""Visible-Disappeared-Reappear shots, as the ground truth and as each simulated generator would make them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from worldgauge.example.scenery import AHEAD, PANORAMA_WIDTH, PIXELS_PER_RADIAN, panorama, view
from worldgauge.example.subjects import Subject, balloon, beaker

FRAMES, FPS = 49, 16
EXIT, REENTER = 17, 31
KNOWN_DEGREES = 88  # to either side; the camera sees further only while the subject is hidden


@dataclass(frozen=True)
class Shot:
    subject: Subject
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


BEAKER, BALLOON = Shot(beaker, seed=1, turn_degrees=75), Shot(balloon, seed=2, turn_degrees=-70)
