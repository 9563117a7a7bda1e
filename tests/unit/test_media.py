import os
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from clips import convert, frame_folder, index_of, numbered, panning, video
from worldgauge.errors import UserError
from worldgauge.media.decode import read_frames
from worldgauge.media.encode import write_video
from worldgauge.media.images import capped_size
from worldgauge.media.probe import probe
from worldgauge.settings.root import MediaSettings

LIMITS = MediaSettings()


@pytest.fixture
def examine(store):
    return lambda path, **limits: probe(str(path), MediaSettings(**limits), store)


def indices(clip, wanted=None):
    return [index_of(frame) for _, frame in read_frames(clip, LIMITS, wanted)]


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv", "webm", "avi", "mpg"])
def test_every_container_gives_all_frames_in_order(tmp_path, examine, suffix):
    write_video(source := tmp_path / "source.mp4", numbered(20), 25)
    clip = examine(convert(source, tmp_path / f"clip.{suffix}"))
    assert (clip.reason, clip.frames, clip.width, clip.height, clip.fps) == ("", 20, 64, 48, 25)
    assert indices(clip) == list(range(20))


def test_b_frames_and_a_variable_rate_are_neither_dropped_nor_repeated(tmp_path, examine):
    source = video(tmp_path / "source.mp4", numbered(20))
    options = ["-vf", "setpts=(N+N*N/8)/8/TB", "-fps_mode", "vfr", "-bf", "3", "-x264-params", "b-adapt=0"]
    clip = examine(convert(source, tmp_path / "vfr.mp4", *options))
    assert indices(clip) == list(range(20))
    assert indices(clip, [17, 3, 3, 9]) == [3, 9, 17]
    assert clip.time_of(16) == pytest.approx(6.0)


def test_a_longer_sound_track_is_not_taken_for_lost_frames(tmp_path, examine):
    source = video(tmp_path / "source.mp4")
    clip = examine(convert(source, tmp_path / "sound.mp4", "-f", "lavfi", "-i", "sine=d=5", "-c:v", "copy"))
    assert (clip.reason, clip.frames) == ("", 12)


def test_frames_are_in_numeric_order_with_warnings_of_gaps_and_duplicates(tmp_path, examine):
    folder = frame_folder(tmp_path / "clip", numbered(12))
    assert (indices(examine(folder)), examine(folder).warnings) == (list(range(12)), [])
    folder = frame_folder(tmp_path / "chunks", numbered(12), "chunk1_{}.png")
    (folder / "chunk1_5.png").rename(folder / "chunk2_4.png")
    assert examine(folder).warnings == ["gap in the frame numbers after 4", "duplicate frame number 4"]


def test_other_images_in_a_frame_folder_are_never_scored_as_frames(tmp_path, examine):
    folder = frame_folder(tmp_path / "clip", numbered(6), "rgb_{}_seed42.png")
    frame_folder(folder, numbered(1), "preview.png")
    assert indices(examine(folder)) == list(range(6))
    assert examine(folder).warnings == ["left out for having no number: preview.png"]
    frame_folder(folder, numbered(6), "depth_{}.png")
    assert examine(folder).reason == "the folder mixes several series of images: depth_#, rgb_#_seed#"


def test_sixteen_bit_and_transparent_frames_keep_their_levels(tmp_path, examine):
    (folder := tmp_path / "clip").mkdir()
    Image.fromarray(np.full((48, 64), 28 * 256, np.uint16)).save(folder / "1.png")
    Image.fromarray(numbered(3)[2]).convert("RGBA").save(folder / "2.png")
    assert indices(examine(folder)) == [1, 2]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "webm"])
@pytest.mark.parametrize("kept", [0.0, 0.001, 0.05, 0.6, 0.9])
def test_a_truncated_video_fails_with_a_reason(tmp_path, examine, suffix, kept):
    source = video(tmp_path / "source.mp4", count=60)
    path = convert(source, tmp_path / f"cut.{suffix}", "-movflags", "faststart", "-g", "1", "-deadline", "realtime")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    clip = examine(path)
    assert clip.status == "failed"
    assert any(word in clip.reason for word in ("empty", "cut short", "cannot be decoded", "header promises"))
    assert "machine" not in clip.reason


def test_a_header_that_promises_more_than_decodes_fails(tmp_path, examine):
    path = convert(video(tmp_path / "source.mp4"), tmp_path / "clip.mkv", "-c", "copy")
    stated, longer = (b"\x44\x89\x88" + np.array(ms, ">f8").tobytes() for ms in (1500, 9000))
    path.write_bytes(path.read_bytes().replace(stated, longer))
    assert "the header promises 9.00 s, but only 12 frames" in examine(path).reason


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:900]), "frame 3.jpg: image file is truncated"),
        (
            lambda path: Image.new("RGB", (32, 32)).save(path),
            "frame 3.jpg: it is 32x32, but the first frame is 96x64",
        ),
    ],
)
def test_a_bad_frame_is_named(tmp_path, examine, damage, reason):
    folder = frame_folder(tmp_path / "clip", panning(), "{}.jpg")
    damage(folder / "3.jpg")
    assert reason in examine(folder).reason


def test_a_decoder_that_hangs_is_timed_out(tmp_path, examine):
    os.mkfifo(tmp_path / "stuck.mp4")
    reason = examine(tmp_path / "stuck.mp4", timeout_seconds=0.5).reason
    assert "no frame for 0.5 s" in reason and "machine" in reason


def test_a_playlist_is_not_followed(tmp_path, examine):
    video(tmp_path / "other.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert examine(tmp_path / "list.mp4").status == "failed"


def test_a_dangling_link_fails_alone(tmp_path, examine):
    (tmp_path / "link.mp4").symlink_to("gone.mp4")
    assert examine(tmp_path / "link.mp4").reason == "cannot be opened: No such file or directory"


def test_clips_past_the_limits_are_refused(tmp_path, examine):
    for path in (video(tmp_path / "clip.mp4"), frame_folder(tmp_path / "clip", panning())):
        assert "media.max_frames" in examine(path, max_frames=11).reason
        assert "media.max_pixels" in examine(path, max_pixels=1000).reason
        assert examine(path, max_frames=12).ok


def test_memory_stays_flat_over_a_long_clip(tmp_path, examine):
    clip = examine(video(tmp_path / "long.mp4", count=400, size=(320, 240), step=1))
    tracemalloc.start()
    count = sum(1 for _ in read_frames(clip, LIMITS))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 400
    assert peak < 5 * 320 * 240 * 3


def test_frozen_and_black_clips_are_flagged(tmp_path, examine):
    still = panning()[0]
    clips = {"": panning(), "frozen": [still] * 12, "black": [still * 0] * 12}
    assert [examine(video(tmp_path / f"a{flag}.mp4", frames)).flag for flag, frames in clips.items()] == list(clips)


def test_an_overwritten_frame_changes_the_digest_and_is_noticed_mid_run(tmp_path, examine):
    folder = frame_folder(tmp_path / "clip", numbered(6))
    before = examine(folder)
    Image.fromarray(numbered(9)[8]).save(folder / "2.png")
    assert examine(folder).digest != before.digest
    with pytest.raises(UserError, match="changed while the run"):
        indices(before)


def test_odd_file_names_decode(tmp_path, examine, monkeypatch):
    monkeypatch.chdir(tmp_path)
    video(tmp_path / "clip.mp4").rename(name := "-i: é {1} %03d.mp4")
    assert len(list(read_frames(examine(name), LIMITS))) == 12


def test_frames_shrink_but_never_grow():
    assert [capped_size(*size, 640) for size in ((832, 464), (1080, 1920), (320, 180))] == [
        (640, 357),
        (360, 640),
        (320, 180),
    ]
