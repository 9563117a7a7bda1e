"""Known answers wrapped in thinking, prose, drafts and damage: each is read rightly or not at all."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import SAMPLES, needs_samples
from scripted_server import RUBRIC
from worldgauge.benchmarks.memobench.data import VqaQuestion
from worldgauge.benchmarks.memobench.judge import parse_answers
from worldgauge.benchmarks.videoscience.judge import parse_rating
from worldgauge.benchmarks.worldreasonbench.qa import parse_answer, parse_binary, parse_grade
from worldgauge.benchmarks.worldreasonbench.rating import parse_preference, parse_scores
from worldgauge.judge.loose_json import structures
from worldgauge.judge.parsing import Unreadable

BANK = [VqaQuestion(str(number), "Does it?", "Physics Adherence", "Positive") for number in (1, 2)]
THINKING = [
    ("<think>", "</think>"),
    ("", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<THOUGHT>", "</THOUGHT>"),
    ("<reasoning>", "</reasoning>"),
    ("◁think▷", "◁/think▷"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("analysisWe look. ", "assistantfinal"),
    ('<details type="reasoning" done="true">', "</details>"),
    ("<think><reflection>Hm.</reflection>", "</think>"),
]


@dataclass(frozen=True)
class Task:
    read: Callable[[str], object]
    values: st.SearchStrategy
    as_json: Callable[[object, str], object]  # from a value and its explanation


TASKS = [
    Task(
        lambda reply: parse_rating(reply).rubric,
        st.fixed_dictionaries({key: st.integers(1, 4) for key in RUBRIC}),
        lambda value, why: {"scores": value, "explanations": {"summary": why, "issues": [why]}},
    ),
    Task(
        lambda reply: parse_scores(reply).scores,
        st.lists(st.integers(1, 5), min_size=3, max_size=3),
        lambda value, why: {"reasoning": why, "score": value},
    ),
    Task(lambda reply: parse_grade(reply).score, st.integers(0, 1), lambda value, why: {"score": value, "reason": why}),
    Task(parse_binary, st.sampled_from(["yes", "no"]), lambda value, _: {"answer": value}),
    Task(parse_answer, st.sampled_from(["red", "it sinks, then melts"]), lambda value, _: {"answer": value}),
    Task(
        lambda reply: [each.answer for each in parse_answers(reply, BANK)],
        st.lists(st.sampled_from(["Yes", "No"]), min_size=2, max_size=2),
        lambda value, why: [{"ID": n, "Answer": said, "Reasoning": why} for n, said in enumerate(value, start=1)],
    ),
]
# Flaws that leave the scores plain.
FLAWS = [
    lambda text: text,
    lambda text: text.replace("}", ",}"),
    lambda text: text.replace('"', "'"),
    lambda text: text.replace('{"', "{").replace('": ', ": ").replace(', "', ", "),
    lambda text: text.replace(', "', '\n "'),
    lambda text: text.replace(', "', ', // seen\n "'),
    lambda text: text.replace("WHY", 'The label says "salt", so it is.'),
    lambda text: text.replace("WHY", r"It doesn\'t mix: \(x\)"),
    lambda text: text.replace('"WHY"', "it looks fine"),
    lambda text: text.replace('WHY"', "Seen."),
]
WRAPPINGS = ["{}", "```json\n{}\n```", "Final JSON:\n{}", "<answer>{}</answer>", "So:\n{}\nHope that helps."]
prose = st.sampled_from(
    ["", "It does not.\n", "It's a set {1, 2} [a]. ", 'The sign says "stop": fine.\n', "$x^{2}$ ", "Red at first. "]
)


@st.composite
def cases(draw):
    """A task, the right value, its JSON, and the JSON of a draft that differs."""
    task = draw(st.sampled_from(TASKS))
    right = draw(task.values)
    wrong = draw(task.values.filter(lambda value: value != right))
    return task, right, json.dumps(task.as_json(right, "WHY")), json.dumps(task.as_json(wrong, "Draft."))


def read_or_none(read, reply):
    try:
        return read(reply)
    except Unreadable:
        return None


@settings(max_examples=400)
@given(cases(), st.sampled_from([("", ""), *THINKING]), prose, st.sampled_from(FLAWS), st.sampled_from(WRAPPINGS))
def test_a_plain_answer_is_read_through_thinking_drafts_and_flaws(case, marks, words, flaw, wrapping):
    task, right, final, draft = case
    reply = f"{marks[0]}{words}Maybe {draft}. No, look again. {words}{marks[1]}{words}" + wrapping.format(flaw(final))
    assert task.read(reply) == right


@settings(max_examples=600)
@given(cases(), st.sampled_from([("", ""), *THINKING]), st.sampled_from(FLAWS), st.data())
def test_a_damaged_answer_is_never_read_as_the_draft_or_as_another_score(case, marks, flaw, data):
    task, right, final, draft = case
    final = flaw(final)
    position = data.draw(st.integers(1, len(final) - 1))
    damaged = [final[:position], "It is as I said."] if marks[1] else [final[:position]]
    if task.read is not parse_answer:  # a changed letter makes another open answer
        inserted = data.draw(st.sampled_from("{}[]\"',: \n\\"))
        damaged += [final[:position] + inserted + final[position:], final[:position] + final[position + 1 :]]
    for text in damaged:
        assert read_or_none(task.read, f"{marks[0]}{draft}{marks[1]}\n{text}") in (right, None), text
    assert read_or_none(task.read, f"{marks[0]}{draft}{marks[1]}\n{final[:position]}") is None


@given(cases(), st.sampled_from([marks for marks in THINKING if marks[0]]), prose)
def test_a_draft_in_thinking_that_never_ends_is_unreadable(case, marks, words):
    task, _, _, draft = case
    assert read_or_none(task.read, f"{marks[0]}{words}{draft}") is None


@given(
    cases(),
    st.sampled_from(
        ["First guess: {}", "Draft:\n```json\n{}\n```", "{}. But wait, the last frame", "{}\nActually it is not so."]
        + ["{}\nOn second thought, the opposite.", "{}\nFinal JSON:", '{}\n{{"verdicts": 2}}', "{}\n```json\n"]
    ),
)
def test_a_draft_that_is_called_one_or_taken_back_is_unreadable(case, form):
    task, _, _, draft = case
    assert read_or_none(task.read, draft) is not None
    assert read_or_none(task.read, form.format(draft)) is None


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "b c"]), inner, max_size=2),
)


@settings(max_examples=200)
@given(json_values, st.booleans())
def test_a_trailing_comma_changes_no_value(value, is_ascii):
    [structure] = structures(f'{{"key": {json.dumps(value, ensure_ascii=is_ascii)},}}')
    assert structure.value == {"key": value}


ONES = dict.fromkeys(RUBRIC, 1)


@pytest.mark.parametrize(
    ("read", "reply", "right"),
    [
        (TASKS[0].read, json.dumps(ONES), ONES),
        (TASKS[0].read, json.dumps({"result": {"scores": ONES}}), ONES),
        (TASKS[0].read, json.dumps({"scores": ONES})[:-1] + ', "evidence": [{"time": 1.5s}]}', ONES),
        (TASKS[0].read, json.dumps({"scores": ONES}) + '\n{"explanations": "Poor."}', ONES),
        (TASKS[0].read, json.dumps({"scores": ONES}) + "\n- Dynamism: 1, as nothing moves. Coherence is poor.", ONES),
        (TASKS[0].read, json.dumps({"scores": ONES}) + "\n- **Prompt consistency**: 3", None),
        (TASKS[0].read, json.dumps({"scores": ONES}).replace("1}", "1 or 2}"), None),
        (TASKS[0].read, json.dumps({"scores": ONES}).replace("1}", "1,5}"), None),
        (TASKS[0].read, json.dumps({"scores": ONES})[:-1] + ', "explanations": "It sta', None),
        (TASKS[1].read, "[4, 3, 5]", [4, 3, 5]),
        (TASKS[2].read, '{"score": 1, "Score": 0}', None),
        (TASKS[2].read, '{"score": 0, "reason": "not "quite" {"score": 1}"}', None),
        (TASKS[5].read, '{"ID": 1, "Answer": "No"}\n{"ID": 2, "Answer": "Yes"}', ["No", "Yes"]),
        (TASKS[5].read, '[{"ID": 1, "Answer": "No"}, {"ID": 2, "Answer": "Yes and no."}]', None),
        (parse_answer, '{"answer": "The label says "salt"",}', 'The label says "salt"'),
        (parse_answer, '{"answer": "dra\nFinal JSON: {"answer": "red"}', "red"),
        (parse_answer, '{"answer": "red"}\nAnswer: blue', None),
        (parse_answer, '{"answer": "your answer"}', None),
        (TASKS[0].read, json.dumps({"scores": ONES}) + " It is $CO_{2}$. Sorry, the overall score: 1/4.", ONES),
        (TASKS[0].read, json.dumps({"scores": {key: {"score": "1/4", "why": "."} for key in ONES}}), ONES),
        (TASKS[0].read, re.sub(r'"(\w+)"', r"“\1”", json.dumps({"scores": ONES, "explanations": "Poor"})), ONES),
        (TASKS[0].read, json.dumps({"scores": ONES}) + "\n[BEGIN FINAL RESPONSE]All get 2.", None),
        (TASKS[0].read, json.dumps({"scores": ONES}) + "\n## Final Response\nAll get 2.", None),
        (TASKS[1].read, '{"scores": [2, 2, 2]}', [2, 2, 2]),
        (TASKS[1].read, '{"score": [4, 4, 4]}\n[2, 2, 2]', None),
        (TASKS[1].read, '{"score": [4, 4, 4]}\nReasoning: 2\nContent: 2\nLooks: 2', None),
        (TASKS[2].read, '{"verdict": "Correct"}\nFinal verdict: correct', 1),
        (TASKS[2].read, '{"score": true, "verdict": "incorrect"}', None),
        (TASKS[2].read, '{"score": 1, "verdict": "correct"}\nFinal verdict: incorrect', None),
        (TASKS[2].read, '{"score": 1}\nOn balance it misses the colour, so 0.', None),
        (parse_binary, "No, it stays red.", "no"),
        (parse_binary, "It may have turned.\n\n**Answer:** No", "no"),
        (parse_binary, "So: \\boxed{yes}", "yes"),
        (parse_binary, "Yes, it moves. Then it ends brown, though.", None),
        (parse_binary, "Yes, at first, but no: it ends brown", None),
        (parse_preference, "[[A>B]]\n([[B>A]] would need B to melt.)", None),
        (parse_binary, "<think>Maybe yes.</think>**No**", "no"),
        (parse_binary, '{"answer": "Yes, there is no ball left."}', "yes"),
        (parse_binary, '{"answer": "No, but it shakes."}\nNo, it stays.', "no"),
        (parse_binary, '{"answer": "Yes, at first, but no: it ends brown"}', None),
        (parse_binary, '{"answer": "No. Well, yes."}', None),
        (parse_binary, '{"answer": "yes"}\n**No**', None),
        (parse_preference, "[[A>B]] is tempting. [[ B > A ]], since B>A in looks.", "B>A"),
        (parse_preference, "<thinking>[[A>B]]</thinking>B is better.", None),
        (parse_preference, "[[A>B]] Final: [B>A]", None),
        (parse_preference, "[[A>B]] Final: [[B>", None),
        (parse_preference, "It is [[B>A]], not [[A>B]]", None),
        (parse_preference, "I must pick [[A>B]] or [[B>A]].", None),
    ],
)
def test_what_is_plain_is_read_and_the_rest_is_not_guessed(read, reply, right):
    assert read_or_none(read, reply) == right


@needs_samples
def test_replies_that_misled_a_parser():
    for case in json.loads((SAMPLES / "faults/replies.json").read_text()):
        if isinstance(case["reply"], str):
            read, right = (TASKS[0].read, ONES) if case["task"] == "videoscience" else (parse_binary, "no")
            allowed = [right, None] if "unreadable" in case["right"] else [right]
            assert read_or_none(read, case["reply"]) in allowed, case["name"]
