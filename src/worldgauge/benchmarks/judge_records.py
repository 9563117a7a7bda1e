"""What a benchmark asks the judging rule to do, and the folder of records that the rule leaves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from worldgauge.io.records import Record, read_record, write_record
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.provenance import JudgeIdentity

FORMAT = 1
RecordType = TypeVar("RecordType", bound=Record)


@dataclass(frozen=True)
class Assignment:
    """Judging one item. Its tasks may run side by side; `finish` makes one record of their results."""

    protocol: str
    id: str
    tasks: Sequence[Callable[[], Any]]
    finish: Callable[[list[Any]], Record] = itemgetter(0)


class JudgeDescription(Record):
    format: int
    judge: JudgeIdentity
    protocol: str = "builtin"
    prompts: dict[str, str]  # each template's digest
    deviations: list[str]
    notes: list[str] = []
    why_no_verdict: str = ""  # if every reply was a refusal or unreadable
    items: dict[str, list[str]]  # by protocol, in the order in which they were assigned


@dataclass(frozen=True)
class JudgeFolder:
    """One generator's `judge/`."""

    path: Path

    @property
    def description_file(self) -> Path:
        return self.path / "judge.json"

    @property
    def description(self) -> JudgeDescription:
        return read_record(self.description_file, JudgeDescription)

    def write(self, protocol: str, item: str, record: Record) -> None:
        write_record(self._record_path(protocol, item), record)

    def records(self, protocol: str, kind: type[RecordType]) -> list[RecordType]:
        items = self.description.items.get(protocol, [])
        return [read_record(self._record_path(protocol, item), kind) for item in items]

    def record(self, protocol: str, item: str, kind: type[RecordType]) -> RecordType | None:
        path = self._record_path(protocol, item)
        return read_record(path, kind) if path.exists() else None

    def describe_in(self, evaluation: Evaluation) -> None:
        description = self.description
        evaluation.deviations += description.deviations
        for text in description.notes:
            evaluation.remark(text)
        evaluation.provenance.judge = description.judge
        evaluation.provenance.protocol = description.protocol
        evaluation.provenance.prompts = description.prompts

    def _record_path(self, protocol: str, item: str) -> Path:
        name = "".join(letter if letter.isalnum() else quote(letter, safe="") for letter in item)
        return self.path / protocol / f"{name.replace('.', '%2E')}.json"
