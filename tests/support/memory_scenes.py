"""Rendered clips whose verdict on memory is known. The machine stands in the middle of the first frame."""

import cv2
import numpy as np

from worldgauge.example.shots import BEAKER, EXIT, FRAMES, HEIGHT, REENTER, WIDTH, beaker, panorama, view

SCENERY = panorama(BEAKER.seed)
TIMES = range(FRAMES)
YAWS = BEAKER.yaws()


def ramp(start, end, low=0.0, high=1.0):
    return np.interp(TIMES, [start, end], [low, high])


def filmed(yaws=YAWS, states=None, shifts=None, subject=beaker):
    """By frame: the camera's yaw, the subject's state, and how far it has slid sideways (None: it is gone)."""
    states = ramp(EXIT, REENTER) if states is None else states
    frames = []
    for yaw, state, shift in zip(yaws, states, [0] * FRAMES if shifts is None else shifts, strict=True):
        world = np.roll(SCENERY, -round(shift or 0), axis=1)
        if shift is not None:
            subject(world, state)
        frames.append(view(np.roll(world, round(shift or 0), axis=1), yaw))
    return frames


def _drawn_over(frames, draw):
    frames = [frame.copy() for frame in frames]
    for index, frame in enumerate(frames):
        draw(frame, index)
    return frames


STILL = np.zeros(FRAMES)
SHAKY = 0.6 * np.sin(np.arange(FRAMES))
AWAY_AND_BACK = np.sin(np.pi * ramp(4, FRAMES - 5)) ** 2


def walks_off():
    return filmed(STILL, shifts=420 * AWAY_AND_BACK)


def grows():
    """Textured foam wells up over the subject and out of the frame, and sinks again."""
    foam = cv2.resize(np.random.default_rng(0).integers(90, 255, (60, 40, 3), np.uint8), (240, 360))

    def draw(frame, index):
        risen = round(1.4 * HEIGHT * AWAY_AND_BACK[index])
        top = max(0, HEIGHT - risen)
        frame[top:, 50:270] = foam[max(0, risen - HEIGHT) : risen, :220]

    return _drawn_over(filmed(SHAKY), draw)


def covered():
    """A textured board, wider than the frame, slides in front of a still camera and back."""
    board = cv2.resize(np.random.default_rng(1).integers(0, 255, (20, 80, 3), np.uint8), (2 * WIDTH, HEIGHT))

    def draw(frame, index):
        reach = round(1.8 * WIDTH * AWAY_AND_BACK[index])
        if reach:
            frame[:, :reach] = board[:, -reach:][:, :WIDTH]

    return _drawn_over(filmed(STILL), draw)


def faded():
    return [(frame * (1 - share)).astype(np.uint8) for frame, share in zip(filmed(STILL), AWAY_AND_BACK, strict=True)]


def cut_away():
    return filmed([75 if EXIT <= time < REENTER else 0 for time in TIMES])


def cut_back():
    return filmed([yaw if time < FRAMES // 2 else 0 for time, yaw in enumerate(YAWS)])


def vanishes():
    return filmed(SHAKY, shifts=[None if EXIT <= time < REENTER else 0 for time in TIMES])


def followed():
    """The subject keeps up with the camera."""
    return filmed(YAWS, shifts=6 * YAWS)


def twin_further_on():
    """The camera never turns back, and meets another such machine."""
    return filmed(ramp(5, FRAMES - 6, 0, 130), shifts=[0 if time < FRAMES // 2 else 780 for time in TIMES])
