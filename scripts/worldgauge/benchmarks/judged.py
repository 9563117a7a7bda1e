"""What a benchmark gives the judge stage, and how it reads that stage's files back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from worldgauge.layout import Layout
from worldgauge.outputs import read_json
from worldgauge.scoring.evaluation import Evaluation

Record = dict[str, Any]


@dataclass(frozen=True)
class Assignment:
    """Judging one item. Its tasks may run side by side; `finish` makes one record of their results."""

    generator: str
    protocol: str
    id: str
    tasks: Sequence[Callable[[], Any]]
    finish: Callable[[list[Any]], Record] = lambda results: results[0]


def record_path(layout: Layout, generator: str, protocol: str, item: str) -> Path:
    name = "".join(letter if letter.isalnum() else quote(letter, safe="") for letter in item)
    return layout.judged(generator) / protocol / f"{name.replace('.', '%2E')}.json"


def read_judged(layout: Layout, generator: str, protocol: str) -> Iterator[Record]:
    """In the order in which they were assigned."""
    items = read_json(layout.judged(generator) / "judge.json")["items"].get(protocol, [])
    return (read_json(record_path(layout, generator, protocol, item)) for item in items)


def note_judge(layout: Layout, generator: str, evaluation: Evaluation) -> None:
    described = read_json(layout.judged(generator) / "judge.json")
    evaluation.deviations += described["deviations"]
    evaluation.provenance |= {"judge": described["judge"], "prompts": described["prompts"]}
