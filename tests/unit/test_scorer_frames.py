"""Which frames a Scorer takes, and that they reach the metrics as they are."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import worldgauge
from worldgauge.io.store import Store
from worldgauge.media.decode import read_frames
from worldgauge.media.encode import write_uncompressed
from worldgauge.media.probe import probe
from worldgauge.scorer.frames import as_rgb_frames
from worldgauge.settings.root import MediaSettings

FRAMES = np.random.default_rng(0).integers(0, 256, (5, 17, 24, 3), np.uint8)
UNIT = torch.tensor(FRAMES) / 255


@pytest.mark.parametrize(
    "frames",
    [
        FRAMES,
        FRAMES / 255,
        (FRAMES / 255).astype(np.float16),
        FRAMES.transpose(0, 3, 1, 2),
        FRAMES[::-1].copy()[::-1],
        list(FRAMES),
        [Image.fromarray(frame) for frame in FRAMES],
        [Image.fromarray(frame).convert("RGBA") for frame in FRAMES],
        torch.tensor(FRAMES),
        UNIT.clone().requires_grad_() * 1,
        UNIT.half().permute(0, 3, 1, 2),
        UNIT.bfloat16().permute(3, 0, 1, 2),
        list(UNIT.double().permute(0, 3, 1, 2)),
        UNIT * 1.0001,
    ],
)
def test_every_usual_form_gives_the_same_bytes(frames):
    assert np.array_equal(as_rgb_frames(frames), FRAMES)


def test_three_frames_are_not_taken_for_channels():
    assert np.array_equal(as_rgb_frames(FRAMES[:3]), FRAMES[:3])


@pytest.mark.parametrize(
    ("frames", "said"),
    [
        (UNIT * 2 - 1, "range 0 to 1, but frame 0 runs from -1 to 1"),
        (FRAMES.astype(np.float32), "runs from 0 to 255"),
        (torch.cat([UNIT, UNIT * np.nan]), "Frame 5 holds NaN"),
        (FRAMES.astype(np.int64), "dtype int64"),
        (UNIT > 0.5, "dtype bool"),
        (FRAMES[None], "is a batch"),
        ([FRAMES, FRAMES], "is a batch"),
        ([[Image.fromarray(FRAMES[0])]], "is a batch"),
        (UNIT[:3].permute(0, 3, 1, 2), "ambiguous: it could be TCHW or CTHW"),
        (FRAMES[0], r"shape \(17, 24, 3\)"),
        (FRAMES.transpose(1, 2, 0, 3), "Expected one of the layouts"),
        (FRAMES[..., :1], "3 RGB channels"),
        ([FRAMES[0], FRAMES[1, :16]], "Frame 1 is 24x16, but the first is 24x17"),
        ([Image.new("F", (24, 24))], "mode F"),
        (FRAMES[:0], "no frames"),
        ("clip.mp4", "worldgauge score"),
        (["0.png"], "Frame 0 is a str"),
        (UNIT.to("meta"), "cannot be read"),
    ],
)
def test_anything_else_is_refused_with_its_cause(frames, said):
    with worldgauge.Scorer({}) as scorer, pytest.raises(worldgauge.UserError, match=said):
        scorer.score("memobench", "001", frames)


@settings(max_examples=12)
@given(st.integers(1, 20), st.integers(16, 50), st.integers(16, 50), st.sampled_from([0.5, 8, 23.976, 29.97, 240]))
def test_the_file_in_between_changes_no_pixel_and_keeps_the_rate(tmp_path_factory, count, height, width, fps):
    frames = np.random.default_rng(count).integers(0, 256, (count, height, width, 3), np.uint8)
    folder = tmp_path_factory.mktemp("clip")
    write_uncompressed(folder / "clip.avi", frames, fps, 60)
    clip = probe(str(folder / "clip.avi"), MediaSettings(), Store(folder))
    assert np.array_equal([frame for _, frame in read_frames(clip, MediaSettings())], frames)
    assert clip.fps == pytest.approx(fps, abs=0.005) and clip.times is None
