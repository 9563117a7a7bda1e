"""Reads the experiments from either released format, and applies the row filters."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.contract import Listing
from worldgauge.errors import UserError, some_of
from worldgauge.inputs.documents import read_records
from worldgauge.inputs.rows import Row
from worldgauge.settings.videoscience import VideoScienceSettings

ID, PROMPT, EXPECTED = ("Unique ID", "vid"), ("Prompts", "prompt"), ("Expected phenomenon",)
RELEASED_PROMPTS = 160


@dataclass(frozen=True)
class Experiment:
    id: str
    prompt: str
    expected: str
    field: str
    checklist: dict[str, Any] | None = None


def read_experiments(settings: VideoScienceSettings, listing: Listing) -> list[Experiment]:
    path = Path(settings.experiments or "")
    experiments: dict[str, Experiment] = {}
    listing.tables.append(path)
    for row in read_records(path, [ID, PROMPT, EXPECTED]):
        if blank := [names[0] for names in (ID, PROMPT, EXPECTED) if not row.text(*names)]:
            name = f" (id {row.id(*ID)})" if row.text(*ID) else ""
            listing.notes.append(f"Skipped {row.where}{name}: blank {' and '.join(blank)}.")
        elif _passes(row, settings):
            experiment = Experiment(row.id(*ID), row.text(*PROMPT), row.text(*EXPECTED), _field(row))
            if experiments.setdefault(experiment.id, experiment) != experiment:
                raise row.error(f"id {experiment.id} is listed twice, with different texts.")
    if not experiments:
        skipped = f" {some_of(listing.notes, 2)}" if listing.notes else ""
        raise UserError(
            f"{path}: no row has an id, a prompt and an expected phenomenon, and passes the filters.{skipped}"
        )
    chosen = list(experiments.values())[: settings.max_runs]
    if len(chosen) != RELEASED_PROMPTS:
        listing.deviations.append(f"{len(chosen)} prompt(s) are expected, where the paper has {RELEASED_PROMPTS}.")
    return chosen


def _passes(row: Row, settings: VideoScienceSettings) -> bool:
    for column, allowed in {"finalized?": ["Done"] * settings.ready_only, "Author": settings.authors}.items():
        if allowed and not row.has(column):
            raise row.error(f"there is no `{column}` to filter by.")
        names = {name.strip().casefold() for name in row.text(column).split(",")}
        if allowed and names.isdisjoint(name.casefold() for name in allowed):
            return False
    return True


def _field(row: Row) -> str:
    listed = row.value("Fields", "field")
    return ", ".join(map(str, listed)) if isinstance(listed, list) else row.text("Fields", "field")
