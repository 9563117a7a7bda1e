"""MemoBench's controls: trivial videos made by reordering the ground truth's frames.

They show each metric's floor and ceiling.
"""

import tempfile
from collections.abc import Iterator, Sequence

import numpy as np

from worldgauge.benchmarks.abilities import Controls, ControlVideo
from worldgauge.benchmarks.memobench.data import MemoCase
from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.benchmarks.memobench.settings import own_settings
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.root import Settings

STILL_VISIBLE = 0.8  # of the way to the hidden phase, where the subject is still in view


class MemoBenchControls(Controls[MemoCase]):
    settings_keys = ("controls", "max_side")

    def kinds(self, settings: Settings) -> Sequence[str]:
        return own_settings(settings).controls

    def video(
        self, settings: Settings, kind: str, case: MemoCase, reference: ProbedClip | None
    ) -> ControlVideo | ProbedClip:
        assert reference
        if kind == "ground_truth" or case.why_unusable(reference, reference):
            return reference
        order = frame_order(kind, case.phases(reference), seed=int(reference.digest[:8], 16))
        return ControlVideo(_frames(settings, reference, order), reference.rate)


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
    end = {"stays_away": turn, "paused": round(STILL_VISIBLE * phases.hidden), "rewound": 0}[kind]
    # Backwards at its own pace, or faster if the clip is too short for that.
    back = np.linspace(turn, end, min(turn - end, count - len(away)) + 1)[1:].round().astype(int).tolist()
    return [*away, *back, *[end] * (count - len(away) - len(back))]


def _frames(settings: Settings, truth: ProbedClip, order: list[int | None]) -> Iterator[np.ndarray]:
    from worldgauge.media.decode import read_frames
    from worldgauge.media.images import capped, capped_size

    max_side = own_settings(settings).max_side
    width, height = capped_size(truth.width, truth.height, max_side)
    black = np.zeros((height, width, 3), np.uint8)
    with tempfile.TemporaryFile() as spool:  # on disk, so that memory stays flat
        offsets = {}
        for number, frame in read_frames(truth, settings.media, {index for index in order if index is not None}):
            offsets[number] = spool.tell()
            spool.write(capped(frame, max_side).tobytes())
        for index in order:
            if index is None:
                yield black
            else:
                spool.seek(offsets[index])
                yield np.frombuffer(spool.read(black.size), np.uint8).reshape(black.shape)
