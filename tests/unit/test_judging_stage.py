"""The judging stage."""

import json
import subprocess
import sys

import pytest

from clips import video
from judging import videoscience_config
from scripted_server import Ended
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import read_shards
from worldgauge.judge.runner import JudgeResources
from worldgauge.stages.judging import judge_generator
from worldgauge.stages.probing import probe_shard

BENCHMARK = BENCHMARKS["videoscience"]
JUDGE_AGAIN = """
import json, sys
from pathlib import Path
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.judge.runner import JudgeResources
from worldgauge.stages.judging import judge_generator

settings, folder = validate(json.loads(sys.argv[1])), JudgeFolder(Path("again"))
judge_generator(settings, BENCHMARKS["videoscience"], Path("gen.json"), folder, [], JudgeResources())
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
    for name in names:
        records = JudgeFolder(folder / into / name)
        judge_generator(validate(config), BENCHMARK, folder / f"{name}.json", records, [], JudgeResources())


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
