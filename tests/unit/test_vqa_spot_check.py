"""A spot check of MemoBench's VQA, on own scenes."""

import csv
import json
from pathlib import Path

import pytest

from clips import video
from harness import read_rows
from own_scenes import add_scene
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.memobench.data import DIMENSIONS
from worldgauge.benchmarks.memobench.groups.vqa import write_vqa_tables
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import read_shards
from worldgauge.io.outputs import write_csv
from worldgauge.judge.runner import JudgeResources
from worldgauge.settings.root import SpotCheckSettings
from worldgauge.stages.judging import judge_generator
from worldgauge.stages.probing import probe_shard
from worldgauge.stages.spot_check import SampleFiles, ScoreFiles, correct_scores, draw_sample

BENCHMARK = BENCHMARKS["memobench"]
PHYSICS = "Physics Adherence"


def test_peoples_answers_pass_by_polarity_and_are_averaged_by_clip(server, tmp_path, monkeypatch):
    """The judge always says yes. Clips have unequal numbers of questions, so a pooled rate would differ."""
    monkeypatch.chdir(tmp_path)
    questions = []
    for number in range(9):
        add_scene(f"s{number}")
        video(Path(f"gen/s{number}.mp4"), seed=number)
        asked = [(PHYSICS, "yes")] * 2 + [(PHYSICS, "no")] * (6 if number < 4 else 0)
        asked += [(dimension, "no") for dimension in DIMENSIONS if dimension != PHYSICS] * 2
        for place, (dimension, key) in enumerate(asked if number < 8 else []):  # the last scene has none
            questions.append({"id": f"s{number}", "question": f"Is it {place}?", "dimension": dimension, "answer": key})
    write_csv(Path("set/scenes_questions.csv"), questions)
    section = {"clips": "set/scenes.csv", "metrics": ["pixel", "vqa"]}
    settings = validate(
        {"memobench": section, "generators": {"gen": {"memobench": "gen"}}, "judge": server.judge(max_frames=2)}
    )
    probe_shard(settings, BENCHMARK, "000", Path("shard.json"), 2)
    read_shards([Path("shard.json")], BENCHMARK.case_type).of_generator("gen").write(Path("gen.json"))
    judge_generator(settings, BENCHMARK, Path("gen.json"), JudgeFolder(Path("judge")), [], JudgeResources())
    write_vqa_tables(JudgeFolder(Path("judge")), Path("vqa.csv"), Path("vqa"))
    official = 100 * sum(float(row[PHYSICS]) for row in read_rows("vqa.csv")) / 8

    sample = SampleFiles(Path("check/.key.json"), Path("check/videos"), Path("check/sample.txt"))
    draw_sample(settings, BENCHMARK, [Path("gen.json")], sample, 2)
    assert "Warning" not in sample.summary.read_text()
    rows = list(csv.DictReader(Path("check/sheet.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == len(questions) and not any(row["expected"] for row in rows)

    def corrected(answer):
        write_csv(Path("check/sheet.csv"), [row | {"your answer": answer} for row in rows])
        files = ScoreFiles(Path("corrections.json"), Path("corrected.csv"), Path("corrected.txt"))
        correct_scores(BENCHMARK, sample.key, {"gen": Path("judge")}, files)
        return {name: score["value"] for name, score in json.loads(files.corrections.read_text())["gen"].items()}

    assert official == 62.5
    assert corrected("yes") == pytest.approx(dict.fromkeys(DIMENSIONS.values(), 0) | {"physics_adherence": official})
    assert corrected("no") == pytest.approx(dict.fromkeys(DIMENSIONS.values(), 100) | {"physics_adherence": 37.5})
    assert Path("corrected.txt").read_text().count("as corrected by 8 checked videos") == 4
    assert "Warning" not in Path("corrected.txt").read_text()
    assert corrected("n/a") == {} and f"{len(rows)} row(s) count as blank" in Path("corrected.txt").read_text()

    few = SampleFiles(Path("few/.key.json"), Path("few/videos"), Path("few/sample.txt"))
    seven = settings.model_copy(update={"spot_check": SpotCheckSettings(videos=7)})
    draw_sample(seven, BENCHMARK, [Path("gen.json")], few, 2)
    assert "these have fewer: gen (7). Raise spot_check.videos before" in few.summary.read_text()


def test_it_needs_the_vqa_group():
    assert BENCHMARK.spot_check.is_enabled(validate({}))
    assert not BENCHMARK.spot_check.is_enabled(validate({"memobench": {"metrics": ["judged_memory"]}}))
