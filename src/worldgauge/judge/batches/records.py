"""Batches that are paid for and not yet collected. They lie in the store, so that any later run finds them."""

from pathlib import Path

from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.io.outputs import read_json, write_text
from worldgauge.io.records import Record, from_json
from worldgauge.io.store import Store
from worldgauge.judge.keys import endpoint
from worldgauge.settings.judge import JudgeSettings

FORMAT = 1


class Line(Record):
    """What its answer is stored with."""

    cap: int
    frame_times: list[list[float]]


class SentBatch(Record):
    format: int
    file_id: str
    uploaded_at: float
    batch_id: str = ""  # empty while it is not known whether the service has made the batch
    lines: dict[str, Line]  # by the answer's key, which is also the line's custom_id


class SentBatches:
    def __init__(self, judge: JudgeSettings, store: Store) -> None:
        self._folder = store.root / "batches" / digest(endpoint(judge))[:16]

    def path(self, batch: SentBatch) -> Path:
        return self._folder / f"{digest(batch.file_id)[:16]}.json"

    def save(self, batch: SentBatch) -> None:
        write_text(self.path(batch), batch.model_dump_json(), durable=True)

    def forget(self, batch: SentBatch) -> None:
        self.path(batch).unlink()

    def all(self) -> list[SentBatch]:
        return [_read(path) for path in sorted(self._folder.glob("[!.]*.json"))]


def _read(path: Path) -> SentBatch:
    try:
        saved = read_json(path)
    except ValueError:
        raise UserError(f"{path}: this record of a batch is damaged. Delete it to buy its requests again.") from None
    if saved.get("format", FORMAT) > FORMAT:
        raise UserError(f"{path}: a newer worldgauge sent this batch. Upgrade to collect it.")
    return from_json(SentBatch, saved, path)
