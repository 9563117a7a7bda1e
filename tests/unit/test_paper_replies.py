"""Replies are scored by the authors' rules, quirks included. What those leave unscored stays so."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worldgauge.benchmarks.memobench.data import QuestionBank, VqaQuestion
from worldgauge.benchmarks.memobench.groups.vqa import pass_rates
from worldgauge.benchmarks.memobench.judge import parse_as_authors
from worldgauge.benchmarks.videoscience.paper import SPELLINGS, parse_rating
from worldgauge.benchmarks.worldreasonbench import paper
from worldgauge.benchmarks.worldreasonbench.preferences import rank_correlation, weighted
from worldgauge.judge.parsing import Unreadable

PHYSICS, MEMORY = "Physics Adherence", "Continuity of Memory"
BANK = QuestionBank(
    "Room",
    "1",
    [VqaQuestion("1", "Solid?", PHYSICS, "Positive"), VqaQuestion("2", "Flickers?", PHYSICS, "Negative")],
    '[{"ID": 1}, {"ID": 2}]',
)


def vqa(*entries):
    return json.dumps([{"ID": name, "Dimension": dimension, "Answer": answer} for name, dimension, answer in entries])


def rubric(**changes):
    return json.dumps({"scores": dict.fromkeys(SPELLINGS, 2) | changes})


def parse_vqa(reply):
    return pass_rates(parse_as_authors(reply, BANK))


@pytest.mark.parametrize(
    ("reply", "rates"),
    [
        (vqa((1, PHYSICS, " YES "), (2, PHYSICS, "no")), {PHYSICS: 1}),
        (vqa((1, PHYSICS, "Yes."), (2, PHYSICS, "Unsure")), {PHYSICS: 0}),
        (vqa((1, MEMORY, "Yes")), {MEMORY: 1}),
        (vqa(("2", PHYSICS, "No")), {PHYSICS: 0}),
        (vqa((1, PHYSICS, "Yes"), (1, PHYSICS, "No"), (2, PHYSICS, "No")), {PHYSICS: 0.6667}),
        (f"So:\n```json\n{vqa((2, PHYSICS, 'No'))}\n```\nDone.", {PHYSICS: 1}),
    ],
)
def test_vqa(reply, rates):
    assert parse_vqa(reply) == rates


@pytest.mark.parametrize(("given", "score"), [(3, 3), ("2.5", 2.5), (5, 1.15), (80, 3.4), (120, 4), (-1, 1)])
def test_a_rating_off_the_scale_is_a_percentage(given, score):
    assert parse_rating(rubric(coherence=given)).rubric["coherence"] == pytest.approx(score)


@pytest.mark.parametrize(
    ("parse", "reply", "value"),
    [
        (paper.parse_answer, 'Final JSON: {"answer": "a"} Final JSON: {x} {"answer": "b"} {"answer": "c"}', "b"),
        (paper.parse_answer, 'Final JSON: {"answer": "<think>Hm.</think> Answer: up"}', "up"),
        (paper.parse_binary, 'Final JSON: {"answer": "Not visible, but yes"}', "no"),
        (paper.parse_binary, 'Final JSON: {"answer": "I think YES"}', "yes"),
        (paper.parse_binary, 'Final JSON: {"answer": "unknown"}', "unknown"),
        (paper.parse_grade, 'Final JSON: {"score": "1", "verdict": "incorrect", "reason": " Same "}', (1, "Same")),
        (paper.parse_grade, 'Final JSON: {"score": 2}', (0, "")),
        (paper.parse_grade, 'Final JSON: {"verdict": "correct"}', (0, "")),
        (paper.parse_scores, "So: {'score': [8, '2', 3, 4], 'reasoning': 'Odd'}.", ([8, 2, 3], "Odd")),
        (paper.parse_scores, '{a} ```json\n{"score": [1, 2, 3]}\n```', ([1, 2, 3], "")),
        (paper.parse_preference, "Not [[A=B=Bad]], but [[B>A]]", "A=B=Bad"),
    ],
)
def test_worldreasonbench(parse, reply, value):
    assert parse(reply) == value


@pytest.mark.parametrize(
    ("parse", "reply"),
    [
        (parse_vqa, f"So: {vqa((1, PHYSICS, 'Yes'))}"),
        (parse_vqa, vqa((1, PHYSICS, True))),
        (parse_vqa, "[]"),
        (parse_rating, f"```json\n{rubric()}\n```"),
        (parse_rating, rubric(coherence=0)),
        (parse_rating, rubric(coherence="3/4")),
        (paper.parse_answer, '{"answer": "up"}'),
        (paper.parse_answer, 'Final JSON: {"answer": 3}'),
        (paper.parse_grade, 'Final JSON: {"score": "one"}'),
        (paper.parse_scores, '{"score": [1, 2]}'),
        (paper.parse_scores, '{"score": [1, 2, NaN]}'),
        (paper.parse_preference, "[[A=B]] [[a>b]]"),
    ],
)
def test_unreadable(parse, reply):
    with pytest.raises(Unreadable):
        parse(reply)


KEYS = st.sampled_from(["ID", "Dimension", "Answer", "scores", "score", "answer", "reasoning", *SPELLINGS])
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.just(PHYSICS)
DOCUMENTS = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner)).map(
    json.dumps
)


@given(
    st.lists(DOCUMENTS | st.sampled_from(["Final JSON:", "```", "\n", "{", "}", "<think>"]), max_size=4).map("".join)
)
def test_any_reply_is_read_or_unreadable_and_what_is_read_can_be_stored(reply):
    for parse in (parse_vqa, parse_rating, paper.parse_binary, paper.parse_grade, paper.parse_scores):
        with suppress(Unreadable):
            value = parse(reply)
            assert json.dumps(getattr(value, "rubric", value), allow_nan=False)


def test_spearman_keeps_the_authors_rounding_errors_under_their_protocol_alone():
    judged = [weighted(scores) for scores in ([1, 1, 1], [1, 1, 2], [1, 2, 1], [5, 5, 5])]
    assert judged[1] < judged[2] and judged[1] == pytest.approx(judged[2])
    human = [1, 2, 3, 4]
    assert rank_correlation(judged, human, "paper") == pytest.approx(1)
    assert rank_correlation(judged, human, "builtin") == pytest.approx(0.9**0.5)
