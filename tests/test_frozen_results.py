"""What earlier releases stored still opens, whole."""

import json
import shutil

import pytest

from frozen_inputs import TARGETS, frozen_project
from harness import ROOT
from importing import imported
from worldgauge.benchmarks.feature_files import read_features
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.layout import Layout
from worldgauge.reporting.standings import Standings
from worldgauge.store import Store


@pytest.fixture(params=["format-1"])
def frozen(request, tmp_path):
    return shutil.copytree(ROOT / "tests/frozen" / request.param, tmp_path / "frozen")


def saved_scores(frozen, target):
    return json.loads((frozen / target / "gen/scorecard.json").read_text())["metrics"]["leaderboard"]


@pytest.mark.parametrize("target", TARGETS)
def test_scorecards_open_and_import(frozen, tmp_path, target):
    standings = Standings(BENCHMARKS[target].scheme, Layout(frozen, target), ["gen"])
    assert {metric.id for metric in standings.metrics} == saved_scores(frozen, target).keys()
    assert standings.entries[0].samples
    back = imported(tmp_path, target, frozen / target / "gen")["metrics"]["leaderboard"]
    assert back == pytest.approx(saved_scores(frozen, target))


def test_features_open(frozen):
    entry = read_features(frozen.glob("memobench/features/*/*.json"))["pixel"]["gen"]["Room_001"]
    assert Store(frozen / "cache").get("features", entry["key"]) == entry
    assert len(entry["values"]["PSNR"]) == 6


def test_stored_answers_are_found_and_give_the_same_scores(frozen, tmp_path, server):
    project = frozen_project(tmp_path / "today", server)
    shutil.copytree(frozen / "cache", project.results / "cache")
    project.run(*TARGETS)
    assert not server.seen
    for target in TARGETS:
        assert project.scores("gen", target) == pytest.approx(saved_scores(frozen, target), abs=1e-4)
