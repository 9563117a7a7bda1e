import math

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from clips import panning
from features import formula
from worldgauge.backbones.dis_flow import Lens, camera_rotations
from worldgauge.backbones.psnr_ssim import FrameStatistics, psnr, ssim
from worldgauge.benchmarks.memobench.data import MemoCase
from worldgauge.benchmarks.memobench.group import percent
from worldgauge.benchmarks.memobench.groups.camera import read_poses
from worldgauge.benchmarks.memobench.groups.motion import warp_errors
from worldgauge.benchmarks.memobench.phases import PHASE_NAMES, Phases, spread
from worldgauge.errors import ClipError
from worldgauge.example.shots import BEAKER, FOCAL, HEIGHT, WIDTH, rotation


def camera(estimated, true):
    return formula("camera", camera={"rotations": estimated, "truth": true, "truth_is_estimated": False})


@given(st.integers(5, 400), st.integers(2, 400), st.floats(0, 1), st.floats(0, 1))
def test_phases_are_ordered_and_pair_every_frame_within_the_truth(frames, truth_frames, a, b):
    truth = Phases(truth_frames, *sorted(int(share * truth_frames) for share in (a, b)))
    phases = truth.scaled_to(frames)
    assert 2 <= phases.hidden <= phases.reappear - 2 <= frames - 3
    for phase in PHASE_NAMES:
        first, last = phases.span(phase)
        generated, partners = zip(*phases.pairs(truth, phase), strict=True)
        assert generated == tuple(range(first, last + 1))
        assert list(partners) == sorted(partners)
        assert 0 <= partners[0] <= partners[-1] < truth_frames


def test_known_phases_and_samples():
    assert Phases(81, 38, 59).scaled_to(49) == Phases(49, 23, 36)
    assert Phases(10, 5, 7).scaled_to(25) == Phases(25, 12, 18)  # 12.5 and 17.5 round to even
    assert (spread(4, 7, 9), spread(4, 4, 9)) == ([4, 4, 4, 5, 5, 5, 6, 6, 7], [4])


def test_percentages_round_as_pandas_does():
    raw = pd.Series(range(10_001)) / 10_000
    assert [percent(value) for value in raw] == (raw * 100).clip(0, 100).round(1).tolist()
    assert any(percent(value) != round(value * 100, 1) for value in raw.tolist())


@given(st.integers(0, 1000), st.sampled_from([0, 235]))
def test_psnr_and_ssim_equal_a_float64_textbook_version(seed, brightness):
    a, b = (frame // (13 if brightness else 1) + np.uint8(brightness) for frame in panning(seed, 2))
    x, y = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY).astype(float) for frame in (a, b))
    mx, my, xx, yy, xy = (gaussian_filter(z, 1.5, mode="mirror", radius=5) for z in (x, y, x * x, y * y, x * y))
    c1, c2 = 6.5025, 58.5225
    expected = (2 * mx * my + c1) * (2 * (xy - mx * my) + c2) / (mx**2 + my**2 + c1) / (xx + yy - mx**2 - my**2 + c2)
    first, second = FrameStatistics.of(a), FrameStatistics.of(b)
    assert ssim(first, second) == pytest.approx(expected.mean(), abs=5e-5)
    assert psnr(a, b) == pytest.approx(10 * math.log10(255**2 / np.mean((a.astype(float) - b) ** 2)))
    assert (psnr(a, a), ssim(first, first)) == (99, pytest.approx(1))


def test_the_published_warp_punishes_a_perfect_pan_and_the_corrected_one_does_not():
    def exact_flows(frames):
        next(frames)
        return (np.tile(np.float32([-6, 0]), (*frame.shape[:2], 1)) for frame in frames)

    published, corrected = np.mean(list(warp_errors(panning(count=4, size=(640, 64), step=6), exact_flows)), axis=0)
    assert published > 0.1
    assert corrected < 0.005


def test_a_phase_with_too_few_samples_counts_as_zero():
    columns = formula("motion", motion={"O": {"published": []}, "R": {"published": [0.1, 0.2]}})
    assert columns["TemporalScore"] == round(math.exp(-1) / 2, 4)


def test_camera_columns_for_a_turn_that_is_half_made():
    columns = camera([rotation(yaw) for yaw in (0, 10, 20)], [rotation(yaw) for yaw in (0, 20, 40)])
    error = math.sqrt((10**2 + 20**2) / 3)
    assert columns["ATE_RotDeg"] == round(error, 4)
    assert (columns["TotalGT_RotDeg"], columns["MeanRotErrorDeg"]) == (40, 10)
    assert columns["CameraControllability"] == round(100 * (1 - error / 40), 1)


@given(st.integers(0, 10_000))
def test_the_camera_score_ignores_the_choice_of_world_axes(seed):
    world, *path = Rotation.random(6, rng=seed).as_matrix()
    assert camera(world @ path, path)["CameraControllability"] == 100


@pytest.mark.parametrize("size", [(WIDTH, HEIGHT), (640, 360), (256, 256)])
def test_the_same_pan_is_recovered_at_any_resolution(size):
    frames = (cv2.resize(frame, size, interpolation=cv2.INTER_CUBIC) for frame in BEAKER.frames("faithful"))
    estimated = camera_rotations(frames, Lens(FOCAL / WIDTH, FOCAL / HEIGHT))
    assert camera(estimated, [rotation(yaw) for yaw in BEAKER.yaws()])["ATE_RotDeg"] < 0.2


def test_poses_come_from_the_engine_csv(tmp_path):
    angles = [(0.1, -0.4, 0.7), (0.2, 0.3, -1.1)]
    rows = "".join(f"0,0,0,{x},{y},{z},500,510,320,180\n" for x, y, z in angles)
    (path := tmp_path / "camera.csv").write_text("loc_x,loc_y,loc_z,rot_x,rot_y,rot_z,fx,fy,cx,cy\n" + rows)
    poses = read_poses(MemoCase("A_001", "A", "synthetic", 1, 2, pose_files={"csv": str(path)}))
    expected = Rotation.from_euler("xyz", -np.array(angles)).as_matrix() @ np.diag([1, -1, -1])
    assert np.allclose(poses.rotations, expected)
    assert poses.intrinsics[0].tolist() == [500, 510, 320, 180]


@pytest.mark.parametrize("array", [np.zeros((3, 4, 4)), np.full((3, 4, 4), np.nan), np.eye(4), np.array([{}])])
def test_bad_poses_are_named(tmp_path, array):
    np.save(path := tmp_path / "poses.npy", array)
    with pytest.raises(ClipError, match="poses.npy"):
        read_poses(MemoCase("A_001", "A", "synthetic", 1, 2, pose_files={"npy": str(path)}))
