"""A scorecard is valid for the leaderboard when, and only when, nothing departs from the paper's protocol."""

import json

import pytest

from judging import qa_case, videoscience_config, worldreason_config
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import read_shards
from worldgauge.scoring.evaluation import Evaluation, Sample
from worldgauge.scoring.scorecard import ScorecardFiles, read_scorecard
from worldgauge.scoring.write_scorecard import write_scorecard
from worldgauge.settings.validation import merged
from worldgauge.stages.judging import Means, judge_videos
from worldgauge.stages.probe import probe_shard


def own_prompts(folder, target, *names):
    """Copies of the built-in templates stand for the paper's."""
    built_in = BENCHMARKS[target].prompts(validate({})).files
    for name in names:
        (folder / name).write_text(built_in[name].read_text() if name in built_in else f"You are the {name}.")
    return {name: str(folder / name) for name in names}


def card_after_judging(folder, config, target, missing=()):
    settings, benchmark = validate(config | {"results": str(folder / "results")}), BENCHMARKS[target]
    probe_shard(settings, benchmark, "000", folder / "shard.json", 1)
    read_shards([folder / "shard.json"], benchmark.case_type).of_generator("gen").write(folder / "clips.json")
    judge_videos(settings, benchmark, folder / "clips.json", [], JudgeFolder(folder / "judge"), Means())
    metric = next(metric for metric in benchmark.scheme.metrics.values() if not metric.parts)
    evaluation = Evaluation([Sample("1", "1", {metric.id: 1})], expected=2, missing=list(missing), folder="videos")
    JudgeFolder(folder / "judge").describe_in(evaluation)
    files = ScorecardFiles(folder / "scorecard.json", folder / "metrics.jsonl", folder / "samples.jsonl")
    write_scorecard(benchmark.scheme, "gen", evaluation, files, strict=False, started_at="")
    return read_scorecard(files.scorecard)


def test_the_papers_judge_and_ones_own_prompts_are_valid(tmp_path, server):
    config = videoscience_config(tmp_path, ["1"], prompts=1)
    config["judge"] = server.judge("openai-responses", model="gpt-5-pro")
    config["videoscience"]["max_images"] = 20
    built_in = card_after_judging(tmp_path, config, "videoscience")
    assert not built_in.leaderboard_valid and "own wording" in built_in.deviations[0]
    config["videoscience"]["prompts"] = own_prompts(tmp_path, "videoscience", "rubric")
    own = card_after_judging(tmp_path, config, "videoscience")
    assert own.leaderboard_valid and "user's files" in own.notes[0]
    assert not card_after_judging(tmp_path, config, "videoscience", missing=["2"]).leaderboard_valid


def test_worldreasonbench_qa_can_be_set_to_the_references_ways(tmp_path, server):
    config = worldreason_config(tmp_path, cases=1, protocols=["qa"])
    config["judge"] = server.judge(model="Qwen/Qwen3.5-27B", media="video")
    said = " ".join(card_after_judging(tmp_path, config, "worldreasonbench").deviations)
    assert all(words in said for words in ("at 400 tokens", "at 1,000 tokens", "system message", "Unreadable"))
    prompts = own_prompts(tmp_path, "worldreasonbench", "answer_open", "grade", "answer_system", "grade_system")
    ways = {"answer_max_tokens": 400, "grade_max_tokens": 1000, "unreadable": "reference", "prompts": prompts}
    server.seen.clear()
    card = card_after_judging(tmp_path, merged(config, {"worldreasonbench": ways}), "worldreasonbench")
    assert card.leaderboard_valid
    sent = {(seen.body["messages"][0]["content"], seen.body["max_tokens"]) for seen in server.seen}
    assert sent == {("You are the answer_system.", 400), ("You are the grade_system.", 1000)}


@pytest.mark.parametrize(("count", "is_deviation"), [(427, True), (428, False), (436, False)])
def test_all_the_public_cases_are_no_deviation(tmp_path, count, is_deviation):
    config = worldreason_config(tmp_path, cases=1, protocols=["qa"])
    (tmp_path / "qa.json").write_text(json.dumps([qa_case(f"1-a-{number}") for number in range(count)]))
    assert bool(BENCHMARKS["worldreasonbench"].listing(validate(config)).deviations) == is_deviation
