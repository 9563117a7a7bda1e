"""What the judge said about one clip, whichever protocol asked."""

from collections.abc import Iterator
from dataclasses import dataclass

from worldgauge.benchmarks.judged import Record, record_path
from worldgauge.benchmarks.memobench.vqa_tables import has_passed
from worldgauge.layout import Layout
from worldgauge.media.sources import entries
from worldgauge.outputs import read_json

LONGEST_TEXT = 2_000


@dataclass(frozen=True)
class Remark:
    question: str
    answer: str
    outcome: str  # right, wrong, unscored, or nothing for a rating
    reasoning: str


def remarks(layout: Layout, generator: str, clip: str) -> Iterator[Remark]:
    for protocol in entries(layout.judged(generator)):
        if protocol.is_dir() and (path := record_path(layout, generator, protocol.name, clip)).exists():
            for question, answer, outcome, reasoning in _read(protocol.name, read_json(path)):
                yield Remark(question, str(answer)[:LONGEST_TEXT], outcome, str(reasoning)[:LONGEST_TEXT])


def _read(protocol: str, record: Record) -> Iterator[tuple[str, object, str, object]]:
    if record.get("error"):
        yield protocol, record.get("reply", ""), "unscored", record["error"]
    for asked in record.get("answers") or []:
        yield asked["Question"], asked["Answer"], "right" if has_passed(asked) else "wrong", asked["Reasoning"]
    for asked in record.get("questions", []):
        outcome = {1: "right", 0: "wrong", None: "unscored"}[asked["score"]]
        reasoning = f"Expected: {asked['ground_truth']} {asked['error'] or asked['judge_reason']}"
        yield asked["question"], asked["predicted_answer"] or "", outcome, reasoning
    if rubric := record.get("rubric"):
        ratings = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in rubric.items())
        yield "Ratings from 1 to 4", ratings, "", _flattened(record["explanations"])
    if scores := record.get("parsed_scores"):
        yield "Reasoning, content and looks, from 1 to 5", ", ".join(map(str, scores)), "", record["reasoning"]


def _flattened(value: object) -> str:
    if isinstance(value, dict | list):
        return " ".join(map(_flattened, value.values() if isinstance(value, dict) else value))
    return str(value)
