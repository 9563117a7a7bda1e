"""Reads the experiments from either released format, and applies the row filters."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.listing import BaseCase, Listing
from worldgauge.benchmarks.sampling import sampled
from worldgauge.benchmarks.videoscience.settings import VideoScienceSettings, own_settings
from worldgauge.errors import UserError, some_of
from worldgauge.inputs.documents import read_records
from worldgauge.inputs.rows import Row, column_key
from worldgauge.notes import Note
from worldgauge.settings.root import Settings

ID, PROMPT, EXPECTED = ("Unique ID", "vid"), ("Prompts", "prompt"), ("Expected phenomenon",)
RELEASED_PROMPTS = 160
Checklist = dict[str, list[Any]]  # by aspect: what a correct video would show


@dataclass(frozen=True)
class Experiment(BaseCase):
    expected: str
    field: str
    checklist: Checklist | None = None


def read_experiments(all_settings: Settings, listing: Listing[Experiment]) -> list[Experiment]:
    settings = own_settings(all_settings)
    path = Path(settings.experiments or "")
    experiments: dict[str, Experiment] = {}
    listing.tables.append(path)
    for row in read_records(path, [ID, PROMPT, EXPECTED]):
        blank = [names[0] for names in (ID, PROMPT, EXPECTED) if not row.text(*names)]
        if blank:
            name = f" (id {row.id(*ID)})" if row.text(*ID) else ""
            listing.notes.append(f"Skipped {row.where}{name}: blank {' and '.join(blank)}.")
            continue
        listing.prompts[row.id(*ID)] = [row.text(*PROMPT)]
        if _passes(row, settings):
            experiment = Experiment(row.id(*ID), row.text(*EXPECTED), _field(row), prompt=row.text(*PROMPT))
            if experiments.setdefault(experiment.id, experiment) != experiment:
                raise row.error(f"id {experiment.id} is listed twice, with different texts.")
    if not experiments:
        skipped = f" {some_of(listing.notes, 2)}" if listing.notes else ""
        raise UserError(
            f"{path}: no row has an id, a prompt and an expected phenomenon, and passes the filters.{skipped}"
        )
    first = dict(list(experiments.items())[: settings.max_runs])
    chosen = list(sampled(all_settings, first, _main_field, listing, "prompts").values())
    if len(chosen) != RELEASED_PROMPTS:
        text = f"{len(chosen)} prompt(s) are expected, where the paper has {RELEASED_PROMPTS}."
        listing.deviations.append(Note(text, "case_count"))
    return chosen


def _main_field(experiment: Experiment) -> list[str]:
    return [column_key(experiment.field.partition(",")[0])]


def _passes(row: Row, settings: VideoScienceSettings) -> bool:
    if settings.ready_only and not _lists_any(row, "finalized?", ["Done"]):
        return False
    return not settings.authors or _lists_any(row, "Author", settings.authors)


def _lists_any(row: Row, column: str, allowed: list[str]) -> bool:
    if not row.has(column):
        raise row.error(f"there is no `{column}` to filter by.")
    listed = {name.strip().casefold() for name in row.text(column).split(",")}
    return any(name.casefold() in listed for name in allowed)


def _field(row: Row) -> str:
    listed = row.value("Fields", "field")
    return ", ".join(map(str, listed)) if isinstance(listed, list) else row.text("Fields", "field")
