"""Only what can be compared is ranked, marked or tested, in every place that shows scores."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import read_rows
from importing import imported
from scores import computed, entry_of, first_page
from worldgauge.benchmarks.memobench.metrics import OFFICIAL
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.videoscience.metrics import RATED
from worldgauge.leaderboard.latex import as_latex
from worldgauge.leaderboard.model_scores import ModelFiles, write_model_scores
from worldgauge.leaderboard.table_writers import as_markdown, write_table
from worldgauge.leaderboard.writing import LeaderboardFiles, write_leaderboard
from worldgauge.notes import Note
from worldgauge.report.consensus import consensus_table
from worldgauge.report.figures import steps_figure
from worldgauge.report.shared_tables import benchmark_table, view_inputs
from worldgauge.scoring.aggregate import scorecard_of
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.evaluation import Evaluation, Sample, Total
from worldgauge.scoring.provenance import AuditResult, JudgeIdentity, Provenance
from worldgauge.scoring.scorecard import Scorecard, Variant
from worldgauge.settings.layout import Layout

SCIENCE, MEMOBENCH, REASONING = (BENCHMARKS[name] for name in ("videoscience", "memobench", "worldreasonbench"))
PSNR, SSIM, MOTION, VQA = "gt_all_psnr", "gt_all_ssim", "motion_smoothness", "physics_adherence"
MISSING, BROKEN, REFUSED = "missing", "broken", "refused"
EASY_AND_HARD = [4] * 12 + [2] * 8


def audit(passed):
    blank = dict.fromkeys(AuditResult.model_fields, 0) | {"failures": ["it guesses"], "by_kind": {}, "answered_by": []}
    return AuditResult(**blank | {"passed": passed})


def rated(name, ratings, variant=None, judge=None, **more):
    """A VideoScience row, from each prompt's rating or the reason why it has none."""
    provenance = Provenance(judge=JudgeIdentity(**{"provider": "openai", "model": "judge", **(judge or {})}))
    evaluation = Evaluation(expected=len(ratings), folder="videos", provenance=provenance)
    for case, rating in ((f"c{number}", rating) for number, rating in enumerate(ratings)):
        if rating == MISSING:
            evaluation.missing.append(case)
        elif rating in (BROKEN, REFUSED):
            evaluation.fail(case, rating, by_judge=rating == REFUSED)
        else:
            evaluation.samples.append(Sample(case, case, dict.fromkeys(RATED, rating)))
    return row_of(SCIENCE, name, replace(evaluation, **more), variant)


def row_of(benchmark, name, evaluation, variant=None):
    card = scorecard_of(benchmark.metric_set, name, evaluation)
    card.variant, card.judge_audit = variant, evaluation.judge_audit
    return Entry(card, evaluation.samples)


def run(model, ratings, step=None, seed=None, **more):
    return rated(f"{model}-{step}-{seed}", ratings, Variant(model=model, step=step, seed=seed), **more)


def inputs_of(entries, benchmark=SCIENCE, **layout):
    return view_inputs(benchmark, entries, Layout(**layout))


def table_of(rows, name="videoscience", **layout):
    benchmark = BENCHMARKS[name.partition("_")[0]]
    return benchmark_table(benchmark, name, inputs_of(rows, benchmark, **layout))


def ranks(rows, benchmark=SCIENCE):
    leaderboard = inputs_of(rows, benchmark).leaderboard
    return {entry.name: leaderboard.rank(entry) for entry in leaderboard.in_order}


def column(table, label):
    position = [each.label for each in table.columns].index(label)
    return {name: cells[position] for name, cells in table.rows.items()}


def marked(table):
    return {name for name, cells in table.rows.items() if any(cell.place for cell in cells)}


def varied(level, count=20):
    return [level + 0.1 * (number % 2) for number in range(count)]


@pytest.mark.parametrize(
    ("ratings", "more", "reason"),
    [
        ([4] * 12 + [MISSING] * 8, {}, "it lacks 8 of the 20 cases"),
        ([4] + [MISSING] * 19, {}, "it lacks 19 of the 20 cases"),
        ([4] * 19 + [BROKEN], {}, "it lacks 1 of the 20 cases"),
        ([4] * 20, {"failed": {"c0": "run 2 is missing"}}, "it lacks 1 of the 20 cases"),
        ([4] * 15 + [REFUSED] * 5, {}, "the judge left 5 of the 20 cases unscored"),
        ([4] * 20, {"judge": {"answered_by": ["another"]}}, "it had another judge or protocol"),
        ([4] * 20, {"judge": {"temperature": 1.0}}, "it had another judge or protocol"),
        ([4] * 20, {"judge": {"rated_by": ["another"]}}, "it had another judge or protocol"),
        ([4] * 20, {"judge": {"answered_by": ["judge", "another"]}}, "more than one model answered as its judge"),
        ([4] * 20, {"judge": {"provider": "embedded"}}, "the judge is SmolVLM, which is too weak to rank by"),
        ([4] * 20, {"judge_audit": audit(False)}, "the judge failed its audit"),
        ([4] * 20, {"notes": [Note("Copies.", "not_generated")]}, "it has copies of the truth among its clips"),
    ],
)
def test_a_row_that_cannot_compete_is_apart_with_its_reason_everywhere(tmp_path, ratings, more, reason):
    rows = [rated("odd", ratings, **more), rated("a", EASY_AND_HARD), rated("b", varied(2))]
    assert ranks(rows) == {"a": 1, "b": 2, "odd": None}
    table, leaderboard = table_of(rows), inputs_of(rows).leaderboard
    assert marked(table) == {"a", "b"} and column(table, "Overall")["odd"].text == "4.00"
    assert (table.blocks[-1].heading, table.blocks[-1].names) == (f"Not ranked: {reason}", ["odd"])
    consensus = consensus_table([leaderboard, leaderboard])
    assert [cell.value for cell in column(consensus, "Consensus").values()] == [1, 2, None]
    ablation = column(table_of(rows, "videoscience_ablation", tables={"ablation": "a"}), "Overall")
    assert (ablation["odd"].text, ablation["b"].text) == ("", "-1.15")

    files = LeaderboardFiles(tmp_path / "b.csv", [tmp_path / "b.md"], tmp_path / "c.csv", tmp_path / "s.txt")
    write_leaderboard(SCIENCE.metric_set, rows, files)
    first_page(tmp_path, SCIENCE, rows, files.comparisons)
    write_table(table, [tmp_path / "t.csv"], "t")
    assert [row["rank"] for row in read_rows(files.csv)] == ["1", "2", ""]
    assert {(row["first"], row["second"]) for row in read_rows(files.comparisons)} == {("a", "b")}
    texts = [(tmp_path / name).read_text() for name in ("b.csv", "b.md", "s.txt", "index.html", "t.csv")]
    texts += [
        as_latex(table, "t"),
        as_markdown(consensus),
    ]
    assert all(reason in text for text in texts)


@pytest.mark.parametrize(
    "more",
    [
        {"judge": {"answered_by": ["maker/Judge-2026-01-31"]}},
        {"judge": {"base_url": "x"}},
        {"judge_audit": audit(True)},
    ],
)
def test_a_snapshot_another_address_and_a_passed_audit_are_the_same_judge(more):
    assert ranks([rated("a", varied(2)), rated("b", varied(3), **more)]) == {"b": 1, "a": 2}


def test_a_refused_clip_counts_for_nobody_and_throws_nobody_out():
    rows = [rated("refused", [3, 2, 3, REFUSED]), rated("whole", [3, 3, 3, 1])]
    table = table_of(rows)
    assert ranks(rows) == {"whole": 1, "refused": 2}
    assert [(cell.text, cell.place) for cell in column(table, "Overall").values()] == [("2.67", 2), ("3.00", 1)]
    assert "1 case(s) count for no ranked row, since one of them has no full score there (id c3)." in as_markdown(table)
    assert ranks([rows[0], rated("lost", [4, 4, 4, MISSING])]) == {"refused": 1, "lost": None}


def test_a_case_that_every_row_lacks_sets_nobody_apart():
    assert ranks([rated(name, [*varied(level, 2), *[MISSING] * 9]) for name, level in (("a", 2), ("b", 3))]) == {
        "b": 1,
        "a": 2,
    }


def test_two_judges_with_a_row_each_rank_nobody_and_nor_does_one_row_that_is_mostly_missing():
    assert ranks([rated("a", varied(3)), rated("b", varied(2), judge={"model": "other"})]) == {"a": None, "b": None}
    assert ranks([rated("a", [4, 3] + [MISSING] * 10)]) == {"a": None}
    assert ranks([rated("a", [4, 3, MISSING])]) == {"a": 1}


def test_smolvlm_ranks_nobody_and_stands_beside_no_published_score():
    rows = [rated(name, varied(level), judge={"provider": "embedded"}) for name, level in (("noise", 3), ("real", 2))]
    table = table_of(rows, baselines="published", tables={"bold_published": True})
    assert list(table.rows) == ["noise", "real"] and not marked(table) and not table.unranked
    assert "No judged score is ranked or marked: the judge is SmolVLM" in as_markdown(table)
    assert len(table_of([rated("a", varied(3))], baselines="published").rows) > 1


def memobench_row(name, level, preset="portable", provider="gemini"):
    values = {PSNR: varied(10 * level, 12), MOTION: varied(20 * level, 12), VQA: varied(10 * level, 12)}
    provenance = Provenance(preset=preset, judge=JudgeIdentity(provider=provider, model="m"))
    return row_of(MEMOBENCH, name, replace(computed(values), provenance=provenance))


@pytest.mark.parametrize(
    ("preset", "provider", "stand_ins", "submitted"),
    [
        ("official", "gemini", [], 3),
        ("portable", "gemini", ["MotSmooth", "Average"], 2),
        ("official", "embedded", [], 2),
    ],
)
def test_a_stand_in_is_marked_beside_published_rows_and_is_not_submitted(preset, provider, stand_ins, submitted):
    rows = [memobench_row(name, level, preset, provider) for name, level in (("a", 2), ("b", 1))]
    table = table_of(rows, "memobench", baselines="published")
    assert [
        each.label for each, cell in zip(table.columns, table.rows["a"], strict=True) if cell.is_stand_in
    ] == stand_ins
    assert ("‡" in as_markdown(table)) == bool(stand_ins)
    assert ("MotSmooth‡" in as_markdown(table_of(rows, "memobench"))) == bool(stand_ins)  # alone, in the header
    assert column(table, "PSNR")["a"].place == 1
    assert (column(table, "VQA-PA")["published/SVC"].value is None) == (provider == "embedded")
    assert sum(cell.value is not None for cell in table_of(rows, "memobench_submission").rows["a"]) == submitted


def test_one_column_holds_averages_over_the_same_metrics():
    ours = [
        row_of(MEMOBENCH, name, computed({PSNR: [psnr] * 3, SSIM: [0.6] * 3})) for name, psnr in (("a", 20), ("b", 10))
    ]
    average = column(table_of(ours, "memobench", baselines="published"), "Average")
    assert (average["a"].value, average["published/SVC"].value) == pytest.approx((0.4, (0.1536 + 0.523) / 2))
    totals = {metric.id: Total(metric.raw(0.5)) for metric in OFFICIAL}
    theirs = [row_of(MEMOBENCH, name, Evaluation(totals=totals)) for name in ("x", "y")]
    average = column(table_of([ours[0], *theirs], "memobench"), "Average")
    assert (average["a"].value, average["x"].value) == (None, 0.5)
    assert ranks([*ours, *theirs], MEMOBENCH) == {"a": 1, "b": 2, "x": None, "y": None}


def test_pairs_videos_are_no_row_among_models_and_judges_are_not_ranked_by_generosity(tmp_path):
    def import_of(judge, score, model=None):
        lines = [
            {"video_id": f"t{task}::{name}", "judge_model": judge, "parsed_scores": [score, score, 1 + task]}
            for task in range(3)
            for name in "pq"
        ]
        (tmp_path / "pointwise_eval.jsonl").write_text("\n".join(map(json.dumps, lines)))
        card = Scorecard.model_validate(
            imported(tmp_path, REASONING.target, tmp_path / "pointwise_eval.jsonl", model=model)
        )
        samples = [
            Sample(f"t{n}", f"t{n}", {"pointwise_score": n + 1}, {"model": name})
            for n in range(3)
            for name in model or "pq"
        ]
        return Entry(card.model_copy(update={"generator": f"{judge}-{model}"}), samples)

    pooled = [import_of(judge, score) for judge, score in (("kind", 5), ("stern", 1))]
    assert set(ranks(pooled, REASONING).values()) == {None}
    assert all(
        name.startswith("published/")
        for name in table_of(pooled, "worldreasonbench_pointwise", baselines="published").rows
    )
    assert set(ranks([import_of("kind", 5, "p"), import_of("stern", 1, "p")], REASONING).values()) == {None}
    assert ranks([import_of("kind", 2, "p"), import_of("kind", 5, "q")], REASONING) == {"kind-q": 1, "kind-p": 2}


@pytest.mark.parametrize("unfinished", [[4, 4] + [MISSING] * 18, [MISSING] * 20])
def test_an_unfinished_step_is_named_and_left_out_of_the_row_the_curve_and_the_scores(tmp_path, unfinished):
    rows = [run("m", varied(2), step=1), run("m", varied(2.15), step=2), run("m", unfinished, step=3)]
    table, inputs = table_of(rows), inputs_of(rows)
    assert column(table, "Overall")["m"].text == "2.20" and "Left out of m: step 3 (unfinished, with" in as_markdown(
        table
    )
    assert list(steps_figure(inputs).axes[0].lines[0].get_xdata()) == [1, 2]
    write_model_scores(SCIENCE.metric_set, rows, Layout(), ModelFiles(*(tmp_path / name for name in "abcd")))
    assert {row["step"] for row in read_rows(tmp_path / "a")} == {"1", "2"} and "step 3" in (tmp_path / "c").read_text()
    chosen = inputs_of(rows, rows={"m": {"table_step": 3}}).leaderboard
    assert chosen.unranked() == {"m": "its table_step, 3, is unfinished"}


@pytest.mark.parametrize("stray", [4, REFUSED])
def test_a_row_that_has_hardly_begun_puts_nobody_else_out(tmp_path, stray):
    rows = [rated(name, [*varied(level, 7), MISSING]) for name, level in (("a", 3), ("b", 2))]
    rows.append(rated("begun", [4] + [MISSING] * 6 + [stray]))
    assert ranks(rows) == {"a": 1, "b": 2, "begun": None}
    write_model_scores(SCIENCE.metric_set, rows, Layout(), ModelFiles(*(tmp_path / name for name in "abcd")))
    reasons = {row["model"]: row["not_ranked"] for row in read_rows(tmp_path / "a")}
    assert reasons == {"a": "", "b": "", "begun": "it lacks 6 of the 7 cases"}


def test_an_unfinished_seed_is_left_out_but_one_that_lost_a_clip_costs_the_rank():
    seeds, rival = [run("m", varied(3.85), seed=seed) for seed in (1, 2)], rated("rival", varied(3.5))
    rows = [*seeds, run("m", [1] * 5 + [MISSING] * 15, seed=3), rival]
    cell = column(table_of(rows), "Overall")["m"]
    assert (cell.text, cell.spread, cell.place) == ("3.90", "0.00", 1)
    assert ranks([*seeds, run("m", [1] * 20, seed=3), rival]) == {"rival": 1, "m": 2}
    assert ranks([*seeds, run("m", [1] * 19 + [MISSING], seed=3), rival]) == {"rival": 1, "m": None}


def test_a_copied_seed_is_one_seed():
    def seeds(*digests):
        rows = [run("m", varied(3), seed=seed) for seed in range(len(digests))]
        for row, each in zip(rows, digests, strict=True):
            row.card.provenance.videos = {"c0": "same", "c1": each}
        return table_of(rows)

    assert not column(seeds("x", "x", "x"), "Overall")["m"].spread
    assert "seed 1 (a copy of seed 0), seed 2 (a copy of seed 0)" in as_markdown(seeds("x", "x", "x"))
    assert column(seeds("x", "y"), "Overall")["m"].spread


def test_score_pr_by_category_is_on_the_shared_cases_too(tmp_path):
    def row(name, refused):
        qa = ("qa_accuracy", "process_score", "mechanism_score")
        samples = [Sample(f"c{n}", f"c{n}", dict.fromkeys(qa, n / 4), {"category": "Human-Centric"}) for n in (1, 2, 4)]
        evaluation = Evaluation(samples, expected=3, folder="videos", details={"by_category": []})
        for case in refused:
            evaluation.fail(case, "1 of 5 questions unscored", by_judge=True)
        return entry_of(tmp_path, REASONING.metric_set, name, evaluation)

    table = table_of([row("a", ["c4"]), row("b", [])], "worldreasonbench")
    assert [[cell.text for cell in cells[:2]] for cells in table.rows.values()] == [["37.5", "37.5"]] * 2


CASES = 12


@st.composite
def leaderboards(draw):
    """By model: its ratings, which are alike in all its runs, and for each step and seed what befell each clip."""
    chance = np.random.default_rng(draw(st.integers(0, 2**32)))
    base, board = chance.integers(2, 4, CASES), {}
    for model in "abcd"[: chance.integers(2, 5)]:
        ratings = base + chance.choice([-1, 1]) * (chance.random(CASES) < chance.choice([0.1, 0.5]))
        fates = {}
        for step in range(chance.integers(1, 3)):
            for seed in range(chance.integers(1, 3)):
                lost = chance.choice(CASES, chance.choice([0] * 6 + [1, 1, 2, 8]), replace=False)
                fates[step, seed] = {case: str(chance.choice([MISSING, BROKEN, REFUSED, REFUSED])) for case in lost}
        board[model] = ratings.tolist(), fates
    return board


def rows_of(board):
    return [
        run(model, [own.get(case, rating) for case, rating in enumerate(ratings)], step, seed)
        for model, (ratings, fates) in board.items()
        for (step, seed), own in fates.items()
    ]


@settings(max_examples=40)
@given(leaderboards())
def test_a_generator_that_is_never_better_is_never_above_or_bold_in_the_others_place(board):
    inputs = inputs_of(rows_of(board))
    leaderboard, cells = inputs.leaderboard, column(benchmark_table(SCIENCE, "videoscience", inputs), "Overall")
    clips = {
        model.name: {each.unit: each.values[RATED[0]] for each in model.in_tables.samples} for model in inputs.models
    }
    for worse in leaderboard.rivals:
        assert leaderboard.rank(worse) or (leaderboard.reason(worse) and not cells[worse.name].place)
        for better in leaderboard.rivals:
            gaps = [
                clips[better.name][case] - own for case, own in clips[worse.name].items() if case in clips[better.name]
            ]
            if gaps and min(gaps) >= 0 < max(gaps) and leaderboard.rank(worse) and leaderboard.rank(better):
                assert leaderboard.rank(better) <= leaderboard.rank(worse)
                assert cells[better.name].place == 1 or cells[worse.name].place != 1


@settings(max_examples=25)
@given(leaderboards(), st.integers(0, CASES - 1), st.sampled_from([MISSING, BROKEN]))
def test_losing_a_clip_never_improves_a_rank(board, case, fate):
    before = ranks(rows_of(board))["a"]
    for own in board["a"][1].values():
        own[case] = fate
    after = ranks(rows_of(board))["a"]
    assert after is None or (before is not None and after >= before)
