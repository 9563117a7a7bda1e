"""Small tables of each benchmark, and the listing and the check of a generator's folder against them."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from clips import panning, video
from judging import qa_case
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import (
    CheckReport,
    begin_evaluation,
    read_generator_clips,
    slots_by_shard,
)
from worldgauge.io.records import read_record
from worldgauge.stages.check import ManifestFiles, check_clips
from worldgauge.stages.probing import probe_shard

TARGETS = ("memobench", "videoscience", "worldreasonbench")
IDS = (1, 2, 3, 4)
TRUTH = panning(count=24, step=4)
# It starts from the same picture, and moves otherwise.
SOUND = [np.roll(TRUTH[0], 2 * index, axis=0) for index in range(24)]


def write_tables():
    """Cases 1 to 4 of each benchmark, in the working folder."""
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
