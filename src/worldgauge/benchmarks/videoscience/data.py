"""Reads the experiments from either released format, and applies the row filters."""

import dataclasses
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.listing import BaseCase, Listing, sampled
from worldgauge.benchmarks.videoscience.settings import VideoScienceSettings, own_settings
from worldgauge.benchmarks.videoscience.sources import ALL_PROMPTS, CASE_CHECKSUMS
from worldgauge.errors import UserError, some_of
from worldgauge.io.documents import read_records
from worldgauge.io.rows import Row, column_key
from worldgauge.media.clip import ProbedClip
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
    # The authors' scripts send both texts as they are, no-break spaces included.
    prompt_as_written: str = dataclasses.field(default="", compare=False)
    expected_as_written: str = dataclasses.field(default="", compare=False)
    # The address that its checklist is written from; None if no table says.
    source: str | None = dataclasses.field(default=None, compare=False)

    def why_unusable(self, clip: ProbedClip, reference: ProbedClip | None) -> str | None:
        if reference and not reference.ok:
            return f"its reference is unusable: {reference.path}: {reference.reason}"
        return None

    @property
    def expected_result(self) -> str:
        return self.expected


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
            experiment = _experiment(row)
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
    else:
        texts = [[each.id, each.prompt, each.expected] for each in chosen]
        listing.compare_with_published("prompts and their expected phenomena", texts, CASE_CHECKSUMS["prompts"])
    if settings.generate_checklists and all_settings.protocol_of("videoscience") == "paper":
        return _with_sources(settings, chosen, listing)
    return chosen


def _experiment(row: Row) -> Experiment:
    return Experiment(
        id=row.id(*ID),
        prompt=row.text(*PROMPT),
        expected=row.text(*EXPECTED),
        field=_field(row),
        prompt_as_written=str(row.value(*PROMPT)).strip(),
        expected_as_written=str(row.value(*EXPECTED)).strip(),
        source=row.text("Source") if row.has("Source") else None,
    )


def _with_sources(
    settings: VideoScienceSettings, experiments: list[Experiment], listing: Listing[Experiment]
) -> list[Experiment]:
    """The released prompts get theirs from the authors' full table."""
    root = settings.scripts_root()
    if root is None or any(each.source is not None for each in experiments) or not (root / ALL_PROMPTS).exists():
        return experiments
    listing.tables.append(root / ALL_PROMPTS)
    full = {row.id(*ID): _experiment(row) for row in read_records(root / ALL_PROMPTS, [ID]) if row.text(*ID)}

    def source_of(experiment: Experiment) -> str | None:
        """In a user's own table, the same id is another experiment."""
        namesake = full.get(experiment.id)
        if namesake and (namesake.prompt == experiment.prompt or namesake.expected == experiment.expected):
            return namesake.source
        return None

    return [replace(each, source=source_of(each)) for each in experiments]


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
