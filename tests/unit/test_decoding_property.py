"""Frame n is the same picture whichever way it is asked for, over seeded random clips."""

import random

import numpy as np
import pytest

from clips import animation, convert, hdr_options, joined
from worldgauge.media.decode import MOST_SELECTED, read_frames
from worldgauge.media.probe import probe
from worldgauge.settings.root import MediaSettings

LIMITS = MediaSettings()
BITS = 6
PROPERTIES = [
    ["-pix_fmt", "yuv420p"],
    ["-pix_fmt", "yuv444p"],
    ["-pix_fmt", "yuv420p10le"],
    ["-pix_fmt", "yuv420p", "-vf", "scale=72:48"],
    ["-pix_fmt", "yuv420p", "-vf", "scale=out_color_matrix=bt709:out_range=tv"],
    ["-pix_fmt", "yuv420p", "-vf", "scale=out_range=pc"],
    ["-pix_fmt", "yuv420p", "-vf", "setsar=2"],
    hdr_options("smpte2084"),
    hdr_options("arib-std-b67"),
]


def barcode(index):
    """Stripes that spell the index, and that survive any scaling or change of colour."""
    stripes = np.array([200 if index >> bit & 1 else 40 for bit in range(BITS)], np.uint8)
    return np.tile(np.repeat(stripes, 8)[None, :, None], (32, 1, 3))


def index_in(frame):
    stripes = np.array_split(frame.mean(axis=(0, 2)), BITS)
    return sum(int(stripe.mean() > 105) << bit for bit, stripe in enumerate(stripes))


def source(folder, start, stop):
    return animation(folder / f"{start}.png", [barcode(index) for index in range(start, stop)])


def joined_streams(folder, rng, count):
    cuts = [0, *sorted(rng.sample(range(4, count - 3, 4), rng.randint(1, 2))), count]
    parts = []
    for start, stop, options in zip(cuts, cuts[1:], rng.sample(PROPERTIES, 3), strict=False):
        b_frames = ["-bf", str(rng.choice([2, 3])), "-x264-params", "b-adapt=0"]
        parts.append(convert(source(folder, start, stop), folder / f"{start}.mp4", *options, *b_frames))
    return joined(folder / f"joined.{rng.choice(['mp4', 'mkv'])}", parts), range(count)


def variable_rate(folder, rng, count):
    options = ["-vf", f"setpts=(N+N*N/{rng.randint(4, 40)})/8/TB", "-fps_mode", "vfr"]
    target = folder / f"uneven.{rng.choice(['mp4', 'mkv'])}"
    return convert(source(folder, 0, count), target, *options, "-bf", "3", "-pix_fmt", "yuv420p"), range(count)


def cut_at_an_open_gop(folder, rng, count):
    gop = rng.choice([7, 11])
    structure = f"open-gop=1:keyint={gop}:min-keyint={gop}:scenecut=0:bframes=3:b-adapt=0"
    whole = convert(source(folder, 0, count), folder / "whole.mp4", "-pix_fmt", "yuv420p", "-x264-params", structure)
    return convert(whole, folder / "cut.mp4", "-c", "copy", before=["-ss", str(gop / 8)]), range(gop, count)


def one_stream(folder, rng, count):
    return convert(source(folder, 0, count), folder / "one.mp4", *rng.choice(PROPERTIES)), range(count)


def animated(folder, rng, count):
    path = folder / f"clip.{rng.choice(['gif', 'webp', 'png', 'avif'])}"
    durations = [rng.choice([40, 40, 100]) for _ in range(count)]
    return animation(path, [barcode(index) for index in range(count)], durations), range(count)


KINDS = {joined_streams: 14, variable_rate: 2, cut_at_an_open_gop: 3, one_stream: 4, animated: 7}


@pytest.mark.parametrize(("make", "seed"), [(make, seed) for make, seeds in KINDS.items() for seed in range(seeds)])
def test_selected_frames_are_those_of_a_full_decoding(tmp_path, store, make, seed):
    rng = random.Random(f"{make.__name__} {seed}")
    path, expected = make(tmp_path, rng, rng.choice([20, 33, MOST_SELECTED + 14]))
    clip = probe(str(path), LIMITS, store)
    assert clip.reason == ""
    full = dict(read_frames(clip, LIMITS))
    assert [index_in(frame) for frame in full.values()] == list(expected)
    for size in (rng.randint(1, 8), clip.frames - 2):
        wanted = sorted(rng.sample(range(clip.frames), size))
        selected = dict(read_frames(clip, LIMITS, wanted))
        assert list(selected) == wanted
        assert all(np.array_equal(selected[index], full[index]) for index in wanted)
