"""What generators really write is scored; what would distort a score is converted or noted."""

from dataclasses import replace
from statistics import fmean

import cv2
import numpy as np
import pytest

from clips import (
    animation,
    convert,
    frame_folder,
    hdr_options,
    index_of,
    joined,
    memobench_config,
    numbered,
    panning,
    video,
)
from judging import videoscience_config
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.memobench.listing import find_clips
from worldgauge.benchmarks.memobench.phases import mismatches
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import CheckReport, begin_evaluation, read_generator_clips
from worldgauge.io.outputs import read_csv
from worldgauge.io.records import read_record
from worldgauge.judge.attachments import Attachments
from worldgauge.judge.cache import part_key
from worldgauge.judge.query import Frames, Video
from worldgauge.media.clip import ProbedClip
from worldgauge.media.decode import read_frames
from worldgauge.media.discovery import best_paths, clips_under
from worldgauge.media.probe import probe
from worldgauge.settings.root import MediaSettings
from worldgauge.stages.check import ManifestFiles, check_clips
from worldgauge.stages.probing import probe_shard

LIMITS = MediaSettings()


@pytest.fixture
def examine(store):
    return lambda path: probe(str(path), LIMITS, store)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    grey = [np.repeat(frame[..., :1], 3, axis=2) for frame in panning()]
    tinted = [(frame * [0.9, 0.7, 0.5] + 20).astype(np.uint8) for frame in grey]
    return video(tmp_path_factory.mktemp("plain") / "plain.mp4", tinted)


def frames(clip):
    return [frame for _, frame in read_frames(clip, LIMITS)]


def psnr(some, others):
    return fmean(cv2.PSNR(one, other) for one, other in zip(some, others, strict=True))


def sent_whole(clip, folder):
    [blob] = Attachments(LIMITS, 1).encode([Video(clip, 2)])
    (folder / "sent.mp4").write_bytes(blob.data)
    return folder / "sent.mp4"


@pytest.mark.parametrize(("transfer", "name"), [("smpte2084", "PQ"), ("arib-std-b67", "HLG")])
def test_hdr_is_converted_in_frames_and_in_a_whole_video(tmp_path, examine, plain, transfer, name):
    clip, truth = examine(convert(plain, tmp_path / "hdr.mp4", *hdr_options(transfer))), frames(examine(plain))
    assert clip.warnings == [f"it is HDR ({name}), and is converted to SDR"]
    assert psnr(frames(clip), truth) > 35 > 28 > psnr(frames(replace(clip, spans=[])), truth)
    sent = examine(sent_whole(clip, tmp_path))
    assert not sent.is_converted and psnr(frames(sent), truth) > 32


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("options", [hdr_options(), ["-vf", "scale=out_color_matrix=bt709:out_range=pc"]])
def test_each_part_of_a_joined_clip_keeps_its_own_colours(tmp_path, examine, plain, options, order):
    usual = convert(plain, tmp_path / "usual.mp4", "-colorspace", "smpte170m", "-color_trc", "bt709")
    parts = [usual, convert(plain, tmp_path / "other.mp4", *options)][::order]
    alone = [frame for part in parts for frame in frames(examine(part))]
    assert np.array_equal(frames(examine(joined(tmp_path / "both.mp4", parts))), alone)


def test_hdr_with_odd_sides_and_no_other_colour_tags_is_converted(tmp_path, examine, plain):
    tags = "scale=95:63,setsar=1,setparams=color_trc=smpte2084"
    clip = examine(convert(plain, tmp_path / "odd.mkv", "-vf", tags, "-c:v", "ffv1"))
    assert clip.is_converted and [frame.shape for frame in frames(clip)] == [(63, 95, 3)] * 12


@pytest.mark.parametrize(
    ("squeeze", "turn", "size"), [(True, 0, (96, 64)), (False, 90, (64, 96)), (True, 90, (32, 48))]
)
def test_frames_and_whole_videos_are_as_a_player_shows_them(tmp_path, examine, plain, squeeze, turn, size):
    path = convert(plain, tmp_path / "squeezed.mp4", "-vf", "scale=48:64,setsar=2", "-crf", "4") if squeeze else plain
    if turn:
        path = convert(path, tmp_path / "turned.mp4", "-c", "copy", before=["-display_rotation", str(turn)])
    clip = examine(path)
    upright = [cv2.resize(np.rot90(frame, turn // 90), size) for frame in frames(examine(plain))]
    assert (clip.width, clip.height) == size and psnr(frames(clip), upright) > 28
    assert any("not square" in text for text in clip.warnings) == squeeze
    sent = examine(sent_whole(clip, tmp_path))
    assert not sent.is_anamorphic and not sent.is_rotated and psnr(frames(sent), upright) > 27


def test_an_ordinary_video_is_left_alone(tmp_path, examine, plain):
    nearly_square = convert(plain, tmp_path / "near.mp4", "-vf", "setsar=40/39")
    for path in (plain, nearly_square):
        clip = examine(path)
        assert (clip.width, clip.warnings, clip.changes) == (96, [], [])
        assert sent_whole(clip, tmp_path).read_bytes() == path.read_bytes()


def test_an_animation_sent_whole_keeps_the_times_of_its_frames(tmp_path, examine):
    clip = examine(animation(tmp_path / "clip.gif", numbered(4), [100, 300, 100, 200]))
    sent = examine(sent_whole(clip, tmp_path))
    assert (sent.fps, list(map(index_of, frames(sent)))) == (10, [0, 1, 1, 1, 2, 3, 3])


def test_only_requests_that_could_have_shown_wrong_pictures_get_another_key(tmp_path, examine, plain):
    def is_plain(clip, indices):
        return part_key(Frames(clip, tuple(indices), 640)) == ["frames", clip.digest, list(indices), 640, 80]

    def is_plain_whole(clip):
        return part_key(Video(clip, 2)) == ["video", clip.digest, 2.0]

    assert is_plain(examine(plain), [0, 11]) and is_plain_whole(examine(plain))
    for options in (hdr_options(), ["-vf", "setsar=2"]):
        converted = examine(convert(plain, tmp_path / "converted.mp4", *options))
        assert not is_plain(converted, [0, 11]) and not is_plain_whole(converted)
    changing = examine(joined(tmp_path / "joined.mp4", [plain, convert(plain, tmp_path / "b.mp4", "-s", "48x32")]))
    assert changing.changes == [12] and "change size (96x64, 48x32)" in changing.warnings[0]
    assert not is_plain(changing, [0, 8, 16, 23])
    assert is_plain(changing, [0, 11]) and is_plain(changing, range(24)) and is_plain_whole(changing)
    assert is_plain(replace(changing, frames=100), range(0, 100, 2))


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "mov_text"), ("mkv", "srt")])
def test_longer_subtitles_are_not_taken_for_lost_frames(tmp_path, examine, plain, suffix, codec):
    (tmp_path / "s.srt").write_text("1\n00:00:00,000 --> 00:00:06,000\ncaption\n")
    options = ["-i", tmp_path / "s.srt", "-c:v", "copy", "-c:s", codec, "-timecode", "01:00:00:00"]
    clip = examine(convert(plain, tmp_path / f"captioned.{suffix}", *options))
    assert (clip.reason, clip.frames, clip.fps) == ("", 12, 8)


@pytest.mark.parametrize("suffix", ["gif", "webp", "png", "avif"])
def test_an_animation_is_read_whole_or_fails(tmp_path, examine, suffix):
    path = animation(tmp_path / f"clip.{suffix}", panning(), 100, quality=95)
    clip = examine(path)
    assert (clip.frames, clip.fps, clip.warnings) == (12, 10, []) and psnr(frames(clip), panning()) > 22
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    assert examine(path).status == "failed" and "machine" not in examine(path).reason


FRAMES = [f"7/{number}.png" for number in range(5)]


@pytest.mark.parametrize(
    ("files", "winners"),
    [
        (["7.gif"], ["7.gif"]),
        (["7.webp*", "7.png"], ["7.webp"]),
        (["7.png*"], ["7.png"]),
        (["7.png"], []),
        (["7.mp4", "7.gif"], ["7.mp4"]),
        (["7/007.mp4", "7/007.png"], ["7/007.mp4"]),
        (["7/7.mp4", "7/depth.mp4", *FRAMES], ["7/7.mp4"]),
        (["7/video.gif"], ["7/video.gif"]),
        (["7/clip_00001.gif", "7/clip_00001.png"], ["7/clip_00001.gif"]),
        (["7/clip_00001.webp*", "7/input.png"], ["7/clip_00001.webp"]),
        (["7/out.mp4", "7/out.gif", "7/out.png"], ["7/out.mp4"]),
        (["7/a.gif", "7/b.gif"], ["7/a.gif", "7/b.gif"]),
        (["7.gif", "7/preview.gif", *FRAMES], ["7"]),
        (["7/1.webp", "7/2.webp"], ["7"]),
        (["scene/7.gif", "scene/7.png"], ["scene/7.gif"]),
    ],
)
def test_every_benchmark_finds_the_same_clip(tmp_path, files, winners):
    """A star marks an animated PNG or WebP file."""
    for name in files:
        path = tmp_path / name.rstrip("*")
        path.parent.mkdir(exist_ok=True)
        if path.suffix in (".png", ".webp"):
            animation(path, numbered(2 if name.endswith("*") else 1))
        else:
            path.touch()
    expected = tuple(str(tmp_path / name) for name in winners)
    assert find_clips(str(tmp_path), "real", {"7"})[0].get("7", ()) == expected
    found = clips_under(str(tmp_path), "videos", lambda name: name.lstrip("0") == "7")
    assert best_paths([((clip.rank,), clip.path) for clip in found if clip.name.lstrip("0") == "7"]) == expected


def test_videoscience_takes_an_animation_in_a_prompts_folder_but_no_other_prompts_video(tmp_path):
    config = videoscience_config(tmp_path, names=["2/vid_9"])
    gif = animation(tmp_path / "science/vid_1/clip_00001.gif", numbered(3))
    listing = BENCHMARKS["videoscience"].listing(validate(config))
    assert [slot.paths for slot in listing.slots] == [(str(gif),), ()]
    assert listing.unrecognised == {"gen": ["2/vid_9.mp4"]}


def test_a_single_image_is_noted(tmp_path, examine):
    assert examine(frame_folder(tmp_path / "clip", numbered(1))).warnings == ["it is a single image"]


def test_mismatches_are_measured_against_the_ground_truth():
    def kinds(truth_held=1, **changed):
        truth = ProbedClip(frames=81, width=1920, height=1080, fps=16, held=truth_held)
        clip = replace(ProbedClip(frames=81, width=832, height=480, fps=16, held=3), **changed)
        return [caveat.kind for caveat in mismatches(clip, truth)]

    assert kinds() == kinds(held=30, truth_held=28) == kinds(held=81, flag="frozen") == []
    assert kinds(width=480) == kinds(width=1200) == ["other_shape"]
    assert kinds(held=17) == ["held_start"]
    assert kinds(times=[index**2 / 81 / 16 for index in range(81)]) == ["uneven_rate"]


def test_notes_reach_the_check_the_manifest_and_the_evaluation(tmp_path, plain):
    settings = validate(memobench_config(tmp_path, clips=4) | {"results": str(tmp_path / "results")})
    # Each starts as its ground truth does, and then moves otherwise.
    rising = [[np.roll(panning(seed)[0], -3 * index, axis=0) for index in range(12)] for seed in (0, 1, 0, 3)]
    rising[0], rising[1] = [frame[:, 16:80] for frame in rising[0]], rising[1][:1] * 8 + rising[1]
    for number, own in enumerate(rising, start=1):
        video(tmp_path / f"gen/Real/00{number}.mp4", own)
    convert(plain, tmp_path / "data/Real_Raw/003/003.mp4", *hdr_options())
    benchmark, (shard, check, manifest, clips) = BENCHMARKS["memobench"], (tmp_path / name for name in "abcd")
    probe_shard(settings, benchmark, "000", shard, 1)
    check_clips(settings, benchmark, [shard], check, {"gen": ManifestFiles(manifest, clips)})
    report, warnings = read_record(check, CheckReport), {row["id"]: row["warnings"] for row in read_csv(manifest)}
    evaluation = begin_evaluation(report, read_generator_clips(clips, benchmark.case_type))
    notes = [note.text for note in evaluation.notes if note.kind == "suspect_clips"]
    assert len(notes) == 3 and warnings["004"] == ""
    for name, words in {"001": "another shape (64x64)", "002": "held for 9 of 20", "003": "HDR (PQ)"}.items():
        assert words in report.summary and words in warnings[name]
        assert any(name in note and words in note for note in notes)
