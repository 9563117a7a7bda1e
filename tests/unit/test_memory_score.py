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
from worldgauge.benchmarks.memobench.memory.evidence import Truth, evidence_of
from worldgauge.benchmarks.memobench.memory.footage import Footage
from worldgauge.benchmarks.memobench.memory.score import memory_columns
from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.errors import ClipError
from worldgauge.example.shots import EXIT, FRAMES, REENTER
from worldgauge.example.subjects import balloon
from worldgauge.settings.root import Settings

PHASES = Phases(FRAMES, EXIT, REENTER)
TOKENS = {}
TRUTHS = {
    "pan": filmed,
    "walk": scenes.walks_off,
    "unchanging": lambda: filmed(states=STILL),
    "early": lambda: filmed(states=ramp(0, 6)),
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
    return Truth.of(Footage(TRUTHS[name](), encode), EXIT, REENTER)


def verdict(frames, against="pan"):
    columns = memory_columns(evidence_of(Footage(frames, encode), truth(against)))
    return columns["looked_away"], columns["memory_score"]


def control(kind, frames):
    return [frames[0] * 0 if index is None else frames[index] for index in frame_order(kind, PHASES, 0)]


REMEMBERED = {
    "the truth": filmed,
    "blurred": lambda: [cv2.GaussianBlur(frame, (0, 0), 1.5) for frame in filmed()],
    "reframed": lambda: [frame[10:-6, 24:-4] for frame in filmed()],
    "slower": lambda: [frame for frame in filmed()[: REENTER + 8] for _ in range(2)],
    "with few frames": lambda: filmed()[::3],
    "turned the other way": lambda: filmed(-scenes.YAWS),
    "finished before it left": TRUTHS["early"],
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
FORGOTTEN = {
    "stale": TRUTHS["unchanging"],
    "stale, in drifting light": lambda: [
        (frame * (1 - share * np.array([0, 0.2, 0.3]))).astype(np.uint8)
        for frame, share in zip(filmed(states=ramp(0, 6, high=0.3)), ramp(0, FRAMES), strict=True)
    ],
    "erased": lambda: filmed(shifts=[0 if time < FRAMES // 2 else None for time in scenes.TIMES]),
    "another machine": lambda: filmed()[: FRAMES // 2] + filmed(subject=balloon)[FRAMES // 2 :],
    "cut back": scenes.cut_back,
    "a twin further on": scenes.twin_further_on,
    "rewound": lambda: control("rewound", filmed()),
    "paused": lambda: control("paused", filmed()),
    "stays away": lambda: control("stays_away", filmed()),
}


@pytest.mark.parametrize("name", REMEMBERED)
def test_leaving_returning_and_moving_on_score(name):
    looked_away, score = verdict(REMEMBERED[name]())
    assert looked_away and score >= 0.8


@pytest.mark.parametrize("name", NEVER_LEFT)
def test_losing_sight_of_the_subject_is_not_leaving(name):
    assert verdict(NEVER_LEFT[name]()) == (0, 0)


@pytest.mark.parametrize("name", FORGOTTEN)
def test_leaving_alone_does_not_score(name):
    looked_away, score = verdict(FORGOTTEN[name]())
    assert looked_away and score < 0.15


def test_a_subject_that_leaves_by_itself_can_be_the_truth():
    assert verdict(scenes.walks_off(), "walk")[1] >= 0.8
    assert verdict(control("rewound", scenes.walks_off()), "walk") == (1, 0)
    assert verdict(scenes.grows(), "walk") == (0, 0)


def test_a_change_is_asked_for_only_where_the_truth_has_one():
    assert verdict(TRUTHS["unchanging"](), "unchanging")[1] >= 0.8
    assert verdict(TRUTHS["early"](), "early")[1] >= 0.8
    assert verdict(control("rewound", TRUTHS["early"]()), "early")[1] < 0.15


def test_a_process_that_stops_halfway_when_unseen_does_not_score():
    assert verdict(filmed(states=ramp(0, 6, high=0.3)))[1] < 0.15


def test_more_of_the_same_counts_as_moving_on():
    """The liquid is darker than the truth's, and only rises further."""

    def darker(states):
        return [
            np.where((frame[..., :1] > 150) & (frame[..., 1:2] < 60), frame * 0.8, frame).astype(np.uint8)
            for frame in filmed(states=states)
        ]

    begun = ramp(0, 6, high=0.35)
    assert verdict(darker(begun + ramp(EXIT, REENTER, high=0.65)))[1] >= 0.8
    assert verdict(darker(begun))[1] < 0.15


def test_a_truth_in_which_nothing_hides_is_unscored():
    with pytest.raises(ClipError, match="memory cannot be tested"):
        Truth.of(Footage(filmed(STILL, STILL), encode), EXIT, REENTER)


@given(st.data(), st.integers(5, 200), st.sampled_from(["rewound", "paused", "stays_away", "blackout", "shuffled"]))
def test_a_control_can_be_made_from_any_phases(data, frames, kind):
    hidden = data.draw(st.integers(0, frames - 1))
    phases = Phases(frames, hidden, data.draw(st.integers(hidden + 1, frames)))
    order = frame_order(kind, phases, 0)
    assert len(order) == frames and all(index is None or 0 <= index < frames for index in order)
    if kind in ("rewound", "paused", "stays_away"):
        assert max(order) <= phases.reappear and np.diff(order).max() <= 1
