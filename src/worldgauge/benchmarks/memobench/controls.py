"""Trivial videos from the ground truth. They show each metric's floor and ceiling."""

import tempfile
from collections.abc import Iterator

import numpy as np

from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.media.clip import ProbedClip
from worldgauge.media.decode import read_frames
from worldgauge.media.images import capped, capped_size
from worldgauge.settings.root import MediaSettings

LAST_SIGHT = 0.8  # of the way to the hidden phase, where the subject is still in view


def frame_order(kind: str, phases: Phases, seed: int) -> list[int | None]:
    """The ground-truth frame that each of a control's shows. None is a black one."""
    count = phases.frames
    turn = min((phases.hidden + phases.reappear) // 2, phases.last)
    away = list(range(turn + 1))
    if kind == "black":
        return [None] * count
    if kind == "frozen":
        return [0] * count
    if kind == "shuffled":
        return [*np.random.default_rng(seed).permutation(count).tolist()]
    if kind == "blackout":
        ending = [None if index < phases.reappear else phases.last for index in range(phases.hidden, count)]
        return [*[0] * phases.hidden, *ending]
    end = {"stays_away": turn, "paused": round(LAST_SIGHT * phases.hidden), "rewound": 0}[kind]
    # Backwards at its own pace, or faster if the clip is too short for that.
    back = np.linspace(turn, end, min(turn - end, count - len(away)) + 1)[1:].round().astype(int).tolist()
    return [*away, *back, *[end] * (count - len(away) - len(back))]


def control_frames(
    kind: str, truth: ProbedClip, phases: Phases, max_side: int, limits: MediaSettings
) -> Iterator[np.ndarray]:
    order = frame_order(kind, phases, seed=int(truth.digest[:8], 16))
    width, height = capped_size(truth.width, truth.height, max_side)
    black = np.zeros((height, width, 3), np.uint8)
    with tempfile.TemporaryFile() as spool:  # on disk, so that memory stays flat
        offsets = {}
        for number, frame in read_frames(truth, limits, {index for index in order if index is not None}):
            offsets[number] = spool.tell()
            spool.write(capped(frame, max_side).tobytes())
        for index in order:
            if index is None:
                yield black
            else:
                spool.seek(offsets[index])
                yield np.frombuffer(spool.read(black.size), np.uint8).reshape(black.shape)
