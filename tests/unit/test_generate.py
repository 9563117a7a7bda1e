"""One job of `generate`: which videos it asks the command for, and which it lets count."""

import csv
import json
import time
from pathlib import Path

import pytest

from clips import memobench_config, video
from judging import qa_case, videoscience_config
from stand_in_generator import COMMAND, FRAMES, calls, checkpoint, set_fault
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError
from worldgauge.generating.generate import CommandResources, InputsTable, generate
from worldgauge.generating.planning import beyond_the_plan, needs_job
from worldgauge.media.probe import probe
from worldgauge.stages.generator_inputs import inputs_signature, write_inputs


class Job:
    def __init__(self, folder, config):
        self.folder, self.config = folder, config
        self.own = config["generators"]["gen"]
        self.own |= {"generate": COMMAND, "checkpoints": str(checkpoint(folder / "1.pt")), "seed": 1}

    @property
    def targets(self):
        return [target for target in BENCHMARKS if target in self.own]

    @property
    def is_needed(self):
        settings, needed = validate(self.config), []
        for target in self.targets:
            listing = BENCHMARKS[target].listing(settings)
            videos = BENCHMARKS[target].generator_inputs.videos_to_make(settings, listing).videos
            needed.append(
                needs_job(settings, "gen", target, listing, videos, inputs_signature(settings, BENCHMARKS[target]))
            )
        return any(needed)

    def run(self, gpus=0):
        """Returns the ids of each call."""
        settings, tables = validate(self.config), {}
        for target in self.targets:
            tables[target] = InputsTable(Path(f"{target}.csv"), inputs_signature(settings, BENCHMARKS[target]))
            write_inputs(settings, BENCHMARKS[target], tables[target].path, Path("summary.txt"), Path("first_frames"))
        settings.run_state().begin()
        generate(settings, "gen", tables, CommandResources(Path("cases.csv"), Path("command.log"), gpus, {}))
        self.failure, self.warning = ("\n".join(settings.run_state().messages(kind)) for kind in ("failure", "warning"))
        self.calls = calls(self.folder)
        return [call["ids"] for call in self.calls]

    def videos(self):
        return {path.name: path.read_bytes() for path in (self.folder / "science").glob("*.mp4")}

    def lengths(self):
        settings = validate(self.config)
        return [probe(f"science/{name}", settings.media, settings.store()).frames for name in sorted(self.videos())]


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Job(tmp_path, videoscience_config(tmp_path, names=(), prompts=3))


def test_only_missing_videos_are_asked_for_and_the_users_own_stay_as_they_are(job, tmp_path):
    video(tmp_path / "science/2.mp4")
    (tmp_path / "science/vid_003_run_1.mp4").write_bytes(b"broken, but the user's")
    before = job.videos()
    assert job.is_needed and job.run() == [["1"]] and not job.failure
    assert job.videos() == before | {"vid_001_run_1.mp4": job.videos()["vid_001_run_1.mp4"]}
    assert not job.is_needed


@pytest.mark.parametrize(
    ("kind", "after", "asked_again"),
    [
        ("crash", 2, [["3"]]),
        ("crash", 1, [["2", "3"]]),  # the only video is taken once others show that it has their length
        ("cut", 1, [["2", "3"]]),
        ("short", 2, [["3"]]),
        ("short", 1, [["2", "3"]]),
        ("short", 0, [["2", "3"], ["1"]]),
        ("cut_but_succeed", 1, [["2", "3"]]),
    ],
)
def test_after_a_failure_only_whole_videos_count_and_only_the_rest_is_asked_for(job, kind, after, asked_again):
    set_fault(job.folder, kind=kind, after=after)
    assert job.run() == [["1", "2", "3"]] and set(job.lengths()) <= {FRAMES}
    assert "command.log" in job.failure and ("CUDA out of memory" in job.failure) == (kind != "cut_but_succeed")
    set_fault(job.folder)
    assert job.is_needed and job.run() == asked_again and job.lengths() == [FRAMES] * 3 and not job.failure


@pytest.mark.parametrize(("kind", "after"), [("cut", 0), ("short", 0), ("short", 1), ("crash", 1)])
def test_a_cut_off_video_stays_suspect_through_another_failure(job, kind, after):
    for fault in ({"kind": "short", "after": 0}, {"kind": kind, "after": after}, {}):
        set_fault(job.folder, **fault)
        job.run()
        assert set(job.lengths()) <= {FRAMES}
    assert job.lengths() == [FRAMES] * 3


def test_a_command_that_does_not_exist_is_named(job):
    job.own["generate"] = "no-such-program {cases}"
    assert job.run() == [] and "could not be run" in job.failure and "no-such-program: No such file" in job.failure


def test_a_changed_checkpoint_gets_new_videos_but_a_touched_or_deleted_one_keeps_its_own(job, tmp_path):
    job.run()
    first = job.videos()
    checkpoint(tmp_path / "1.pt")
    assert job.is_needed and job.run() == [] and job.videos() == first and not job.is_needed
    assert not beyond_the_plan(validate(job.config))
    checkpoint(tmp_path / "1.pt", b"WEIGHTS")
    assert "were touched" in beyond_the_plan(validate(job.config))[0]
    assert job.is_needed and job.run() == [["1", "2", "3"]] and set(job.videos().values()).isdisjoint(first.values())
    [kept] = tmp_path.glob("science/.generated/replaced/*")
    assert {path.name: path.read_bytes() for path in kept.iterdir()} == first and str(kept) in job.warning
    checkpoint(tmp_path / "1.pt")
    assert job.run() == [] and job.videos() == first
    (tmp_path / "1.pt").unlink()
    (tmp_path / "science/vid_001_run_1.mp4").unlink()
    assert not job.is_needed


def test_a_changed_checkpoint_is_not_scored_by_the_users_older_videos(job, tmp_path):
    job.run()
    own = video(tmp_path / "science/vid_002_run_1.mp4", seed=5)  # in place of one that the command made
    time.sleep(0.02)
    before = job.videos()
    checkpoint(tmp_path / "1.pt", b"other")
    with pytest.raises(UserError, match="1.pt has changed.*did not make: .*vid_002_run_1.mp4. They are untouched"):
        job.run()
    assert job.videos() == before
    own.touch()  # as if made anew from that checkpoint
    assert job.run() == [["1", "3"]] and job.videos()[own.name] == before[own.name]


def test_videos_do_not_count_if_the_checkpoint_changed_under_the_command(job):
    set_fault(job.folder, kind="overwrite", after=1)
    assert job.run() == [["1", "2", "3"]] and not job.videos() and "While its command ran" in job.failure


def test_a_folder_checkpoint_may_hold_the_videos_and_lose_its_optimiser_state(job, tmp_path):
    for name in ("model.bin", "optimizer.bin"):
        checkpoint(tmp_path / "step1" / name)
    job.own |= {"checkpoints": "step1", "videoscience": "step1/videos"}
    assert job.run() == [["1", "2", "3"]] and not job.failure
    (tmp_path / "step1/optimizer.bin").unlink()
    checkpoint(tmp_path / "step1/README.md")
    assert not job.is_needed
    checkpoint(tmp_path / "step1/ema.bin")
    assert job.run() == [["1", "2", "3"]]


def test_a_checkpoint_that_is_being_written_waits(job, tmp_path):
    with open(tmp_path / "1.pt", "ab"):
        assert job.run() == [] and "waits for a later run" in job.warning and not job.failure
    assert job.run() == [["1", "2", "3"]]


def test_prompts_and_paths_reach_the_command_as_text_and_a_new_prompt_gets_a_new_video(job, tmp_path):
    prompts = ["=1+1", "-- $(touch hacked); `touch hacked` {seed}", 'a "quote",\na line, and é']

    def write_prompts():
        with open(tmp_path / "experiments.csv", "w", newline="", encoding="utf-8") as file:
            rows = [[number, text, "Outcome"] for number, text in enumerate(prompts, start=1)]
            csv.writer(file).writerows([["Unique ID", "Prompts", "Expected phenomenon"], *rows])

    write_prompts()
    path = job.own["checkpoints"] = str(checkpoint(tmp_path / "a b; touch hacked $HOME {seed}'.pt"))
    job.run()
    [call] = job.calls
    assert [row["prompt"] for row in call["rows"]] == prompts and call["checkpoint"] == path
    assert list(call["rows"][0]) == ["id", "prompt", "first_frame", "poses", "intrinsics", "output"]
    assert not (tmp_path / "hacked").exists() and not job.is_needed
    prompts[1] = "Another."
    write_prompts()
    first = job.videos()
    assert job.is_needed and job.run() == [["2"]] and job.videos() != first
    Path(path).unlink()
    prompts[1] = call["rows"][1]["prompt"]
    write_prompts()
    assert job.is_needed and job.run() == [] and job.videos() == first and not job.is_needed


def test_the_command_sees_only_the_gpus_that_its_job_booked(job, monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    job.own["generate_gpus"] = 2
    with pytest.raises(UserError, match="needs 2 GPUs, but this run may use only 1"):
        job.run(gpus=1)
    job.run(gpus=2)
    assert job.calls[0]["gpus"] == "4,5"


@pytest.mark.parametrize("given", ["new", {"real": "new/Real"}])
def test_one_call_serves_all_benchmarks_each_in_its_own_layout(job, tmp_path, given):
    job.config["memobench"] = memobench_config(tmp_path, generators=())["memobench"]
    levels = {"video_prompt_easy": "Easy.", "video_prompt_difficult": "Hard."}
    (tmp_path / "qa.json").write_text(json.dumps([qa_case("c-1", **levels)]))
    job.config["worldreasonbench"] = {"qa": "qa.json", "delta_rg": True}
    job.own |= {"memobench": given, "worldreasonbench": "new"}
    assert job.run() == [["001", "002", "1", "2", "3", "c-1", "c-1"]] and not job.is_needed
    assert Path(job.calls[0]["rows"][0]["first_frame"]).suffix == ".png"
    assert (tmp_path / "new/Real/001.mp4").exists()
    next(tmp_path.glob("new/video_prompt_easy/*/c-1.mp4")).unlink()
    assert job.run() == [["c-1"]] and job.calls[0]["rows"][0]["prompt"] == "Easy."
    video(next(tmp_path.glob("data/*/002/*.mp4")), seed=9)  # the ground truth, and so the first frame
    assert job.is_needed and job.run() == [["002"]]
