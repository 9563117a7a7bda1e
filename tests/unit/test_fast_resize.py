"""The quick area resize against OpenCV's own."""

import platform

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worldgauge.media.fast_resize import at_sizes

sides = st.integers(1, 120)
# On other processors OpenCV may round a product and a sum as one, which can tip a value that lies halfway.
LEVELS_APART = 0 if platform.machine() == "x86_64" else 1


def noise(width, height):
    return np.random.default_rng([width, height]).integers(0, 256, (height, width, 3), np.uint8)


def differences(frame, sizes):
    expected = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for size in sizes]
    return [np.abs(ours.astype(int) - theirs) for ours, theirs in zip(at_sizes(frame, sizes), expected, strict=True)]


@given(sides, sides, st.lists(st.tuples(st.sampled_from([7, 20, 60]) | sides, sides), max_size=4))
def test_any_sizes_equal_opencvs(width, height, sizes):
    assert all(difference.max() <= LEVELS_APART for difference in differences(noise(width, height), sizes))


@pytest.mark.parametrize("size", [(640, 369), (640, 360), (640, 352), (592, 336), (1919, 1079)])
def test_full_frames_equal_opencvs(size):
    [difference] = differences(noise(1920, 1080), [size])
    assert difference.max() <= LEVELS_APART and difference.mean() < 0.003


@pytest.mark.parametrize("size", [(960, 540), (320, 180), (1920, 1080), (2000, 100)])
def test_even_blocks_and_enlargements_are_exact_on_every_processor(size):
    [difference] = differences(noise(1920, 1080), [size])
    assert not difference.any()


def test_a_size_does_not_depend_on_the_others():
    """Or a ground truth would differ from its own copy, and a clip's score with the other generators of the run."""
    frame, sizes = noise(1920, 1080), [(640, 369), (640, 352), (640, 384), (592, 336)]
    for size, among_others in zip(sizes, at_sizes(frame, sizes), strict=True):
        assert np.array_equal(among_others, at_sizes(frame, [size])[0])
