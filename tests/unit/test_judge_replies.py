"""Reply parsers, prompt templates and frame choice."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.reply_parsers import reply_parsers
from scripted_server import RUBRIC
from worldgauge.benchmarks.memobench.data import VqaQuestion
from worldgauge.benchmarks.memobench.groups.vqa import pass_rates
from worldgauge.benchmarks.memobench.judge import parse_answers
from worldgauge.benchmarks.videoscience.judge import parse_rating
from worldgauge.benchmarks.worldreasonbench.qa import parse_answer, parse_binary, parse_grade
from worldgauge.benchmarks.worldreasonbench.rating import parse_preference, parse_scores
from worldgauge.errors import UserError
from worldgauge.io.records import as_json
from worldgauge.judge.attachments import frame_indices
from worldgauge.judge.parsing import Unreadable
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.query import Video
from worldgauge.media.clip import ProbedClip

BANK = [
    VqaQuestion("1", "Does it fall?", "Physics Adherence", "Positive"),
    VqaQuestion("2", "Does it float?", "Physics Adherence", "Negative"),
]
KEYS = ["answer", "score", "scores", "verdict", "ID", "Answer", "phenomenon_congruency", *RUBRIC]
prose = st.text(st.characters(exclude_characters="\"<'"), max_size=60)
wrapping = st.sampled_from(["{}", "```json\n{}\n```", "Final JSON:\n{}", "**Final JSON:** {}\nHope that helps."])
any_json = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 6) | st.floats() | st.sampled_from(["yes", "3", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
)


def parse_vqa(reply):
    return parse_answers(reply, BANK)


PARSERS = reply_parsers(BANK)


@given(st.text() | any_json.map(json.dumps))
def test_any_reply_gives_a_storable_value_or_is_unreadable(reply):
    for parse in PARSERS:
        with suppress(Unreadable):
            assert json.dumps(as_json(parse(reply)), allow_nan=False)


@given(prose, wrapping, st.text(min_size=1).map(str.strip).filter(bool), st.sampled_from(["", "</think>"]))
def test_the_final_answer_counts_whatever_the_reasoning_said(reasoning, wrap, answer, closing_tag):
    reply = f'{reasoning} {{"answer": "draft"}} {reasoning}{closing_tag}' + wrap.format(json.dumps({"answer": answer}))
    assert parse_answer(reply) == answer


@given(prose, wrapping, st.fixed_dictionaries({key: st.integers(1, 4) for key in RUBRIC}))
def test_ratings_survive_any_wrapping(reasoning, wrap, scores):
    assert parse_rating(reasoning + wrap.format(json.dumps({"scores": scores}))).rubric == scores


@given(prose, st.lists(st.sampled_from(["A>B", "B>A", "A=B=Good", "A=B=Bad"]), min_size=1))
def test_the_last_preference_label_counts(reasoning, labels):
    assert parse_preference("".join(f"{reasoning} [[{label}]]" for label in labels)) == labels[-1]


@pytest.mark.parametrize(
    ("parse", "reply"),
    [
        (parse_rating, json.dumps({"scores": RUBRIC | {"dynamism": 5}})),
        (parse_rating, json.dumps({"scores": RUBRIC | {"dynamism": True}})),
        (parse_rating, json.dumps({"scores": {"dynamism": 3}})),
        (parse_answer, '<think>{"answer": "a"}'),
        (parse_answer, '{"answer": "a"}</think>I cannot say.'),
        (parse_answer, '{"answer": "draft"} Final JSON: {"answer": "cut'),
        (parse_binary, '{"answer": "unclear from the video"}'),
        (parse_binary, '{"answer": "No way to tell"}'),
        (parse_grade, '{"score": 0.5}'),
        (parse_grade, '{"score": 1, "verdict": "incorrect"}'),
        (parse_scores, '{"score": [1, 2]}'),
        (parse_scores, '{"score": [0, 2, NaN]}'),
        (parse_preference, "[[A>B]]</think>"),
        (parse_vqa, '[{"ID": 1, "Answer": "Yes"}]'),
        (parse_vqa, '[{"ID": 1, "Answer": "Yes"}, {"ID": 2, "Answer": "No"}, {"ID": 2, "Answer": "Yes"}]'),
        (parse_answer, '{"a":' * 5000),
    ],
)
def test_unreadable_replies(parse, reply):
    with pytest.raises(Unreadable):
        parse(reply)


def test_vqa_takes_dimension_and_polarity_from_the_bank():
    reply = [
        {"ID": "2", "Answer": "no.", "Dimension": "Other"},
        {"ID": 1, "Answer": "Yes", "Dimension Polarity": "Negative"},
    ]
    assert pass_rates(parse_vqa(json.dumps(reply))) == {"Physics Adherence": 1}


@given(st.lists(st.sampled_from(["<video>", "<prompt>", "<other>", "{prompt}", "{", r"\1", "%s", "é"])).map("".join))
def test_dataset_text_in_a_prompt_stays_text(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("prompts")
    (folder / "ask.txt").write_text("See <video> and [<prompt>] <unknown> {0}")
    video = Video(ProbedClip(), None)
    parts = Prompts(folder, {}).parts("ask", video=[video], prompt=text, other="never used")
    assert parts == ["See ", video, f" and [{text}] <unknown> {{0}}"]


def test_frames_are_those_of_the_protocol():
    clip = ProbedClip(frames=96, fps=24)
    assert frame_indices(clip, 24) == tuple(range(0, 96, 4))
    assert frame_indices(clip, 24, fps=1) == (0, 24, 48, 95)


@given(
    st.integers(1, 2000), st.sampled_from([8, 24, 29.97]), st.integers(1, 64), st.sampled_from([None, 0.1, 1, 4, 60])
)
def test_the_last_tenth_is_always_shown(frames, rate, most, fps):
    indices = frame_indices(ProbedClip(frames=frames, fps=rate), most, fps)
    assert len(indices) <= most and list(indices) == sorted(set(indices))
    assert 0.9 * frames - 1 <= indices[-1] < frames


def test_natural_wording_is_read():
    assert [parse_binary(json.dumps({"answer": said})) for said in ("Yes it is", "no there is not")] == ["yes", "no"]
    assert parse_rating(json.dumps({"scores": RUBRIC}) + ' Note on "scores": I was strict.').rubric == RUBRIC


def test_a_template_without_an_essential_slot_is_refused(tmp_path):
    (tmp_path / "rate.txt").write_text("<video> <prompt>")
    (tmp_path / "mine").write_text("<video> {prompt}")
    with pytest.raises(UserError, match="mine: the rate prompt lacks <prompt>"):
        Prompts(tmp_path, {"rate": str(tmp_path / "mine")})
