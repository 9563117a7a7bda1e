"""The judge's memory score, on the example's clips with the real DINOv2."""

import json
import os
import random
import re
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom

from batch_server import BatchServer
from scripted_server import ScriptedServer
from seeing_judge import recall, remembering
from worldgauge.backbones.fetch import fetch
from worldgauge.backbones.models import Models
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.judge_records import JudgeFolder, case_scores, mean_scores
from worldgauge.benchmarks.memobench.evaluate import Inputs, Outputs, evaluate
from worldgauge.benchmarks.memobench.extraction import extract_with
from worldgauge.benchmarks.memobench.groups import judged_memory
from worldgauge.benchmarks.memobench.memory_judge import parse_recall
from worldgauge.benchmarks.memobench.memory_trial import FEWEST_RIGHT, RIGHT_SCORES, ROUNDS
from worldgauge.benchmarks.memobench.settings import Selection
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import CheckReport, read_generator_clips, read_shards
from worldgauge.errors import UserError
from worldgauge.example.files import GENERATORS
from worldgauge.example.render import render_example
from worldgauge.io.recent import Recent
from worldgauge.io.records import read_record, write_record
from worldgauge.judge.parsing import Unreadable
from worldgauge.judge.runner import JudgeResources
from worldgauge.scorer.messages import Request, Setup
from worldgauge.scorer.session import Session
from worldgauge.scoring.aggregate import scorecard_of
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.stages.judging import judge_generator
from worldgauge.stages.plan import plan
from worldgauge.stages.probing import probe_shard

pytestmark = pytest.mark.slow

BENCHMARK = BENCHMARKS["memobench"]
CONTROLS = ROUNDS * len(RIGHT_SCORES)
RETURNS = 4  # both clips of `faithful` and of `stale`


class Example:
    """Its clips are probed and measured once."""

    def __init__(self, folder):
        render_example(folder)
        self.folder, self.features = folder, folder / "dinov2.json"
        settings, shard = validate(self.config(folder / "results")), folder / "shard.json"
        probe_shard(settings, BENCHMARK, "000", shard, 2)
        for name in GENERATORS:
            read_shards([shard], BENCHMARK.case_type).of_generator(name).write(folder / f"{name}.json")
        write_record(folder / "check.json", CheckReport("", [], 0, dict.fromkeys(GENERATORS, "videos"), {}, [], []))
        weights = {name: fetch(source) for name, source in BENCHMARK.weights(settings).items()}
        extract_with(settings, "dinov2", [shard], Models(settings.backbones, weights, 2), Recent(), self.features)

    def config(self, results, judge=None):
        return {
            "results": str(results),
            "generators": {name: {"memobench": str(self.folder / name / "memobench")} for name in GENERATORS},
            "memobench": {"data": str(self.folder / "memobench"), "metrics": ["judged_memory"]},
            "backbones": {"preset": "portable", "device": "cpu"},
            "audit": False,
        } | ({"judge": judge} if judge else {})

    def card(self, settings, name, clips=None):
        clips, own = clips or self.folder / f"{name}.json", Path(settings.results, name)
        judge, table = JudgeFolder(own / "judge"), own / "judged_memory.csv"
        judge_generator(settings, BENCHMARK, clips, judge, [self.features], JudgeResources())
        judged_memory.write_table(judge, table)
        inputs = Inputs(clips, self.folder / "check.json", [table], [self.features], [], judge.path)
        evaluate(settings, inputs, Outputs(own / "evaluation.json", own / "eval.csv", None))
        return scorecard_of(BENCHMARK.metric_set, name, read_record(own / "evaluation.json", Evaluation))

    def planned(self, settings, features):
        clips = {"memobench": [self.folder / f"{name}.json" for name in GENERATORS]}
        text = plan(settings, ["memobench"], clips, {"memobench": features})
        return int(re.search(r"MemoBench: (\d+) request", text)[1])


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return Example(tmp_path_factory.mktemp("example"))


@pytest.fixture(scope="module")
def known(example, tmp_path_factory):
    """A run with a judge that knows the answers: its settings, its requests, and the scorecards."""
    with ScriptedServer(remembering) as server:
        settings = validate(example.config(tmp_path_factory.mktemp("known"), server.judge()))
        return settings, server.seen, {name: example.card(settings, name) for name in GENERATORS}


def test_a_judge_that_knows_the_answers_orders_the_generators(known):
    settings, seen, cards = known
    ids = [metric.id for metric in judged_memory.GROUP.metrics]
    assert {name: [card.metrics.leaderboard[each] for each in ids] for name, card in cards.items()} == {
        "faithful": [1, 1, 1, 1],
        "stale": [0.5, 1, 1, 0],
        "forgetful": [0, 0, 0, 0],
        "never-turns": [0, 0, 0, 0],
    }
    assert len(seen) == CONTROLS + RETURNS
    assert not any("memobench_average" in card.metrics.leaderboard for card in cards.values())
    values = BENCHMARK.judging.judged_values(JudgeFolder(Path(settings.results, "stale/judge")))
    assert mean_scores(case_scores(values)) == {"judged_memory": 0.5, "same_subject": 1, "state_moved_on": 0}


@pytest.mark.parametrize(("name", "reason"), [("forgetful", "to come back"), ("never-turns", "to leave the view")])
def test_a_zero_without_the_judge_has_its_reason(known, name, reason):
    settings, _, cards = known
    assert any("2 clip(s) have a memory score of 0" in note and reason in note for note in cards[name].notes)
    [comment] = BENCHMARK.judging.comments(JudgeFolder(Path(settings.results, name, "judge")), "001")
    assert reason in comment.reasoning


def test_controls_look_like_clips_and_repeat_no_picture(known):
    _, seen, _ = known
    assert len({each.text for each in seen}) == 2  # one for each scene
    tested = [picture for each in seen for picture in each.media[3:]]
    assert len(set(tested)) == len(tested) == 3 * len(seen)
    assert set(tested).isdisjoint(picture for each in seen for picture in each.media[:3])


def at_random(seen):
    chance = random.Random(seen.media[-1])
    return recall(chance.random() < 0.5, chance.random() < 0.5)


FAILING = {
    "always yes": lambda _: recall(True, True),
    "always no": lambda _: recall(False, False),
    "at random": at_random,
    "unreadable": lambda _: "Yes",
    "blind to the state": lambda seen: recall(json.loads(remembering(seen))["same_subject"] == "Yes", True),
    "compares files": lambda seen: recall(seen.media[5] in seen.media[:5], seen.media[5] == seen.media[2]),
}


@pytest.mark.parametrize("judge", FAILING)
def test_a_judge_that_fails_the_controls_gives_no_score_and_sees_no_clip(example, server, tmp_path, judge):
    server.script = FAILING[judge]
    settings = validate(example.config(tmp_path, server.judge()))
    for name in ("faithful", "never-turns"):
        card = example.card(settings, name)
        assert not card.metrics.leaderboard and not card.coverage.failed
        assert "did not tell the controls apart" in card.metrics.per_metric["judged_memory"].reason
        assert len(card.notes_of("judge")) == 1
        assert ("replies were unreadable" in card.notes_of("judge")[0].text) == (judge == "unreadable")
    assert len(server.seen) == CONTROLS and example.planned(settings, [example.features]) == 0


def test_one_ground_truth_gets_the_whole_trial(example, server, tmp_path):
    server.script = remembering
    own = read_generator_clips(example.folder / "faithful.json", BENCHMARK.case_type)
    alone = {field: {"001": getattr(own, field)["001"]} for field in ("clips", "case_of", "cases", "references")}
    replace(own, **alone).write(tmp_path / "alone.json")
    card = example.card(validate(example.config(tmp_path, server.judge())), "faithful", tmp_path / "alone.json")
    assert card.metrics.leaderboard["judged_memory"] == 1 and len(server.seen) == CONTROLS + 1


def test_no_way_of_guessing_passes_once_in_a_million():
    shares = np.linspace(0, 1, 51)
    chances = []
    for full, half in product(shares, shares):
        of_score = {1: full, 0.5: half, 0: max(0, 1 - full - half)}
        chances.append(np.prod(binom.sf(FEWEST_RIGHT - 1, ROUNDS, [of_score[each] for each in RIGHT_SCORES.values()])))
    assert 0 < max(chances) < 1e-6


def test_the_plan_is_exact_with_the_features_and_an_upper_bound_before(example, known, server, tmp_path):
    fresh = validate(example.config(tmp_path, server.judge()))
    assert example.planned(fresh, [example.features]) == CONTROLS + RETURNS
    assert example.planned(fresh, []) == CONTROLS + 2 * len(GENERATORS)
    assert example.planned(known[0], [example.features]) == 0 and not server.seen


def test_a_cap_covers_the_controls(example, server, tmp_path):
    server.script = remembering
    with pytest.raises(UserError, match="max_requests"):
        example.card(validate(example.config(tmp_path, server.judge(max_requests=5))), "faithful")
    assert len(server.seen) <= 5


@pytest.mark.parametrize(("script", "sizes"), [(remembering, [CONTROLS, 2]), (at_random, [CONTROLS])])
def test_in_batches_the_clips_wait_for_the_controls(example, tmp_path, script, sizes):
    with BatchServer(script) as server:
        example.card(validate(example.config(tmp_path, server.judge())), "faithful")
        assert [text.count("\n") for text in server.inputs] == sizes


def test_a_model_that_did_not_take_the_controls_scores_nothing(example, server, tmp_path):
    server.script = remembering
    settings = validate(example.config(tmp_path, server.judge()))
    example.card(settings, "never-turns")
    server.model = "successor"
    card = example.card(settings, "faithful")
    assert not card.metrics.leaderboard and "successor answered" in card.coverage.failed[0].reason


def test_a_skipped_clip_is_unscored_alone(example, server, tmp_path):
    server.script = remembering
    card = example.card(validate(example.config(tmp_path, server.judge(skip=["faithful/001"]))), "faithful")
    assert card.metrics.leaderboard["judged_memory"] == 1 and card.coverage.unjudged == ["001"]


def test_a_scorer_tries_its_judge_once_on_the_configs_truths(example, server, tmp_path):
    server.script = remembering
    session = Session(Setup(example.config(example.folder / "results", server.judge()), tmp_path, os.getpid()))
    for name, case, file, score in [("stale", "001", "Real", 0.5), ("faithful", "Street_001", "Synthetic", 1)]:
        video = tmp_path / name / "clip.mp4"
        video.parent.mkdir()
        video.write_bytes((example.folder / name / "memobench" / file / f"{case}.mp4").read_bytes())
        assert session.score(Request("memobench", case, video, True))["judged_memory"] == score
    assert len(server.seen) == CONTROLS + 2


def test_it_is_off_unless_it_is_listed():
    assert "judged_memory" not in Selection(validate({})).groups
    assert not BENCHMARK.is_judged(validate({"memobench": {"metrics": ["memory"]}}))


def test_replies():
    assert parse_recall('So: {"Same Subject": "yes", "state_moved_on": false}').score == 0.5
    assert parse_recall('{"same_subject": "No", "state_moved_on": "N/A"}').score == 0
    for reply in ['{"same_subject": "Yes"}', '{"same_subject": "maybe", "state_moved_on": "Yes"}', "Yes"]:
        with pytest.raises(Unreadable):
            parse_recall(reply)
