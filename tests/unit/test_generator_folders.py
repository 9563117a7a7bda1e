"""What generators' scripts leave in their folders: each fault is stopped, unscored or named, and nothing sound is."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from clips import frame_folder, index_of, numbered, panning, video
from harness import SAMPLES, needs_samples
from judging import qa_case
from worldgauge.benchmarks.clip_names import require_same_count
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import (
    CheckReport,
    GeneratorClips,
    begin_evaluation,
    read_generator_clips,
    slots_by_shard,
)
from worldgauge.benchmarks.videoscience.evaluate import _count_by_prompt
from worldgauge.errors import UserError
from worldgauge.example.render import write_memobench_texts
from worldgauge.example.shots import BEAKER
from worldgauge.io.records import read_record
from worldgauge.media.clip import LEFTOVER_FRAMES, Caveat, ProbedClip
from worldgauge.media.clip_files import frame_files, leftover_frames, numbering_warnings
from worldgauge.media.decode import read_frames
from worldgauge.media.probe import probe
from worldgauge.media.thumbnails import is_copy, is_grid, likeness, sketch_of
from worldgauge.settings.root import MediaSettings
from worldgauge.stages.check import ManifestFiles, check_clips, enforce_check, failing_unfinished
from worldgauge.stages.probe import probe_shard

TARGETS = ("memobench", "videoscience", "worldreasonbench")
IDS = (1, 2, 3, 4)
TRUTH = panning(count=24, step=4)
# It starts from the same picture, and moves otherwise.
SOUND = [np.roll(TRUTH[0], 2 * index, axis=0) for index in range(24)]


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    """Cases 1 to 4 of each benchmark."""
    monkeypatch.chdir(tmp_path)
    Path("data/Real_Raw").mkdir(parents=True)
    Path("data/Real_Raw/Real_ExitReenter.csv").write_text("id,exit,reenter\n" + "".join(f"{n},2,4\n" for n in IDS))
    Path("science.csv").write_text("Unique ID,Prompts,Expected phenomenon\n" + "".join(f"{n},P{n},x\n" for n in IDS))
    Path("qa.json").write_text(json.dumps([qa_case(str(n), image="given.png") for n in IDS]))
    Image.fromarray(TRUTH[0]).save("given.png")


def settings_of(target, own=None, section=None, generators=("g",), **more):
    config = {
        "generators": {name: {target: name, **(own or {})} for name in generators},
        "memobench": {"data": "data", "mode": "real", "metrics": ["pixel"]},
        "videoscience": {"experiments": "science.csv"},
        "worldreasonbench": {"qa": "qa.json"},
        "judge": {"provider": "embedded"},
        "audit": False,
        "backbones": {"preset": "portable"},
    }
    config[target] |= section or {}
    return validate(config | more)


def touch(*files, under="g"):
    for file in files:
        Path(under, file).parent.mkdir(parents=True, exist_ok=True)
        Path(under, file).touch()


def listed(target, own=None, section=None, **more):
    return BENCHMARKS[target].listing(settings_of(target, own, section, **more))


def paths(listing):
    return [slot.paths for slot in listing.slots if slot.owner == "g"]


def with_truths(*numbers):
    first = video(Path("references/vid_1_ref.mp4"), TRUTH)
    for number in numbers:
        Path(f"data/Real_Raw/00{number}").mkdir()
        shutil.copy(first, f"data/Real_Raw/00{number}/00{number}.mp4")
        if number > 1:
            shutil.copy(first, f"references/vid_{number}_ref.mp4")


@dataclass
class Checked:
    report: CheckReport
    clips: dict

    def evaluation(self, generator="g"):
        return begin_evaluation(self.report, self.clips[generator])

    def by_number(self, generator="g"):
        return {int(name): clip for name, clip in self.clips[generator].clips.items()}


def checked(target, own=None, section=None, **more):
    settings, benchmark = settings_of(target, own, section, **more), BENCHMARKS[target]
    shards = [Path(f"shard-{name}") for name in slots_by_shard(settings, benchmark.listing(settings))]
    for shard in shards:
        probe_shard(settings, benchmark, shard.name.removeprefix("shard-"), shard, 2)
    manifests = {name: ManifestFiles(Path(f"{name}.csv"), Path(f"{name}.json")) for name in settings.generators}
    check_clips(settings, benchmark, shards, Path("check.json"), manifests)
    clips = {name: read_generator_clips(files.clips, benchmark.case_type) for name, files in manifests.items()}
    return Checked(read_record(Path("check.json"), CheckReport), clips)


def thumbnails(frames):
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames)
    return np.stack([cv2.resize(grey, (64, 36), interpolation=cv2.INTER_AREA) for grey in greys])


def sketch(frames):
    return sketch_of(thumbnails(frames), 100)


# Names that count from 0


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("file", "names"),
    [("{}.mp4", []), ("{:03d}/video.mp4", []), ("{}/0001.png", []), ("sample_{}_x.mp4", "sample_{id}_*")],
)
@pytest.mark.parametrize("count", [2, 4, 9])
def test_names_that_count_from_0_stop_the_run(target, file, names, count):
    touch(*map(file.format, range(count)))
    with pytest.raises(UserError, match=r"^g: the names count from 0, as \S*0\S* shows, but the ids start at 0*1\."):
        listed(target, {"names": names}, sample=2)


def test_names_that_count_the_rows_of_a_table_with_gaps_stop_the_run():
    def check(numbers):
        require_same_count("g", ["94", "2", "7", "3"], {str(number): f"{number}.mp4" for number in numbers})

    for first in (0, 1):
        with pytest.raises(UserError, match="an id is no row number: the ids have gaps, and go up to 94"):
            check(range(first, first + 4))
    for sound in ([94, 2, 7, 3], [2, 3], range(1, 95)):  # the last were made for a larger table
        check(sound)


def test_so_do_scenes_runs_and_references_that_count_from_0():
    Path("data/Synthetic_processed").mkdir()
    table = "video_folder,exits,re-enter\nBarn_001,2,4\nBarn_002,2,4\n"
    Path("data/Synthetic_processed/Synthetic_ExitReenter.csv").write_text(table)
    touch("Barn/Barn_000.mp4", "Barn/Barn_001.mp4", "vid_000_run_1.mp4", "vid_001_run_1.mp4")
    with pytest.raises(UserError, match="as Barn/Barn_000.mp4 shows, but the ids start at Barn_001"):
        listed("memobench", section={"mode": "synthetic"})
    with pytest.raises(UserError, match="as vid_000_run_1.mp4 shows"):
        listed("videoscience")
    Path("g/vid_000_run_1.mp4").unlink()
    touch("vid_0_ref.mp4", "vid_1_ref.mp4", under="references")
    with pytest.raises(UserError, match="references: the names count from 0"):
        listed("videoscience", section={"reference_videos": "references"})


@pytest.mark.parametrize("target", TARGETS)
def test_a_0_that_shifts_nothing_is_no_reason_to_stop(target):
    touch("0.mp4", "1.mp4", "2.mp4", "3.mp4")
    Path("names.csv").write_text("file,id\n" + "".join(f"{n - 1}.mp4,{n}\n" for n in IDS))
    assert paths(listed(target, {"names": "names.csv"})) == [(f"g/{n - 1}.mp4",) for n in IDS]
    touch("4.mp4")
    assert listed(target).unrecognised["g"][0].endswith("0.mp4")
    assert paths(listed(target)) == [(f"g/{n}.mp4",) for n in IDS]


def test_ids_may_count_from_0_themselves():
    Path("science.csv").write_text("Unique ID,Prompts,Expected phenomenon\n0,a,x\n1,b,x\n2,c,x\n")
    touch("0.mp4", "1.mp4")
    assert paths(listed("videoscience")) == [("g/0.mp4",), ("g/1.mp4",), ()]


# Clips of cases that the run leaves out


@pytest.mark.parametrize("names", [[], "{id}*"])
@pytest.mark.parametrize("section", [{"mode": "synthetic"}, {"mode": "both", "metrics": ["vqa"]}])
def test_a_split_or_a_clip_that_the_run_leaves_out_is_not_unrecognised(section, names):
    Path("data/Synthetic_processed").mkdir()
    table = "video_folder,exits,re-enter\nStreet_001,2,4\nStreet_002,2,4\n"
    Path("data/Synthetic_processed/Synthetic_ExitReenter.csv").write_text(table)
    write_memobench_texts(Path("data"))  # with questions for Street_001 alone
    touch("Real/001.mp4")
    assert listed("memobench", {"names": names}, section).unrecognised["g"][0].startswith("Real/")  # all there is
    touch("Synthetic/Street_001.mp4", "Synthetic/Street_002.mp4", "Synthetic/stray.mp4")
    assert listed("memobench", {"names": names}, section).unrecognised["g"] == ["Synthetic/stray.mp4"]


@pytest.mark.parametrize("target", ["videoscience", "worldreasonbench"])
def test_nor_is_the_clip_of_a_case_that_a_setting_or_its_table_leaves_out(target):
    Path("science.csv").write_text("Unique ID,Prompts,Expected phenomenon,Author\n1,a,x,Ann\n2,b,x,Bo\n")
    Path("qa.json").write_text(json.dumps([qa_case("1"), qa_case("2", open_ended_qa=[], binary_qa=[])]))
    touch("1.mp4", "2.mp4", "stray.mp4")
    listing = listed(target, section={"authors": ["Ann"]} if target == "videoscience" else {"protocols": ["qa"]})
    assert list(listing.cases) == ["1"] and listing.unrecognised["g"] == ["stray.mp4"]


# Runs


def science_runs(runs_by_prompt, **section):
    clip = video(Path("clip.mp4"))
    Path("g").mkdir()
    for prompt, runs in runs_by_prompt.items():
        for run in runs:
            os.link(clip, f"g/vid_{prompt}_run_{run}.mp4")
    result = checked("videoscience", section=section)
    evaluation = result.evaluation()
    _count_by_prompt(evaluation, result.clips["g"], [])
    return result.report, evaluation


def test_runs_that_count_from_0_lack_the_last():
    report, evaluation = science_runs(dict.fromkeys(IDS, (0, 1, 2)), runs=[1, 2, 3])
    assert "8 of 12 clips are usable" in report.summary and "missing: 1_run_3, 2_run_3" in report.summary
    assert "run 0 is not judged, since `runs` count from 1: g/vid_1_run_0.mp4" in report.summary
    assert evaluation.failed == dict.fromkeys("1234", "run 3 is missing") and not evaluation.unjudged
    with pytest.raises(UserError, match=r"`strict` is set, and 4 clip\(s\)"):
        enforce_check(Path("check.json"), True, Path("check.txt"))


def test_a_deleted_run_is_seen_and_an_extra_one_asks_nothing_of_the_others():
    _, evaluation = science_runs({1: (1, 2, 3), 2: (2,), 3: (1, 2)})
    assert (evaluation.expected, evaluation.missing, evaluation.failed) == (4, ["4"], {"2": "run 1 is missing"})


def test_runs_of_any_numbers_are_whole_if_every_prompt_has_them():
    report, evaluation = science_runs(dict.fromkeys(IDS, (0, 2)))
    assert not evaluation.unscored and not report.incomplete and "8 of 8" in report.summary


# Stray images


@pytest.mark.parametrize("target", TARGETS)
def test_a_video_among_five_images_is_ambiguous_until_names_picks_it(target):
    images = [f"1/ref_{index}.png" for index in range(5)]
    touch("1/out_video.mp4", *images[:4])
    assert paths(listed(target))[0] == ("g/1/out_video.mp4",)
    touch(*images)
    assert set(paths(listed(target))[0]) == {"g/1/out_video.mp4", "g/1"}
    clip = checked(target).by_number()[1]
    assert clip.status == "failed" and "several files claim this id" in clip.reason and "`names`" in clip.reason
    touch("1/depth.mp4")
    Path("names.csv").write_text("file,id\n1/out_video.mp4,1\n")
    for names in ("{id}/out_video.mp4", "{id}/out_*", "names.csv"):
        assert paths(listed(target, {"names": names}))[0] == ("g/1/out_video.mp4",)


@pytest.mark.parametrize("target", TARGETS)
def test_a_folder_called_frames_still_wins_over_a_preview(target):
    touch("1/preview.mp4", *(f"1/frames/{index}.png" for index in range(5)))
    assert paths(listed(target))[0] == ("g/1/frames",)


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


# Folders without clips


@pytest.mark.parametrize("target", TARGETS)
def test_a_format_that_is_not_read_is_named_as_the_cause(target):
    touch("1.npy", "2.npy", "model.pt")
    stop = checked(target, {"step": 1}).report.stops[0]
    assert stop.startswith("g: the format .npy is not read: g/1.npy, g/2.npy. Save") and "names" not in stop
    with_truths(1)
    video(Path("g/1.mp4"), SOUND)  # beside which an array is its latents or its poses
    report = checked(target).report
    assert not report.stops and "the format .npy is not read: g/2.npy." in report.summary


@pytest.mark.parametrize("target", TARGETS)
def test_an_empty_step_does_not_stop_the_run_but_wrong_names_do(target):
    with_truths(1)
    video(Path("g/1.mp4"), SOUND)
    touch("args.json", "model.pt", under="new")

    def report(**own):
        return checked(target, own, generators=("g", "new"))

    result = report(step=2)
    assert not result.report.stops and "new: new holds no video yet, so nothing is scored" in result.report.summary
    assert len(result.evaluation("new").missing) == 4
    assert "nothing in new has an expected name" in report().report.stops[0]  # no run, so its path is wrong
    touch("sample.mp4", under="new")
    assert "nothing in new has an expected name" in report(step=2).report.stops[0]
