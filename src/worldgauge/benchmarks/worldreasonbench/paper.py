"""The paper's protocol: what the authors' QA script tells the judge of a case, and how their scripts read replies.

Their quirks are kept, since official scores depend on them. The built-in protocol's stricter readers, of the same
names, are in `qa.py` and `rating.py`.
"""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from worldgauge.benchmarks.worldreasonbench.data import Question, ReasonCase
from worldgauge.judge.parsing import Unreadable, any_number

_DIFFICULTIES = ("easy", "medium", "hard")
_FINAL_MARK = "Final JSON:"
_THINKING = re.compile(r"<(think|thinking)>.*?</\1>", re.IGNORECASE | re.DOTALL)
_THINKING_LABEL = re.compile(r"\A\s*thinking process:", re.IGNORECASE)
_ANSWER_LABEL = re.compile(r"\A(?:final answer|answer|json)\s*:", re.IGNORECASE)
_FENCE_LINES = re.compile(r"\A```[\w-]*\n|\n```\Z", re.ASCII)
_YES_OR_NO = re.compile(r"\A(?:yes|no)|\b(?:yes|no)\b")
_VERDICT = re.compile(r"\[\[(A>B|B>A|A=B=(?:Good|Bad))\]\]")
_LONGEST_LITERAL = 100_000  # Python's parser is not made for hostile text


def case_as_json(case: ReasonCase, question: Question) -> str:
    """The case as the answering request states it. It holds neither the key nor the criteria."""
    fields = {
        "id": case.id,
        "category": case.category_as_written,
        "sub_category": case.sub_category,
        "caption": case.caption,
        "video_prompt": case.prompt,
        "reasoning_analysis": case.reasoning_analysis,
        "key_reasoning_elements": case.key_reasoning_elements,
        "overall_evaluation_focus": case.focus,
        "question": {
            "question_index": question.question_index,
            "question": question.question,
            "question_type": question.question_type,
            "difficulty": question.difficulty if question.difficulty in _DIFFICULTIES else "unknown",
        },
    }
    return json.dumps(fields, ensure_ascii=False, indent=2)


def parse_answer(reply: str) -> str:
    given = _final_object(reply).get("answer")
    answer = _without_wrapping(given) if isinstance(given, str) else ""
    if not answer:
        raise Unreadable("its answer is empty, or not text")
    return answer


def parse_binary(reply: str) -> str:
    """Whatever starts like one counts, so `not visible` is no. An answer with neither word is wrong."""
    answer = parse_answer(reply)
    word = _YES_OR_NO.search(answer.lower())
    return word[0] if word else answer


def parse_grade(reply: str) -> tuple[int, str]:
    """The score and its reason. The verdict beside them is not looked at, and a missing score is 0."""
    grade = _final_object(reply)
    try:
        return int(int(grade.get("score", 0)) == 1), str(grade.get("reason", "")).strip()
    except (TypeError, ValueError, OverflowError):
        raise Unreadable("its score is not a whole number") from None


def parse_scores(reply: str) -> tuple[list[float], str]:
    """The three scores, on whatever scale, and the reasoning.

    They are looked for in the whole reply, then in each code fence, then between its outermost braces.
    """
    fenced = [re.sub(r"\Ajson", "", block, flags=re.IGNORECASE) for block in reply.split("```")[1:-1:2]]
    for text in [reply, *fenced, reply[reply.find("{") : reply.rfind("}") + 1]]:
        found = _literal(text.strip())
        if isinstance(found, dict) and isinstance(found.get("score"), list) and len(found["score"]) >= 3:
            with suppress(Unreadable):
                return [any_number(score) for score in found["score"][:3]], str(found.get("reasoning") or "").strip()
    raise Unreadable("it holds no JSON with a list of three scores")


def parse_preference(reply: str) -> str:
    """The first label, even from the middle of the reasoning."""
    label = _VERDICT.search(reply)
    if not label:
        raise Unreadable("it holds no verdict label")
    return label[1]


def _final_object(reply: str) -> dict[str, Any]:
    """The first one after the last mark."""
    _, mark, after = reply.rpartition(_FINAL_MARK)
    text = _THINKING.sub("", after) if mark else ""
    for brace in re.finditer(r"\{", text):
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(text, brace.start())[0]
    raise Unreadable(f"it holds no JSON after `{_FINAL_MARK}`")


def _without_wrapping(answer: str) -> str:
    answer = _THINKING_LABEL.sub("", _THINKING.sub("", answer)).strip()
    if answer.startswith("```"):
        answer = _FENCE_LINES.sub("", answer).strip()
    return _ANSWER_LABEL.sub("", answer).strip()


def _literal(text: str) -> object:
    """In JSON's notation or in Python's; None if it is in neither."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(text) if len(text) <= _LONGEST_LITERAL else None
    return None
