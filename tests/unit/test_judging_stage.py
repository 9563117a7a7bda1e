"""The judging stage, for several generators in one job."""

import json
import subprocess
import sys
import threading

import pytest

from clips import video
from judging import videoscience_config
from scripted_server import Ended, well_behaved
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import read_shards
from worldgauge.judge.runner import JudgeResources
from worldgauge.stages.judging import judge_generators
from worldgauge.stages.probing import probe_shard

BENCHMARK = BENCHMARKS["videoscience"]
JUDGE_AGAIN = """
import json, sys
from pathlib import Path
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.judge.runner import JudgeResources
from worldgauge.stages.judging import judge_generators

folders = {Path("gen.json"): JudgeFolder(Path("again"))}
judge_generators(validate(json.loads(sys.argv[1])), BENCHMARKS["videoscience"], folders, [], JudgeResources())
print(*sys.modules)
"""


@pytest.fixture
def config(server, tmp_path):
    """`gen` has two videos, and `other` has one. Their files of clips are written."""
    config = videoscience_config(tmp_path) | {"results": str(tmp_path / "results"), "judge": server.judge(max_frames=2)}
    video(tmp_path / "other/vid_001.mp4", seed=9, count=30)
    config["generators"]["other"] = {"videoscience": str(tmp_path / "other")}
    probe_shard(validate(config), BENCHMARK, "000", tmp_path / "shard.json", 1)
    for name in config["generators"]:
        read_shards([tmp_path / "shard.json"], BENCHMARK.case_type).of_generator(name).write(tmp_path / f"{name}.json")
    return config


def judged(config, folder, names, into):
    folders = {folder / f"{name}.json": JudgeFolder(folder / into / name) for name in names}
    judge_generators(validate(config), BENCHMARK, folders, [], JudgeResources())
    return {path.relative_to(folder / into): path.read_bytes() for path in (folder / into).rglob("*.json")}


def test_generators_share_the_slots_and_get_the_records_that_each_would_alone(server, config, tmp_path):
    all_in_flight = threading.Barrier(3, timeout=30)
    server.script = lambda seen: (all_in_flight.wait(), well_behaved(seen))[1]
    together = judged(config, tmp_path, ["gen", "other"], "together")
    judged(config, tmp_path, ["gen"], "alone")
    assert judged(config, tmp_path, ["other"], "alone") == together and len(together) == 5 and len(server.seen) == 3


def test_each_generator_is_described_by_its_own_verdicts(server, config, tmp_path):
    judged(config, tmp_path, ["gen"], "first")
    server.script, server.model = (lambda _: Ended("refusal")), "successor"
    judged(config, tmp_path, ["gen", "other"], "both")
    described = [JudgeFolder(tmp_path / "both" / name).description for name in ("gen", "other")]
    assert [(each.judge.answered_by, each.why_no_verdict) for each in described] == [
        (["scripted"], ""),
        (["successor"], "the judge refused"),
    ]


def test_a_job_whose_answers_are_all_stored_imports_nothing_heavy(config, tmp_path):
    judged(config, tmp_path, ["gen"], "first")
    command = [sys.executable, "-c", JUDGE_AGAIN, json.dumps(config)]
    imported = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout.split()
    assert not {"openai", "anthropic", "google.genai", "httpx2", "cv2", "pandas", "scipy", "torch"} & set(imported)
