import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from harness import SAMPLES, needs_samples
from judging import KINDS
from worldgauge.benchmarks.worldreasonbench.metrics import METRICS
from worldgauge.benchmarks.worldreasonbench.preferences import induced_verdict, weighted
from worldgauge.benchmarks.worldreasonbench.qa_scores import ScoredQuestion, summarise, video_scores
from worldgauge.scoring.human_agreement import spearman

questions = st.lists(
    st.fixed_dictionaries(
        {
            "score": st.integers(0, 1),
            "question_type": st.sampled_from(KINDS),
            "difficulty": st.sampled_from(["easy", "medium", "hard", "unknown"]),
        }
    ),
    min_size=1,
    max_size=8,
)


def scores_of(questions):
    return video_scores(
        [ScoredQuestion(each["question_type"], each["difficulty"], each["score"]) for each in questions]
    )


@needs_samples
def test_question_scores_reproduce_every_value_of_an_official_file():
    official = json.loads((SAMPLES / "imports/worldreasonbench/full_results.json").read_text())
    given_fields = ("id", "video_path", "category", "sub_category", "overall_evaluation_focus", "questions")
    videos = [{key: v[key] for key in given_fields} | scores_of(v["questions"]) for v in official["per_video"]]
    assert videos == official["per_video"]
    assert summarise(videos) == official["summary"]


def test_a_video_worked_by_hand():
    asked = [("detail", "hard", 1), ("temporal", "easy", 0), ("factual", "medium", 1)]
    scores = video_scores([ScoredQuestion(*question) for question in asked])
    assert (scores["sample_score"], scores["weighted_score"], scores["chain_score"]) == (0.6667, 0.625, 0.6)
    assert (scores["mechanism_score"], scores["poc_gap"], scores["poc_flag"]) == (None, 1, "outcome_hacking")
    assert (scores["reasoning_coverage"], scores["diagnosis"]) == (0.75, "static_match_dynamic_failure")


@given(questions)
def test_scores_stay_in_range(asked):
    scores = scores_of(asked)
    assert 0 <= scores["chain_score"] <= scores["sample_score"] <= 1
    assert (
        min(scores["type_scores"].values()) - 1e-4 <= scores["bottleneck_score"] <= max(scores["type_scores"].values())
    )


def test_score_pr_gives_the_papers_check_value():
    values = {"qa_accuracy": np.array(0.412), "dynamic_reasoning_score": np.array(0.412 * 0.84)}
    assert METRICS["score_pr"].combine(values) == pytest.approx(0.398, abs=0.0005)


def test_the_tie_margin_is_taken_in_plain_floats():
    assert induced_verdict(weighted([2, 1, 1]), weighted([1, 2, 1])) == "A>B"  # 0.10000000000000009 apart
    assert induced_verdict(weighted([3, 1, 1]), weighted([1, 2, 2])) == "A>B"
    assert induced_verdict(weighted([3, 2, 4]), weighted([3, 4, 2])) == "A=B"


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(1, 5)), min_size=2))
def test_spearman_equals_scipys(pairs):
    first, second = zip(*pairs, strict=True)
    varies = len(set(first)) > 1 and len(set(second)) > 1
    assert spearman(first, second) == (pytest.approx(spearmanr(first, second).statistic) if varies else None)
