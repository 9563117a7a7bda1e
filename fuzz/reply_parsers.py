"""Every parser of a judge's reply, for the fuzzer and for the tests that hold for all of them."""

from collections.abc import Callable
from functools import partial

from worldgauge.benchmarks.memobench.data import VqaQuestion
from worldgauge.benchmarks.memobench.judge import parse_answers
from worldgauge.benchmarks.videoscience.checklists import parse_checklist
from worldgauge.benchmarks.videoscience.judge import parse_rating
from worldgauge.benchmarks.worldreasonbench.qa import parse_answer, parse_binary, parse_grade
from worldgauge.benchmarks.worldreasonbench.rating import parse_preference, parse_scores


def reply_parsers(bank: list[VqaQuestion]) -> list[Callable[[str], object]]:
    """`bank` holds the questions that MemoBench's parser expects answers to."""
    return [
        parse_answer,
        parse_binary,
        parse_grade,
        parse_scores,
        parse_preference,
        parse_rating,
        parse_checklist,
        partial(parse_answers, questions=bank),
    ]
