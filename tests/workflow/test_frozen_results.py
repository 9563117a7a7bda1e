"""What earlier releases stored still opens, whole."""

import json
import os
import shutil
import time

import pytest

import worldgauge
from frozen_inputs import TARGETS, frozen_project
from harness import ROOT
from importing import imported
from worldgauge.benchmarks.features import read_features, stored_entry
from worldgauge.benchmarks.judge_records import JudgeDescription
from worldgauge.benchmarks.memobench.groups.vqa import VqaRecord
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.videoscience.records import RubricRecord
from worldgauge.benchmarks.worldreasonbench.records import PointwiseRecord, QaRecord
from worldgauge.cli.main import main
from worldgauge.io.outputs import write_jsonl
from worldgauge.io.records import as_json, read_record
from worldgauge.io.store import Store
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.scoring.entries import read_entries


@pytest.fixture(params=["format-1"])
def frozen(request, tmp_path):
    return shutil.copytree(ROOT / "tests/frozen" / request.param, tmp_path / "frozen")


def saved_scores(frozen, target):
    return json.loads((frozen / target / "gen/scorecard.json").read_text())["metrics"]["leaderboard"]


@pytest.mark.parametrize("target", TARGETS)
def test_scorecards_open_and_import(frozen, tmp_path, target):
    folder = frozen / target / "gen"
    entries = read_entries([folder / "scorecard.json"], [folder / "per_sample_scores.jsonl"])
    assert as_json(entries[0].card) == json.loads((folder / "scorecard.json").read_text())
    leaderboard = Leaderboard(BENCHMARKS[target].metric_set, entries)
    assert {metric.id for metric in leaderboard.metrics} == saved_scores(frozen, target).keys()
    assert leaderboard.entries[0].samples
    back = imported(tmp_path, target, frozen / target / "gen")["metrics"]["leaderboard"]
    assert back == pytest.approx(saved_scores(frozen, target))


def test_a_removed_metric_opens_imports_and_loads_without_being_shown(frozen, tmp_path):
    folder = frozen / "memobench/gen"
    card = json.loads((folder / "scorecard.json").read_text())
    card["metrics"]["leaderboard"]["memory_score"] = 0.4321
    score = card["metrics"]["per_metric"]["memory_score"]
    score |= {"available": True, "raw_score": 0.4321, "normalized_score": 0.4321, "score": 0.4321}
    sample = json.loads((folder / "per_sample_scores.jsonl").read_text())
    sample["raw"]["memory_score"] = sample["metrics"]["memory_score"] = 0.4321
    (folder / "scorecard.json").write_text(json.dumps(card))
    write_jsonl(folder / "per_sample_scores.jsonl", [sample])
    write_jsonl(folder / "raw_metric_table.jsonl", card["metrics"]["per_metric"].values())
    kept = card["metrics"]["leaderboard"].keys() - {"memory_score"}
    loaded = worldgauge.load(frozen)
    assert set(loaded.scores.query("benchmark == 'memobench'").metric) == kept
    assert "gt_all_psnr" in set(loaded.items.metric) and "memory_score" not in set(loaded.items.metric)
    for name in ("scorecard.json", "per_sample_scores.jsonl", "raw_metric_table.jsonl"):
        assert imported(tmp_path / name, "memobench", folder / name)["metrics"]["leaderboard"].keys() == kept


def test_features_open(frozen):
    entry = read_features(frozen.glob("memobench/features/*/*.json"))["pixel"]["gen"]["Room_001"]
    assert stored_entry(Store(frozen / "cache"), entry.key) == entry
    assert len(entry.values["PSNR"]) == 6


@pytest.mark.parametrize(
    ("pattern", "kind"),
    [
        ("*/gen/judge/judge.json", JudgeDescription),
        ("*/gen/judge/vqa/*", VqaRecord),
        ("*/gen/judge/rubric/*", RubricRecord),
        ("*/gen/judge/qa/*", QaRecord),
        ("*/gen/judge/pointwise/*", PointwiseRecord),
    ],
)
def test_judge_records_open_whole(frozen, pattern, kind):
    paths = list(frozen.glob(pattern))
    assert paths
    for path in paths:
        assert as_json(read_record(path, kind)) == json.loads(path.read_text())


def test_an_old_results_folder_is_taken_up_with_no_request_the_same_scores_and_every_path(frozen, tmp_path, server):
    project = frozen_project(tmp_path / "today", server)
    shutil.copytree(frozen, project.results)
    old = [path for target in TARGETS for path in (project.results / target).rglob("*") if path.is_file()]
    for path in old:
        os.utime(path, (time.time() + 3600,) * 2)  # so that Snakemake alone would take them all for current
    project.run(*TARGETS)
    assert not server.seen
    assert len(old) > 50 and all(path.stat().st_mtime <= time.time() for path in old)
    for target in TARGETS:
        assert project.scores("gen", target) == pytest.approx(saved_scores(frozen, target), abs=1e-4)


def test_a_bundle_opens_and_gives_its_tables(tmp_path):
    bundle = ROOT / "tests/frozen/bundle-1.zip"
    assert len(worldgauge.load(bundle).items) == 7 * 8 * 2
    assert main(["tables", str(bundle), "--output", str(tmp_path)]) == 0
    assert "| 9.35** ± 0.03 |" in (tmp_path / "memobench.md").read_text().replace("| **", "| ")
