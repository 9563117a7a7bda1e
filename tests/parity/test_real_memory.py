"""The memory group on real clips: the ground truths, edits of them with known verdicts, and labelled generators."""

import cv2
import numpy as np
import pytest

from harness import SAMPLES, Project, needs_samples, read_rows
from worldgauge.io.store import Store
from worldgauge.media.decode import read_frames
from worldgauge.media.encode import write_video
from worldgauge.media.images import capped
from worldgauge.media.probe import probe
from worldgauge.settings.root import MediaSettings

pytestmark = needs_samples
MEMOBENCH = SAMPLES / "memobench"
# Where it lies; the frame of its return; the subject's middle at some frames, and its half width, top and bottom.
TRUTHS = {
    "Real/007": ("Real_Raw/007/007.mp4", 59, {57: -0.2, 60: 0.1, 64: 0.47, 70: 0.5}, (0.24, 0.18, 1)),
    "Real/020": ("Real_Raw/020/020.mp4", 55, {53: -0.15, 57: 0.1, 60: 0.33, 66: 0.45}, (0.18, 0.18, 1)),
    "Synthetic/Barnyard_001": (
        "Synthetic_processed/Barnyard/Barnyard_001/RGB1",
        50,
        {47: 0.63, 50: 0.56, 54: 0.43, 58: 0.34, 62: 0.22, 66: -0.02, 68: -0.2},
        (0.08, 0.42, 0.92),
    ),
}
IDS = [name.partition("/")[2] for name in TRUTHS]


def erased(frame, middle, half_width, top, bottom):
    left, right = (round(160 * np.clip(middle + side, 0, 1)) for side in (-half_width, half_width))
    hole = np.zeros((90, 160), np.uint8)
    hole[round(90 * top) : round(90 * bottom), left:right] = 1
    filled = cv2.inpaint(cv2.resize(frame, (160, 90)), hole, 3, cv2.INPAINT_TELEA)
    size = frame.shape[1::-1]
    return np.where(cv2.resize(hole, size)[..., None], cv2.resize(filled, size), frame)


def edits(frames, back, middles, box):
    return {
        "blurred": [cv2.GaussianBlur(frame, (0, 0), 3) for frame in frames],
        "reframed": [frame[24:-10, 50:-14] for frame in frames],
        "slower": [frames[round(index)] for index in np.linspace(0, back + 8, len(frames))],
        "erased": [
            erased(frame, np.interp(index, list(middles), list(middles.values())), *box) if index > back - 4 else frame
            for index, frame in enumerate(frames)
        ],
    }


def scored(folder, generators, **options):
    section = {"data": str(MEMOBENCH / "data"), "metrics": ["memory"], "sample_step": 20, **options}
    config = {"generators": {name: {"memobench": str(path)} for name, path in generators.items()}, "memobench": section}
    project = Project(folder, config | {"backbones": {"preset": "portable"}})
    project.run("memobench")
    return project


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    folder = tmp_path_factory.mktemp("memory")
    for name, (path, *where) in TRUTHS.items():
        truth = probe(str(MEMOBENCH / "data" / path), MediaSettings(), Store(folder / "probes"))
        frames = [capped(frame, 640) for _, frame in read_frames(truth, MediaSettings())]
        for edit, edited in edits(frames, *where).items():
            write_video(folder / edit / f"{name}.mp4", edited, 16)
    generators = {edit: folder / edit for edit in ("blurred", "reframed", "slower", "erased")}
    project = scored(folder, generators, controls=["ground_truth", "stays_away", "blackout"])
    return lambda generator, clip: float(project.rows(f"memobench/{generator}/eval_both.csv")[clip]["memory_returned"])


@pytest.mark.parametrize("clip", IDS)
def test_the_truth_returns_whatever_it_looks_like(score, clip):
    assert score("control-ground_truth", clip) >= 0.8
    for edit in ("blurred", "reframed", "slower"):
        assert score(edit, clip) >= 0.6 * score("control-ground_truth", clip), edit


@pytest.mark.parametrize("clip", IDS)
def test_a_subject_that_stays_away_does_not_return(score, clip):
    for generator in ["control-stays_away", "control-blackout", "erased"]:
        assert score(generator, clip) < 0.15, generator


def test_generated_clips_get_their_labels(tmp_path):
    labels = read_rows(MEMOBENCH / "expected/memory_labels.csv")
    project = scored(
        tmp_path, {row["generator"]: MEMOBENCH / "output" / row["generator"] for row in labels}, mode="real"
    )
    right = 0
    for label in labels:
        row = project.rows(f"memobench/{label['generator']}/eval_real.csv")[label["id"]]
        right += row["looked_away"] == label["looked_away"]
        if label["remembered"] == "1":
            assert float(row["memory_returned"]) >= 0.4, label
    assert right >= len(labels) - 1
