"""The corrected score, and the reading of the sheets."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from harness import SAMPLES, needs_samples
from worldgauge.benchmarks.judge_records import SpotQuestion
from worldgauge.benchmarks.videoscience.metrics import AVERAGE, DIMENSIONS
from worldgauge.benchmarks.worldreasonbench.metrics import METRIC_SET, METRICS
from worldgauge.errors import UserError
from worldgauge.report.second_judge import cohens_kappa
from worldgauge.scoring.human_agreement import corrected_mean
from worldgauge.stages.spot_check import SampledVideo, add_to_sheets, read_answers

TRIALS = 400
ACCURACY = METRICS["qa_accuracy"]


def coverage(metric, people, judge_of, checked=50, seed=0):
    """How often the corrected interval, and the judge's own, hold people's mean; and the former's mean width."""
    chance, outcomes = np.random.default_rng(seed), []
    for _ in range(TRIALS):
        judged, drawn = judge_of(people, chance), chance.choice(len(people), checked, replace=False)
        score = corrected_mean(metric, judged, judged[drawn], people[drawn])
        margin = stats.t.ppf(0.975, len(people) - 1) * judged.std(ddof=1) / len(people) ** 0.5
        outcomes.append(
            (
                score.low <= people.mean() <= score.high,
                abs(judged.mean() - people.mean()) <= margin,
                score.high - score.low,
            )
        )
    return np.mean(outcomes, axis=0)


def lenient(people, chance):
    return np.clip(np.round(0.7 * people + 1.4 + chance.normal(0, 0.5, len(people))), 1, 4)


@needs_samples
def test_fifty_checked_videos_cover_the_experts_mean_where_the_judge_does_not():
    ratings = json.loads((SAMPLES / "videoscience/annotations.json").read_text())
    generators = {name for prompt in ratings.values() for name in prompt.get("coherence", {})}
    tried = 0
    for generator in sorted(generators):
        runs = [[prompt.get(each.key, {}).get(generator) for each in DIMENSIONS] for prompt in ratings.values()]
        people = np.array(
            [[own[0] for own in prompt] for prompt in runs if all(own and own[0] for own in prompt)], float
        ).clip(1, 4)
        if len(people) < 60:
            continue
        for truth in (people @ [each.weight for each in DIMENSIONS], people[:, 1]):
            corrected, uncorrected, _ = coverage(AVERAGE, truth, lenient)
            print(generator, len(people), corrected, uncorrected)
            assert corrected >= 0.92 and uncorrected < 0.5, generator
            tried += 1
    assert tried >= 12


JUDGES = {
    "lenient": lambda people, chance: np.maximum(people, chance.random(len(people)) < 0.4),
    "always yes": lambda people, _: np.ones(len(people)),
    "contrary": lambda people, _: 1 - people,
    "seldom wrong": lambda people, chance: np.maximum(people, chance.random(len(people)) < 0.06),
}


@pytest.mark.parametrize("judge", JUDGES)
def test_the_interval_holds_for_any_judge(judge):
    people = np.random.default_rng(1).binomial(4, 0.45, 428) / 4
    assert coverage(ACCURACY, people, JUDGES[judge])[0] >= 0.92


def test_a_good_judge_narrows_the_interval():
    people = np.random.default_rng(1).binomial(4, 0.45, 428) / 4
    assert (
        coverage(ACCURACY, people, lambda truth, _: truth)[2]
        < 0.7 * coverage(ACCURACY, people, JUDGES["always yes"])[2]
    )


@given(st.lists(st.tuples(st.floats(1, 4), st.floats(1, 4)), max_size=30))
def test_with_every_video_checked_the_score_is_peoples(pairs):
    judged, people = np.array(pairs).reshape(-1, 2).T
    score = corrected_mean(AVERAGE, judged, judged, people)
    if len(pairs) < 8:
        assert score is None
    else:
        assert score.value == pytest.approx(people.mean(), abs=1e-5) and 1 <= score.low <= score.high <= 4


def test_kappa():
    assert cohens_kappa([(1, 1)] * 20 + [(1, 0)] * 5 + [(0, 1)] * 10 + [(0, 0)] * 15) == pytest.approx(0.4)
    assert cohens_kappa([(1, 1), (1, 0)]) == 0 and cohens_kappa([(3, 3)] * 4) is None


KEY = {"v12e456789": SampledVideo(["gen"], "1", [SpotQuestion(name, "?", "", "qa_accuracy") for name in ("q1", "q2")])}
HEADER = "video,item,your answer\n"


def answers(folder, **sheets):
    for name, text in sheets.items():
        (folder / f"{name}.csv").write_text(text)
    found, strays = read_answers(METRIC_SET, KEY, folder)
    return {question: value for (_, question), value in found.items()}, strays


def test_sheets_are_joined_and_a_blank_is_no_answer(tmp_path):
    first = "Video;Item;Your Answer;note\nV12E456789;Q1; No ;hm\nv12e456789;q2;;\n"
    assert answers(tmp_path, sheet=first) == ({"q1": 0}, [])
    assert answers(tmp_path, sheet_b=f"{HEADER}v12e456789,q2,1\nvother,q1,yes\n") == ({"q1": 0, "q2": 1}, ["vother"])


@pytest.mark.parametrize(
    ("old", "new"), [("your answer", "your answer,rater"), ("Does it", "Does it really"), ("\r\n", "\n"), ("", "")]
)
def test_a_sheet_is_replaced_only_if_nobody_has_edited_it(tmp_path, old, new):
    def rows(*codes):
        return [{"video": code, "item": "q1", "question": "Does it?", "your answer": ""} for code in codes]

    add_to_sheets(tmp_path, rows("va", "vb"))
    sheet = tmp_path / "sheet.csv"
    sheet.write_bytes(edited := sheet.read_bytes().replace(old.encode(), new.encode()))
    add_to_sheets(tmp_path, rows("vb", "vc"))
    codes = {path.name: re.findall(r"^v[abc]", path.read_text(), re.MULTILINE) for path in tmp_path.glob("sheet*")}
    if old:
        assert codes == {"sheet.csv": ["va", "vb"], "sheet-2.csv": ["vc"]} and sheet.read_bytes() == edited
    else:
        assert codes == {"sheet.csv": ["vb", "vc"]}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("v12e456789,q1,maybe", r"sheet.csv.*should be yes or no"),
        ("v12e456789,q1,yes\nv12e456789,q1,no", "differs from the one in"),
        ("v12e456789,q9,yes", "has no item 'q9'"),
        (",q1,yes", "`video` is missing"),
        ("vother,q1,yes", "no answer is about a video of this sample"),
    ],
)
def test_a_bad_sheet_is_refused_with_its_row(tmp_path, rows, message):
    with pytest.raises(UserError, match=message):
        answers(tmp_path, sheet=f"{HEADER}{rows}\n")
