"""The quick area resize against OpenCV's own."""

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from worldgauge.media.shrink import at_sizes

sides = st.integers(1, 120)


def noise(width, height):
    return np.random.default_rng([width, height]).integers(0, 256, (height, width, 3), np.uint8)


def differences(frame, sizes):
    expected = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for size in sizes]
    return [np.abs(ours.astype(int) - theirs) for ours, theirs in zip(at_sizes(frame, sizes), expected, strict=True)]


@given(sides, sides, st.lists(st.tuples(st.sampled_from([7, 20, 60]) | sides, sides), max_size=4))
def test_any_sizes_differ_by_rounding_alone(width, height, sizes):
    assert all(difference.max() <= 1 for difference in differences(noise(width, height), sizes))


def test_usual_sizes_hardly_ever_differ():
    sizes = [(640, 369), (640, 360), (640, 352), (592, 336), (960, 540), (1920, 1080), (2000, 100)]
    shares = [difference.mean() for difference in differences(noise(1920, 1080), sizes)]
    assert max(shares) < 0.003 and shares[-3:] == [0, 0, 0]


def test_a_size_does_not_depend_on_the_others():
    """Or a ground truth would differ from its own copy, and a clip's score with the other generators of the run."""
    frame, sizes = noise(1920, 1080), [(640, 369), (640, 352), (640, 384), (592, 336)]
    for size, among_others in zip(sizes, at_sizes(frame, sizes), strict=True):
        assert np.array_equal(among_others, at_sizes(frame, [size])[0])
