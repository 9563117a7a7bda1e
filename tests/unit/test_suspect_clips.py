"""Clips that are unfinished, copied or not what was asked for are unscored or named, and no sound one is."""

import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from checking import IDS, SOUND, TARGETS, TRUTH, checked, touch, with_truths, write_tables
from clips import frame_folder, index_of, numbered, panning, video
from harness import SAMPLES, needs_samples
from worldgauge.benchmarks.shards import (
    GeneratorClips,
)
from worldgauge.example.shots import BEAKER
from worldgauge.media.clip import LEFTOVER_FRAMES, Caveat, ProbedClip
from worldgauge.media.clip_files import frame_files, leftover_frames, numbering_warnings
from worldgauge.media.decode import read_frames
from worldgauge.media.probe import probe
from worldgauge.media.thumbnails import is_copy, is_grid, likeness, sketch_of
from worldgauge.settings.root import MediaSettings
from worldgauge.stages.check import failing_unfinished


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tables()


def thumbnails(frames):
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames)
    return np.stack([cv2.resize(grey, (64, 36), interpolation=cv2.INTER_AREA) for grey in greys])


def sketch(frames):
    return sketch_of(thumbnails(frames), 100)


# Frame folders


@pytest.mark.parametrize("target", TARGETS)
def test_an_unfinished_folder_is_unscored_whatever_its_shard(target):
    with_truths(*IDS)
    for number, count in zip(IDS, (24, 24, 9), strict=False):
        frame_folder(Path(f"g/{number}"), SOUND[:count])
    result = checked(target, clips_per_shard=1)
    reason = "unfinished: it has 9 frame(s), where the generator's longer clips all have 24. "
    reason += "If it is whole, save it as a video"
    assert list(result.evaluation().failed.values()) == [reason]
    assert f"broken: g/3: {reason}" in result.report.summary and result.report.incomplete == 2
    assert result.evaluation().provenance.videos == {
        name: clip.digest[:16] for name, clip in result.clips["g"].clips.items() if int(name) < 3
    }


def unfinished(lengths, truths=(), path=".", overwritten=()):
    clips = {str(index): ProbedClip(path, frames=frames) for index, frames in enumerate(lengths)}
    clips |= {name: clips[name].noting(Caveat(LEFTOVER_FRAMES, "")) for name in overwritten}
    references = {str(index): ProbedClip(frames=frames) for index, frames in enumerate(truths)}
    own = failing_unfinished(GeneratorClips("g", clips, {name: name for name in clips}, {}, references))
    return [clip.frames for clip in own.clips.values() if not clip.ok]


def test_clips_may_truly_vary_in_length():
    assert unfinished([40, 40, 40, 9, 9, 19]) == [9, 9, 19]
    assert unfinished([49, 49, 16, 20, 22, 18, 14, 23]) == []  # two reached a cap
    assert unfinished([81, 81, 9], truths=[260, 260, 81]) == [9]
    assert unfinished([40, 40, 20]) == unfinished([9, 25, 33, 40, 40]) == unfinished([9, 40]) == []
    assert unfinished([261, 261, 81], truths=[260, 260, 80]) == []
    assert unfinished([40, 40, 9], path="given.png") == []  # a video that decodes to its end is whole
    assert unfinished([81, 81, 33, 33], overwritten="01") == []


def written_at(times):
    files = frame_files(frame_folder(Path("clip"), numbered(len(times))))
    for file, time in zip(files, times, strict=True):
        os.utime(file, (1e9 + time,) * 2)
    return files


def test_older_frames_after_newer_ones_are_named(store):
    written_at([600, 601, 602, 603, 604, 5, 6, 7])
    [warning] = probe("clip", MediaSettings(), store).warnings
    assert warning.startswith("its last 3 frame(s), from 6.png on, are older than the rest")
    sound = ([0] * 8, range(8), range(16, 0, -2), [0, 40, 50, 60, 10, 20, 30, 70], [90, 1, 2, 3, 4, 5, 6, 7])
    assert not any(leftover_frames(written_at(list(times))) for times in sound)


@pytest.mark.parametrize(
    "names",
    [
        [f"{index / 16}" for index in range(20)],
        [f"{index / 16:g}" for index in range(20)],
        [f"wan2.1_t={round(index / 24, 2)}s" for index in range(28)],
        [f"{index / 2:.3f}" for index in range(24)],
        [f"7.{index}" for index in range(20)],
        [f"cfg7.5_{index}" for index in range(20)],
    ],
)
def test_frames_named_by_seconds_are_in_order_and_counted_ones_still_are(names):
    touch(*(f"{name}.png" for name in names))
    files = frame_files("g")
    assert [Path(file).stem for file in files] == names and numbering_warnings("g", files) == []
    Path(files[5]).unlink()
    assert "gap in the frame numbers after" in numbering_warnings("g", frame_files("g"))[0]


@pytest.mark.parametrize("twin", ["003.png", "3.jpg"])
def test_a_folder_that_holds_a_frame_twice_is_unscored(store, twin):
    frame_folder(Path("clip"), numbered(6))
    Image.fromarray(numbered(1)[0]).save(f"clip/{twin}")
    clip = probe("clip", MediaSettings(), store)
    assert clip.status == "failed" and clip.reason.endswith(f"frames twice, as if of two runs: {twin}, 3.png")


def test_frames_named_by_seconds_are_decoded_in_that_order(store):
    Path("clip").mkdir()
    for index, frame in enumerate(numbered(6)):
        Image.fromarray(frame).save(f"clip/{index / 16}.png")
    decoded = read_frames(probe("clip", MediaSettings(), store), MediaSettings())
    assert [index_of(frame) for _, frame in decoded] == [0, 1, 2, 3, 4, 5]


# Copies


@pytest.mark.parametrize(
    ("target", "section"), [("memobench", {}), ("videoscience", {"reference_videos": "references"})]
)
def test_copies_of_the_truth_are_named(target, section):
    with_truths(*IDS)
    video(Path("g/2.mp4"), [cv2.resize(frame, (144, 96)) for frame in TRUTH])
    shutil.copy("references/vid_1_ref.mp4", "g/1.mp4")
    frame_folder(Path("g/3"), TRUTH)
    video(Path("g/4.mp4"), SOUND)
    result = checked(target, section=section)
    names = ", ".join(list(result.clips["g"].clips)[:3])
    [note] = [note.text for note in result.evaluation().notes if note.kind != "remark"]
    assert note == f"3 clip(s) are copies of their ground truth or reference: {names}."
    assert result.evaluation().notes[-1].kind == "not_generated"
    assert f"copies of the ground truth or reference: {names}\n" in result.report.summary


def test_a_copy_may_be_faster_or_shorter_but_sharing_a_start_or_a_still_scene_makes_none():
    truth = sketch(TRUTH)
    assert is_copy(sketch(TRUTH[::3]), truth) and is_copy(sketch(TRUTH[:14]), truth)
    for frames in (SOUND, TRUTH[:1] * 24, TRUTH[:12] + SOUND[12:]):
        assert not is_copy(sketch(frames), truth)
    assert not is_copy(sketch(TRUTH[:1] * 24), sketch(TRUTH[:1] * 24))

    def grows(left):
        return sketch([cv2.circle(TRUTH[0].copy(), (left, 32), size, (255, 255, 255), -1) for size in range(16)])

    assert is_copy(grows(40), grows(40)) and not is_copy(grows(44), grows(40))


def test_a_copied_seed_is_named_and_has_the_same_digests():
    video(Path("g/1.mp4"), SOUND)
    shutil.copytree("g", "copy")
    video(Path("other/1.mp4"), TRUTH)
    result = checked("worldreasonbench", generators=("g", "other", "copy"))
    videos = [result.evaluation(name).provenance.videos for name in ("g", "copy", "other")]
    assert videos[0] == videos[1] != videos[2] and len(videos[0]["1"]) == 16
    assert result.report.summary.count("the same bytes") == 1
    assert result.report.summary.endswith("the same bytes as in g: 1")


# What a clip shows


def grid(tiles, rows):
    """From one list of frames for each tile."""
    return [np.vstack([np.hstack(row) for row in np.split(np.array(at), rows)]) for at in zip(*tiles, strict=True)]


@pytest.mark.parametrize("target", TARGETS)
def test_black_after_the_first_frame_a_negative_and_a_grid_are_flagged(target):
    with_truths(*IDS)
    video(Path("g/1.mp4"), [SOUND[0], *[SOUND[0] * 0] * 23])
    video(Path("g/2.mp4"), [255 - frame for frame in SOUND])
    video(Path("g/3.mp4"), grid([SOUND, TRUTH, TRUTH, SOUND], 2))
    video(Path("g/4.mp4"), [*SOUND[:20], *[SOUND[0] * 0] * 4])  # a cut to black at the end is its own choice
    result = checked(target)
    warnings = {number: clip.warnings for number, clip in result.by_number().items()}
    negative = ["its first frame looks like a negative of the one that generators are given"]
    assert warnings[1] == ["it is black after 1 of its 24 frames"]
    assert warnings[2] == ([] if target == "videoscience" else negative)  # which gives no first frame
    assert warnings[3][0] == "it looks like a grid of several clips" and warnings[4] == []
    notes = " ".join(note.text for note in result.evaluation().notes if note.kind == "suspect_clips")
    assert all(text in notes and text in result.report.summary for own in warnings.values() for text in own)


def test_grids_of_any_shape_are_told_from_horizons_and_split_screens():
    clips = [[cv2.resize(frame, (96, 64)) for frame in panning(seed, 3, (40, 24))] for seed in range(9)]
    scenes = [[frame // 4 + 40 * (index % 5) for frame in own] for index, own in enumerate(clips)]  # each in its light
    for tiles, rows in [(clips[:4], 2), (scenes, 3), (clips[:1] * 2, 1), (clips[:1] * 3, 1), (clips[:1] * 2, 2)]:
        assert is_grid(thumbnails(grid(tiles, rows))), (len(tiles), rows)
    fence = np.tile(np.repeat(np.uint8([0, 200]), 6), (64, 8))[..., None].repeat(3, axis=2)
    for frames in (*clips, grid(clips[:2], 1), grid(clips[:2], 2), [fence], numbered(3), [next(BEAKER.frames())]):
        assert not is_grid(thumbnails(frames))


def test_a_first_frame_may_be_cropped_or_padded():
    given = next(BEAKER.frames())

    def alike(frame):
        return likeness(sketch([frame])[0], frame.shape[1] / frame.shape[0], sketch([given])[0], 16 / 9)

    padded = cv2.copyMakeBorder(given, 70, 70, 0, 0, cv2.BORDER_CONSTANT)
    assert min(map(alike, [given[:, 70:250], padded, cv2.resize(given, (99, 99)), given // 2])) > 0.8
    assert abs(alike(TRUTH[0])) < 0.4 and alike(255 - given) < -0.99


@needs_samples
@pytest.mark.slow
def test_no_real_generator_is_refused_or_flagged():
    names = sorted(os.listdir(SAMPLES / "memobench/output"))
    for name in names:
        os.symlink(SAMPLES / "memobench/output" / name, name)
    result = checked("memobench", section={"data": str(SAMPLES / "memobench/data"), "mode": "both"}, generators=names)
    assert len(names) == 8 and not result.report.incomplete and not result.report.stops
    kinds = {each.kind for own in result.clips.values() for clip in own.clips.values() for each in clip.caveats}
    assert kinds <= {"held_start"} and "same bytes" not in result.report.summary
