import json

import pytest

from clips import memobench_config
from harness import SAMPLES, Project, needs_samples
from importing import imported
from worldgauge.benchmarks.views import ViewInputs
from worldgauge.benchmarks.worldreasonbench.metrics import METRIC_SET
from worldgauge.benchmarks.worldreasonbench.tables import build_table
from worldgauge.errors import UserError
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.scoring.entries import read_entries
from worldgauge.scoring.evaluation import Evaluation, Sample
from worldgauge.scoring.importing import complete_with_imported, totals_of

EXPECTED = SAMPLES / "imports/expected.json"
EVAL = "id,scene,data_type,CameraControllability,GT_ALL_PSNR,error\n7,real,real,0.8,20,\nA_001,A,synthetic,0.4,10,\n"


def scores(tmp_path, benchmark, files, **options):
    for name, text in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(text)
    path = tmp_path / "in" / next(iter(files)) if len(files) == 1 else tmp_path / "in"
    return imported(tmp_path, benchmark, path, **options)["metrics"]["leaderboard"]


@needs_samples
@pytest.mark.parametrize("number", range(6))
def test_official_files_give_the_expected_scores(tmp_path, number):
    case = json.loads(EXPECTED.read_text())[number]
    card = imported(tmp_path, case["benchmark_id"], EXPECTED.parent / case["path"], model=case.get("model_name"))
    assert card["metrics"]["leaderboard"] == pytest.approx(case["leaderboard"], abs=1e-4)
    assert card["normalizer_only"] and not card["integration_evidence"] and not card["leaderboard_valid"]


@needs_samples
def test_a_folder_counts_each_item_once_and_a_named_model_is_taken_alone(tmp_path):
    per_metric = imported(tmp_path, "videoscience", EXPECTED.parent / "videoscience")["metrics"]["per_metric"]
    assert per_metric["immutability"]["sample_count"] == 3
    path = EXPECTED.parent / "worldreasonbench/pointwise_eval.jsonl"
    pooled, one = (imported(tmp_path, "worldreasonbench", path, model=model) for model in (None, "gen-a"))
    assert pooled["coverage"]["scored"] == 3 * one["coverage"]["scored"]


def test_scale_comes_from_the_format_never_from_the_size(tmp_path):
    assert scores(tmp_path, "memobench", {"a.csv": EVAL})["camera_controllability"] == pytest.approx(0.006)
    older = "id,CameraControllability,CameraControllability_pct\n7,0.8,80\n"
    assert scores(tmp_path, "memobench", {"b.csv": older})["camera_controllability"] == 0.8
    assert scores(tmp_path, "memobench", {"c.csv": "Model,ORS,VQA-IF\nm,0.5,0.5\n"})["object_revisit_score"] == 0.005
    by_id = scores(tmp_path, "memobench", {"d.csv": "visual_quality,instruction_following\n0.5,0.5\n"})
    assert (by_id["visual_quality"], by_id["instruction_following"]) == (0.005, 0.5)
    assert scores(tmp_path, "videoscience", {"e.csv": "metric_id,score\nimmutability,0.25\n"}) == {"immutability": 0.25}
    only_overall = {"f.csv": "metric_id,score\nvideoscience_average,0.5\n"}
    assert scores(tmp_path, "videoscience", only_overall) == {"videoscience_average": 0.5}


def test_a_named_model_never_gets_the_scores_of_unnamed_files(tmp_path):
    files = {"leaderboard.csv": "Model,PSNR\na,11\nb,12\n", "stages/eval_both.csv": EVAL}
    assert scores(tmp_path, "memobench", files, model="b") == {"gt_all_psnr": 0.12, "memobench_average": 0.12}


def test_splits_are_pooled_but_two_generators_are_not(tmp_path):
    header, real, synthetic = EVAL.splitlines()
    files = {
        "eval_real.csv": f"{header}\n{real}\n",
        "eval_synthetic.csv": f"{header}\n{synthetic}\n",
        "eval_both.csv": EVAL,
    }
    assert scores(tmp_path, "memobench", files | {"notes.csv": "a,b\n1,2\n"})["gt_all_psnr"] == 0.15
    with pytest.raises(UserError, match="with other scores"):
        scores(tmp_path, "memobench", files | {"other/eval_both.csv": EVAL.replace("20", "30")})


@pytest.mark.parametrize(
    ("benchmark", "name", "text", "message"),
    [
        ("memobench", "eval_both.csv", "", "empty"),
        ("memobench", "eval_both.csv", EVAL.splitlines()[0] + "\n", "holds no results"),
        ("memobench", "eval_both.csv", EVAL[:-9], "ends in the middle"),
        ("memobench", "eval_both.csv", "id,GT_ALL_PSNR,error\n7,,broken\n", "holds no score"),
        ("memobench", "ors_scores.csv", "clip_id,ors\n7,38.1\n", "outside its range"),
        ("memobench", "x.csv", "city,population\nOslo,700000\n", "not those of one of this benchmark's result formats"),
        ("memobench", "leaderboard.csv", "Model,ORS\na,1\nb,2\n", "no model 'back'. It has: a, b"),
        ("videoscience", "report.json", '{"rubric": {"dynamism": 3, "coh', "ends early"),
        ("videoscience", "report.json", '{"rubric": {"dynamism": 3}}', "`prompt_consistency` is missing"),
        ("videoscience", "x.json", "{}", "not those of one of"),
        ("videoscience", "x.json", '{"evaluated_count": 0, "results": [], "metrics": {"immutability": 0}}', "no score"),
        ("worldreasonbench", "summary.json", '{"overall_average_score": 0, "num_videos_evaluated": 0}', "no score"),
        ("worldreasonbench", "induced.jsonl", '{"pair_id": "t::a::b", "is_correct": "maybe"}', "yes or no"),
        ("worldreasonbench", "x.csv", "Model,score_pr\nback,35.3\n", "outside its range of 0 to 1"),
        ("worldreasonbench", "x.csv", "Model,S(v)\nback,120\n", "outside its range of 0 to 100"),
        ("worldreasonbench", "full_results.json", '{"per_video": [3]}', "expected an object"),
        ("worldreasonbench", "x.jsonl", '{"video_id": "t::a", "parsed_scores": [1, 2, 9]}', "outside its range"),
    ],
)
def test_a_bad_result_file_is_an_error_and_never_a_scorecard(tmp_path, benchmark, name, text, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        scores(tmp_path, benchmark, {name: text})
    assert not list(tmp_path.rglob("scorecard.json"))


def json_lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_pairs_without_expected_verdicts_go_by_is_correct(tmp_path):
    rows = json_lines(
        {"pair_id": "t::a::b", "parsed_verdict": "A>B", "is_correct": True},
        {"pair_id": "t::a::c", "is_correct": False},
        {"pair_id": "t::b::c", "is_correct": 1},
        {"pair_id": "u::a::b", "parsed_verdict": None, "is_correct": False},
        {"pair_id": "u::a::c", "is_correct": None},
        {"pair_id": "u::b::c", "parsed_verdict": "A>B", "expected_verdict": "B>A", "is_correct": True},
    )
    name = "pointwise_eval.induced_pairs.JSONL"
    assert scores(tmp_path, "worldreasonbench", {name: rows}) == {"induced_pairwise_accuracy": 0.5}
    assert scores(tmp_path, "worldreasonbench", {"pairwise_eval.jsonl": rows}) == {"pairwise_accuracy_with_ties": 0.5}
    bare = json_lines({"is_correct": True}, {"is_correct": True})
    assert scores(tmp_path, "worldreasonbench", {name: bare}) == {"induced_pairwise_accuracy": 1}


def paper_table(tmp_path, name, text):
    scores(tmp_path, "worldreasonbench", {"in.csv": text})
    entries = read_entries([tmp_path / "imported/scorecard.json"], [tmp_path / "imported/samples.jsonl"])
    table = build_table(name, ViewInputs(Leaderboard(METRIC_SET, entries)))
    return table.rows["back"][0].value, " ".join(entries[0].card.notes)


def test_a_derived_score_is_kept_as_stated_unless_its_parts_give_it(tmp_path):
    published = "Model,score_pr,qa_accuracy\nVeo,0.353,0.360\n"
    assert paper_table(tmp_path, "worldreasonbench", published)[0] == pytest.approx(35.3)
    with_parts = "Model,score_pr,qa_accuracy,process_score,mechanism_score\nVeo,0.9,0.5,0.5,0.5\n"
    assert paper_table(tmp_path, "worldreasonbench", with_parts)[0] == pytest.approx(50)
    assert scores(tmp_path, "videoscience", {"a.csv": "Model,Overall\nm,2.5\n"}) == {"videoscience_average": 0.5}
    assert scores(tmp_path, "memobench", {"b.csv": "Model,Average\nm,0.5\n"}) == {"memobench_average": 0.5}


def test_an_imported_derived_score_never_passes_for_part_of_a_computed_one():
    parts = dict.fromkeys(["qa_accuracy", "process_score", "mechanism_score"], 0.5)
    for computed, taken in [(parts, {}), ({"pointwise_score": 3}, {"score_pr": "in.csv"})]:
        own = Evaluation([Sample("1", "1", computed)], folder="videos")
        complete_with_imported(METRIC_SET, own, totals_of({"score_pr": 0.9}, "in.csv"))
        assert own.imported == taken


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("Model,pointwise_score_pct\nm,59.4\n", 59.4),
        ("Model,Score PR,S(v)\nm,39.8%,59.4\n", 59.4),
        ("Model,pointwise_score\nm,59.4 %\n", 59.4),
        ("Model,pointwise_score\nm,3.376\n", 59.4),
        ("metric_id,score\npointwise_score,0.594\n", 49.25),
    ],
)
def test_the_papers_pointwise_scale_can_be_entered_and_the_other_is_pointed_out(tmp_path, text, printed):
    value, notes = paper_table(tmp_path, "worldreasonbench_pointwise", text)
    assert value == pytest.approx(printed)
    assert ("pointwise_score_pct" in notes) == text.startswith("metric_id")


@pytest.mark.slow
def test_baselines_stand_beside_a_generator_and_a_stage_completes_it(tmp_path):
    config = memobench_config(tmp_path)
    (tmp_path / "published.csv").write_text("Model,PSNR,SSIM,ORS\norg/one,14,0.5,30\ntwo,15,0.6,40\n")
    (tmp_path / "ors.csv").write_text("clip_id,ors\n1,0.2\n002,0.4\n")
    imports = [{"path": "published.csv"}, {"path": "ors.csv", "generator": "gen"}]
    project = Project(tmp_path, config | {"imports": [entry | {"benchmark": "memobench"} for entry in imports]})
    project.run("memobench")
    board, own = project.rows("memobench/leaderboard.csv", "Model"), project.scores("gen")
    assert {name: row["source"] for name, row in board.items()} == {
        "gen": "mixed",
        "org_one": "imported",
        "two": "imported",
    }
    assert own["memobench_average"] == pytest.approx((own["gt_all_psnr"] + own["gt_all_ssim"] + 0.3) / 3)
    assert project.card("gen")["metrics"]["per_metric"]["object_revisit_score"]["source"] == "imported from ors.csv"
