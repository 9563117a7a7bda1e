"""Which files in a generator's folder are its clips: wrong names stop the run, and stray files are named."""

import json
import os
from dataclasses import fields
from pathlib import Path

import pytest

from checking import IDS, SOUND, TARGETS, checked, listed, paths, touch, with_truths, write_tables
from clips import video
from judging import qa_case
from worldgauge.benchmarks.clip_names import require_same_count
from worldgauge.benchmarks.judge_records import JudgeDescription, JudgeFolder
from worldgauge.benchmarks.videoscience.evaluate import EvaluationInputs, EvaluationOutputs, evaluate
from worldgauge.errors import UserError
from worldgauge.example.render import write_memobench_texts
from worldgauge.io.records import read_record, write_record
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.provenance import JudgeIdentity
from worldgauge.stages.check import enforce_check


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tables()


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
    report = checked("videoscience", section=section).report
    judge = JudgeFolder(Path("judge"))
    nothing = JudgeDescription(
        format=1, judge=JudgeIdentity(provider="", model=""), prompts={}, deviations=[], items={}
    )
    write_record(judge.description_file, nothing)
    outputs = EvaluationOutputs(*(Path("out", field.name) for field in fields(EvaluationOutputs)))
    evaluate(EvaluationInputs(Path("g.json"), Path("check.json"), judge.path, weights=[], evidence=[]), outputs)
    return report, read_record(outputs.evaluation, Evaluation)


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
