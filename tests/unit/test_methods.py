"""The methods text says what a run did, of the rows that it did it to, in words that can stand in a paper."""

import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from harness import ROOT
from scores import computed, entry_of
from worldgauge.backbones.fetch import Weights
from worldgauge.backbones.weights import source_of, weight_deviations
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.ids import ids_in
from worldgauge.benchmarks.listing import BaseCase, Listing, sampled
from worldgauge.benchmarks.memobench.evaluate import _describe_set_up
from worldgauge.benchmarks.memobench.metrics import OFFICIAL
from worldgauge.benchmarks.memobench.scenes import NOT_THE_BENCHMARK
from worldgauge.benchmarks.memobench.settings import Selection
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.views import ViewSpec
from worldgauge.benchmarks.worldreasonbench.judge_figures import JudgeFigures, JudgeRow
from worldgauge.io.records import write_record
from worldgauge.notes import Note
from worldgauge.report.bundle import open_bundle, write_bundle
from worldgauge.report.contents import BenchmarkContents, BenchmarkResults
from worldgauge.report.methods.deviations import for_readers
from worldgauge.report.methods.writing import METHODS_FILES, write_methods
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.importing import complete_with_imported, totals_of
from worldgauge.scoring.provenance import AuditResult, CorrectedScore, JudgeIdentity, audit_of_judge
from worldgauge.scoring.scorecard import Variant, read_scorecard
from worldgauge.settings.layout import Layout

MEMO, SCIENCE, REASON = (BENCHMARKS[target] for target in ("memobench", "videoscience", "worldreasonbench"))
FOR_THE_AUTHOR = re.compile(r"[_`{}]|\(s\)|\b(judge|memobench|videoscience|worldreasonbench)\.[a-z]|\s/|user's|folder")
PASSED = AuditResult(
    passed=True, failures=[], questions=40, answered=40, right=38, accuracy=0.95, chance=0.5, p_by_guessing=0,
    by_kind={}, yes_share=0.5, first_video_share=0.5, repeatability=1, takes_two_videos=True, answered_by=["big"],
)  # fmt: skip


def clips(level=10.0, count=10, expected=None, **changes):
    return replace(computed({"gt_all_psnr": [level + n * n % 7 for n in range(count)]}, expected), **changes)


def judged(model="maker/big", audit=PASSED, level=40, **changes):
    evaluation = replace(computed({"physics_adherence": [level + 3 * n for n in range(10)]}), **changes)
    evaluation.provenance.judge = JudgeIdentity(provider="openai", model=model, answered_by=[model])
    evaluation.provenance.protocol, evaluation.judge_audit = "paper", audit
    return evaluation


def results_of(folder, evaluations, benchmark=MEMO, variants=None, others=()):
    for name, evaluation in evaluations.items():
        entry_of(folder, benchmark.metric_set, name, evaluation, (variants or {}).get(name))
    ranked = [name for name in evaluations if name not in others]
    contents = BenchmarkContents(ranked, [ViewSpec(benchmark.target, "", others=others)])
    files = [[folder / name / file for name in contents.generators] for file in ("card.json", "items.jsonl")]
    return BenchmarkResults(benchmark, contents, *files)


def prose(folder):
    return (folder / "methods.md").read_text().partition("```")[0]


@pytest.fixture
def text_of(tmp_path):
    def text(evaluations, layout=None, **rest):
        write_methods([results_of(tmp_path, evaluations, **rest)], Layout(**layout or {}), tmp_path)
        assert not FOR_THE_AUTHOR.search(prose(tmp_path)), prose(tmp_path)
        return prose(tmp_path)

    return text


def test_a_plain_run_claims_only_what_it_did(text_of):
    text = text_of({"a": clips(), "b": clips(12)})
    assert text.startswith("For MemoBench (Chen et al., 2026), we score a and b on 10 clips.")
    assert "bootstrap over cases, with 2,000 resamples" in text and "permutation test" in text and "Holm" in text
    assert "permutation test" not in text_of(
        {name: computed({"gt_all_psnr": [level, 9, 11]}) for name, level in (("a", 8), ("b", 7))}
    )
    assert "We know of no deviation" in text
    assert not re.search("judge|seed|audit|import|Published|backbone|unscored|Kemeny|no interval", text)
    alone = text_of({"a": clips(count=3, deviations=["Something else is done."])})
    assert "in one way. Something else is done." in alone and "no interval" in alone
    assert not re.search("bootstrap|test|ranked|no deviation", alone)


@pytest.mark.parametrize(("counts", "amount"), [((2, 2), "2 of 10"), ((10, 8), "8 to 10 of 10"), ((10, 10), "10")])
def test_the_first_sentence_counts_the_cases_that_were_scored(text_of, counts, amount):
    text = text_of({name: clips(count=count, expected=10) for name, count in zip("ab", counts, strict=True)})
    assert f"we score a and b on {amount} clips." in text


def test_a_partial_average_names_its_metrics(text_of):
    assert "The MemoBench average covers only PSNR." in text_of({"a": clips()})
    assert "covers only" not in text_of({"a": computed({metric.id: [metric.one / 2] * 3 for metric in OFFICIAL})})


@pytest.mark.parametrize(
    ("media", "expected"),
    [("frames", "The judge sees up to 13 frames; the"), ("video", "judge.max_frames is set to 13")],
)
def test_fewer_frames_are_one_deviation(media, expected):
    judge = {"provider": "openai", "base_url": "http://127.0.0.1:1/v1", "model": "m", "max_frames": 13, "media": media}
    [said] = [each for each in SCIENCE.judging.deviations(validate({"judge": judge}), "m") if "13" in each]
    assert said.startswith(expected)


def test_a_fact_about_some_generators_names_them(text_of):
    odd = judged("small", None, deviations=["judge.fps is set to 2.0, in place of the protocol's own."])
    odd.provenance.weights = {"raft": Weights("raft.pth", "0", "", "", True)}
    text = text_of({"a": judged(), "b": judged(level=50), "c": odd}, {"rows": {"c": {"label": "Third"}}})
    assert "The judge is big, under the authors' protocol (for a and b)." in text
    assert "The judge is small, under the authors' protocol (for Third)." in text
    assert "with 38 right where guessing gets half (for a and b)." in text
    assert "The backbone is RAFT large (for Third)." in text and "sees 2 frames per second (for Third)." in text
    assert "We do not rank Third, because it has other backbones." in text
    many = text_of({f"m{n}": judged(level=n) for n in range(30)} | {"c": odd})
    assert "m9 and 21 others on 10 clips" in many and "protocol (for all but c)." in many


def test_a_failed_audit_and_a_spot_check_are_told_without_advice(text_of):
    failed = PASSED.model_copy(update={"passed": False, "failures": ["asked again, it repeats 50% of its answers"]})
    text = text_of({"a": judged(audit=failed), "b": judged(audit=failed, level=50)})
    assert "failed an audit of 40 questions" in text and "repeats 50%" in text and "passed" not in text
    assert "We rank no model on a judged score, since the judge failed its audit." in text
    swapped = audit_of_judge(judged("other").provenance.judge, PASSED)
    corrected = {"physics_adherence": CorrectedScore(value=50, low=40, high=60, checked=9)}
    text = text_of({"a": judged("other", swapped, corrected=corrected)})
    assert "another model than the judge took it." in text and "spot check of 9 videos" in text


def test_unscored_cases_are_counted_by_their_cause(text_of):
    refused = clips(count=9, expected=10, missing=[], failed={"c9": "refused"}, unjudged=["c9"])
    broken = clips(count=7, expected=10, missing=["c7", "c8"], failed={"c9": "/videos/c9.mp4: cut short"})
    text = text_of({"a": clips(), "b": refused, "c": broken})
    assert "Of the 10 clips, 1 has no full verdict from the judge (for b)." in text
    assert "2 have no video and 1 has no full score, because a video or its processing failed (for c)." in text
    assert "never counted as zero" in text and "we set 1 clip aside" in text and "We do not rank c, because" in text
    thin = computed({"gt_all_psnr": range(10), "physics_adherence": range(6)})
    assert "6 clips for Physics adherence." in text_of({"a": thin})


def test_seeds_and_the_step_are_those_of_the_tables(text_of):
    levels = {1000: 10, 2000: 20, 3000: 15}
    runs = {f"s{step}-{seed}": (step, seed) for step in levels for seed in (1, 2)}
    variants = {name: Variant(model="ours", step=step, seed=seed) for name, (step, seed) in runs.items()}
    evaluations = {name: clips(levels[step] + seed) for name, (step, seed) in runs.items()} | {"old": clips()}
    evaluations["s2000-2"].deviations.append("Some of its clips were not generated.")

    def at(step):
        return text_of(evaluations, {"rows": {"ours": {"table_step": step}}}, variants=variants)

    last, best = at(None), at("best")
    assert "2 seeds (1 and 2), at training step 3,000, the last of 3" in last and "Banerjee" in last
    assert "optimistic" not in last and "copies" not in last
    assert "step 2,000, which we selected from 3 checkpoints by MemoBench average on these same clips" in best
    assert "optimistic" in best and "or reference (for seed 2 of ours)." in best
    assert "step 1,000, one of 3" in at(1000)
    evaluations |= {name: clips(count=2, expected=10) for name in ("s3000-1", "s3000-2")}
    assert "step 2,000, the last of 2" in at(None) and "We leave out 2 runs of ours" in at(None)
    assert "We do not rank ours, because its chosen checkpoint is incomplete." in at(3000)


def test_imported_and_published_rows_are_not_claimed_as_ours(text_of):
    def imported(metric):
        said = ["The scores are imported: how they were made is not checked here."]
        return replace(totals_of({metric: 0.5}, "/results/theirs.csv"), deviations=said)

    mixed = clips()
    complete_with_imported(MEMO.metric_set, mixed, imported("gt_all_ssim"))
    text = text_of({"a": mixed, "b": clips(), "theirs": imported("gt_all_psnr")}, {"baselines": "published"})
    assert "we score a and b on" in text and "The scores of theirs are imported" in text
    assert "We import SSIM from existing results, and did not check how those were made (for a)." in text
    assert "Published rows are taken from" in text
    theirs = imported("gt_all_psnr")
    MEMO.scorecards.review(theirs)
    text = text_of({"theirs": theirs})
    assert "The average is over 1 of the 14 metrics (for theirs)." in text and "Our runs" not in text
    assert text.startswith("We report existing results") and not re.search("we score|computed|no deviation", text)


def test_own_scenes_are_not_the_benchmarks(text_of):
    own = clips(deviations=[NOT_THE_BENCHMARK])
    own.provenance.own_cases = "digest"
    text = text_of({"a": own, "control-ground_truth": own}, {"baselines": "published"})
    assert "we score a on 10 scenes of our own, so these are not results on that benchmark." in text
    assert "control videos that no model generated (ground truth)" in text
    assert not re.search("Published|no deviation|split", text)


def test_the_deviations_of_the_rated_pairs_are_kept(text_of):
    def rated(*deviations):
        return replace(computed({"qa_accuracy": [0.5, 1]}), deviations=["Shared.", *deviations])

    pairs = rated("The 6 pair(s) are not the set that the authors published.")
    text = text_of({"a": rated(), "worldrewardbench": pairs}, benchmark=REASON, others=("worldrewardbench",))
    assert "(1) Shared. (2) We use 6 pairs, and not the set that the authors published (for the judge's agr" in text


def test_compared_judges_need_no_generator(tmp_path):
    rows = [
        JudgeRow("small", "Qwen3.5-4B, under the protocol builtin", {}, None, None, 6, 0, ""),
        JudgeRow("mine", "a reward function in my_reward.py", {}, None, None, 2, 9, "it left 9 of 12 videos unscored"),
    ]
    sample = Note("Only a sample of 1 task(s) is judged (sample_seed 3).")
    write_record(tmp_path / "judges.json", JudgeFigures(rows, False, [sample]))
    contents = BenchmarkContents(judges_table=REASON.judge_comparison.table_spec)
    write_methods([BenchmarkResults(REASON, contents, judge_figures=[tmp_path / "judges.json"])], Layout(), tmp_path)
    text = prose(tmp_path)
    assert "mine (a reward function) and small (Qwen3.5-4B under worldgauge's own protocol)" in text
    assert "on 6 pairs of videos, in a set-up that differs" in text and "sample of 1 task for this, with seed 3" in text
    assert "We do not rank mine, because it left 9" in text and not FOR_THE_AUTHOR.search(text)


def deviations_of_every_setting(benchmark):
    judge = {"provider": "openai", "base_url": "http://127.0.0.1:1/v1", "model": "/my models/judge", "tries": 7}
    judge |= {"temperature": 0.5, "max_tokens": 11, "fps": 12, "max_frames": 13, "max_side": 140, "media": "frames"}
    judge["extra_body"] = {"chat_template_kwargs": {"enable_thinking": False}, "top_k": 15}
    config = {
        "judge": judge,
        "sample": 1,
        "backbones": {"precision": "float16", "clip_activation": "quick_gelu", "weights": {"raft": "/my/raft.pth"}},
        "memobench": {"max_side": 160, "sample_step": 17},
        "videoscience": {"fps": 18, "checklists": "mine", "generate_checklists": True, "runs": [1, 19]},
        "worldreasonbench": {"qa_mode": "qa_pairs", "rating_model": "/my/rater", "unreadable": "unscored"}
        | {"answer_max_tokens": 20, "grade_max_tokens": 21},
    }
    config[benchmark.target]["ids"] = [1, 2]
    settings, listing, evaluation = validate(config), Listing(), Evaluation()
    cases = {name: BaseCase(name) for name in "123"}
    sampled(settings, ids_in(getattr(settings, benchmark.target), "").among(cases, listing), lambda _: [], listing)
    _describe_set_up(Selection(settings), evaluation)
    MEMO.scorecards.review(evaluation)
    return [
        *benchmark.judging.deviations(settings, judge["model"]),
        *weight_deviations({"raft": source_of("raft", settings.backbones)}, settings.backbones),
        *(note.text for note in listing.deviations),
        *(evaluation.deviations if benchmark is MEMO else []),
    ]


@pytest.mark.parametrize("benchmark", [MEMO, SCIENCE, REASON], ids=lambda each: each.target)
def test_each_deviation_gets_a_sentence_of_its_own_with_its_numbers(benchmark):
    old = read_scorecard(ROOT / f"tests/frozen/format-1/{benchmark.target}/gen/scorecard.json").deviations
    for stored in (set(deviations_of_every_setting(benchmark)), set(old)):
        worded = {each: for_readers(each, benchmark) for each in stored}
        assert all(worded.values()) and len(set(worded.values())) == len(stored) > 2
        for before, after in worded.items():
            assert not FOR_THE_AUTHOR.search(after) and "/my" not in after and "is set to" not in after, before
            numbers = re.findall(r"(?<![\w.-])\d+", before)
            assert set(numbers) <= set(re.findall(r"\d+", after)), before


def test_an_unknown_deviation_is_kept_without_its_keys_and_folders():
    stored = "memobench.blur_radius is 3 in 1 clip(s) and 11 mask(s) of /data/set/`masks`"
    assert for_readers(stored, MEMO) == "The blur radius is 3 in 1 clip and 11 masks of masks."


def test_what_the_judge_is_also_given_is_recorded_and_stated(text_of):
    section = {"reference_videos": "/my/videos", "evidence": ["raft", "lpips"]}
    evaluation = computed({next(iter(SCIENCE.metric_set.metrics)): [1, 2]})
    assert "also given" not in text_of({"a": evaluation}, benchmark=SCIENCE)
    evaluation.provenance.settings = SCIENCE.methods.settings_to_record(validate({"videoscience": section}), "")
    text = text_of({"a": evaluation}, benchmark=SCIENCE)
    assert "a real recording of the experiment and measurements by RAFT and LPIPS." in text


def test_the_settings_of_stand_in_models_are_stated_only_where_those_ran(text_of):
    def under(preset):
        settings, evaluation = validate({"backbones": {"preset": preset}, "memobench": {"ors_frames": 1}}), clips()
        evaluation.provenance.settings = MEMO.methods.settings_to_record(settings, "memobench")
        return text_of({"a": evaluation})

    assert "view of 70 degrees. The object revisit score uses up to 1 frame of each clip." in under("portable")
    assert not re.search("degrees|revisit", under("official"))


@pytest.mark.parametrize("path", ["/my models/qwen", "/my models/qwen/", "../models/qwen"])
def test_a_bundle_gives_the_same_bytes_though_it_hides_paths(tmp_path, path):
    said = [
        f"The raft weights come from {path}, which is not checked to be the published file.",
        f"The replies name {path} as their model, where big was asked.",
        "The masks are in /data/masks/all.zip.",
    ]
    results = results_of(tmp_path, {"a": judged(path, deviations=said)})
    settings = validate({"backbones": {"weights": {"raft": path}}})
    write_methods([results], settings.layout(), tmp_path / "direct")
    write_bundle([results], settings, tmp_path / "bundle.zip")
    with open_bundle(tmp_path / "bundle.zip") as bundle:
        write_methods(bundle.results, bundle.layout, tmp_path / "again")
    for name in METHODS_FILES:
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "direct" / name).read_bytes()
    assert "/" not in prose(tmp_path / "direct") and "in 3 ways" in prose(tmp_path / "direct")


def test_an_old_bundle_gets_its_text(tmp_path):
    with open_bundle(ROOT / "tests/frozen/bundle-1.zip") as bundle:
        write_methods(bundle.results, bundle.layout, tmp_path)
    text = prose(tmp_path)
    assert "2 seeds (1 and 2), at training step 1,000" in text and "sample of 8 of the 9 available cases" in text
    assert "over 2 of the 14 metrics" in text and "worldgauge 0.1.0" in text and not FOR_THE_AUTHOR.search(text)


@pytest.mark.skipif(not all(map(shutil.which, ["pdflatex", "bibtex", "pdftotext"])), reason="LaTeX is not installed")
def test_it_compiles_with_its_references_and_a_label_stays_text(tmp_path):
    results = []
    for benchmark in (MEMO, SCIENCE, REASON):
        metric = next(iter(benchmark.metric_set.metrics))
        evaluations = {"a": computed({metric: [1, 1]}), "b": computed({metric: [1, 1]})}
        results.append(results_of(tmp_path / benchmark.target, evaluations, benchmark))
    write_methods(results, Layout(rows={"a": {"label": r"100% \input{x} & <b>#1</b>"}}), tmp_path)
    markdown = (tmp_path / "methods.md").read_text()
    assert "<b>" not in markdown and (tmp_path / "methods.bib").read_text() in markdown

    body = r"\input{methods}\bibliographystyle{plain}\bibliography{methods}"
    (tmp_path / "paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    latex = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper"]
    for command in (latex, ["bibtex", "paper"], latex, latex, ["pdftotext", "paper.pdf"]):
        subprocess.run(command, cwd=tmp_path, check=True)
    assert "Warning" not in (tmp_path / "paper.log").read_text() + (tmp_path / "paper.blg").read_text()
    page = " ".join((tmp_path / "paper.txt").read_text().split())
    assert r"100% \input{x} & <b>#1</b>" in page and "MemoBench [1]" in page
    assert all(f"arXiv:{number}" in page for number in ("2606.27537", "2512.02942", "2605.10434"))
