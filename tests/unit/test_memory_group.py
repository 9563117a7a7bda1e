"""With the real DINOv2, on rendered clips that are built to fool it."""

from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import memory_scenes as scenes
from memory_scenes import STILL, filmed, ramp
from worldgauge.backbones.dinov2 import Dinov2
from worldgauge.backbones.fetch import fetch
from worldgauge.backbones.models import Models
from worldgauge.backbones.weights import source_of
from worldgauge.benchmarks.memobench.controls import frame_order
from worldgauge.benchmarks.memobench.groups.memory import memory_columns
from worldgauge.benchmarks.memobench.groups.memory_evidence import Expectation, Footage, evidence_of
from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.errors import ClipError
from worldgauge.example.shots import EXIT, FRAMES, REENTER
from worldgauge.settings.root import Settings

PHASES = Phases(FRAMES, EXIT, REENTER)
TOKENS = {}
TRUTHS = {
    "pan": filmed,
    "walk": scenes.walks_off,
}


@cache
def network():
    backbones = Settings().backbones
    return Dinov2(Models(backbones, {"dinov2": fetch(source_of("dinov2", backbones))}, 2))


def encode(frames):
    """Many scenes share frames."""
    new = {frame.tobytes(): frame for frame in frames if frame.tobytes() not in TOKENS}
    TOKENS.update(zip(new, network().whole_frames(new.values()), strict=True))
    return [TOKENS[frame.tobytes()] for frame in frames]


@cache
def truth(name):
    return Expectation.of(Footage(TRUTHS[name](), encode), EXIT, REENTER)


def verdict(frames, against="pan"):
    columns = memory_columns(evidence_of(Footage(frames, encode), truth(against)))
    return columns["looked_away"], columns["memory_returned"]


def control(kind, frames):
    return [frames[0] * 0 if index is None else frames[index] for index in frame_order(kind, PHASES, 0)]


RETURNED = {
    "the truth": filmed,
    "blurred": lambda: [cv2.GaussianBlur(frame, (0, 0), 1.5) for frame in filmed()],
    "reframed": lambda: [frame[10:-6, 24:-4] for frame in filmed()],
    "slower": lambda: [frame for frame in filmed()[: REENTER + 8] for _ in range(2)],
    "with few frames": lambda: filmed()[::3],
    "turned the other way": lambda: filmed(-scenes.YAWS),
    "finished before it left": lambda: filmed(states=ramp(0, 6)),
    "stale": lambda: filmed(states=STILL),
    "rewound": lambda: control("rewound", filmed()),
    "leaves by itself": scenes.walks_off,
}
NEVER_LEFT = {
    "still": lambda: filmed(STILL),
    "growth": scenes.grows,
    "covered": scenes.covered,
    "faded": scenes.faded,
    "cut away": scenes.cut_away,
    "vanishes": scenes.vanishes,
    "followed": scenes.followed,
    "blackout": lambda: control("blackout", filmed()),
    "shuffled": lambda: control("shuffled", filmed()),
}
NEVER_RETURNED = {
    "erased": lambda: filmed(shifts=[0 if time < FRAMES // 2 else None for time in scenes.TIMES]),
    "cut back": scenes.cut_back,
    "a twin further on": scenes.twin_further_on,
    "stays away": lambda: control("stays_away", filmed()),
}


@pytest.mark.parametrize("name", RETURNED)
def test_leaving_and_returning_are_seen_in_whatever_state(name):
    looked_away, returned = verdict(RETURNED[name]())
    assert looked_away and returned >= 0.8


@pytest.mark.parametrize("name", NEVER_LEFT)
def test_losing_sight_of_the_subject_is_not_leaving(name):
    assert verdict(NEVER_LEFT[name]()) == (0, 0)


@pytest.mark.parametrize("name", NEVER_RETURNED)
def test_leaving_is_not_returning(name):
    looked_away, returned = verdict(NEVER_RETURNED[name]())
    assert looked_away and returned < 0.15


def test_a_subject_that_leaves_by_itself_can_be_the_truth():
    assert verdict(scenes.walks_off(), "walk")[1] >= 0.8
    assert verdict(control("stays_away", scenes.walks_off()), "walk") == (1, 0)
    assert verdict(scenes.grows(), "walk") == (0, 0)


def test_a_truth_in_which_nothing_hides_is_unscored():
    with pytest.raises(ClipError, match="memory cannot be tested"):
        Expectation.of(Footage(filmed(STILL, STILL), encode), EXIT, REENTER)


@given(st.data(), st.integers(5, 200), st.sampled_from(["rewound", "paused", "stays_away", "blackout", "shuffled"]))
def test_a_control_can_be_made_from_any_phases(data, frames, kind):
    hidden = data.draw(st.integers(0, frames - 1))
    phases = Phases(frames, hidden, data.draw(st.integers(hidden + 1, frames)))
    order = frame_order(kind, phases, 0)
    assert len(order) == frames and all(index is None or 0 <= index < frames for index in order)
    if kind in ("rewound", "paused", "stays_away"):
        assert max(order) <= phases.reappear and np.diff(order).max() <= 1
