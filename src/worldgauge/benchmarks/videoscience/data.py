"""Reads the benchmark's experiments from either released table, with the user's checklists if there are any.

An *experiment* is a prompt with the phenomenon that a correct video shows. A generator may make several videos of
it, its *runs*.
"""

import dataclasses
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.ids import chosen_by_ids
from worldgauge.benchmarks.listing import BaseCase, Listing, sampled
from worldgauge.benchmarks.videoscience.settings import VideoScienceSettings, own_settings
from worldgauge.benchmarks.videoscience.sources import ALL_PROMPTS, CASE_CHECKSUMS
from worldgauge.errors import UserError, some_of
from worldgauge.io.documents import read_document, read_records
from worldgauge.io.rows import Row, column_key, plain_id
from worldgauge.media.clip import ProbedClip
from worldgauge.media.clip_files import entries
from worldgauge.notes import Note
from worldgauge.settings.root import Settings

RELEASED_PROMPTS = 160
Checklist = dict[str, list[Any]]  # by aspect: what a correct video would show
# What a checklist covers, each with the words in which SmolVLM is asked about it.
CHECKLIST_ASPECTS = {
    "phenomenon_congruency": "the outcome",
    "correct_dynamism": "how things move",
    "spatio_temporal_continuity": "the order of events",
    "immutability": "what stays unchanged",
    "interaction_realism": "how things touch each other",
}
# Each column under the names that the two tables give it.
_ID, _PROMPT, _EXPECTED = ("Unique ID", "vid"), ("Prompts", "prompt"), ("Expected phenomenon",)


@dataclass(frozen=True)
class Experiment(BaseCase):
    expected: str
    field: str  # of science; several are joined by commas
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


def read_experiments(settings: Settings, listing: Listing[Experiment]) -> dict[str, Experiment]:
    """Those that this run judges, by id: after the row filters, `ids`, `max_runs` and the sample."""
    own = own_settings(settings)
    named = chosen_by_ids(settings, "videoscience", _read_table(own, listing), listing, "prompts")
    first = dict(list(named.items())[: own.max_runs])
    chosen = sampled(settings, first, lambda each: [column_key(each.field.partition(",")[0])], listing, "prompts")
    experiments = list(chosen.values())
    if len(experiments) != RELEASED_PROMPTS:
        text = f"{len(experiments)} prompt(s) are expected, where the paper has {RELEASED_PROMPTS}."
        listing.deviations.append(Note(text, "case_count"))
    else:
        texts = [[each.id, each.prompt, each.expected] for each in experiments]
        listing.compare_with_published("prompts and their expected phenomena", texts, CASE_CHECKSUMS["prompts"])
    if own.generate_checklists and settings.protocol_of("videoscience") == "paper":
        experiments = _with_sources(own, experiments, listing)
    return {each.id: each for each in _with_checklists(own, experiments)}


def clip_id(experiment: str, run: int) -> str:
    return experiment if run == 1 else f"{experiment}_run_{run}"


def run_of(clip: str, experiment: str) -> int:
    return 1 if clip == experiment else int(clip.rpartition("_")[2])


def _read_table(settings: VideoScienceSettings, listing: Listing[Experiment]) -> dict[str, Experiment]:
    path = Path(settings.experiments or "")
    experiments: dict[str, Experiment] = {}
    listing.tables.append(path)
    for row in read_records(path, [_ID, _PROMPT, _EXPECTED]):
        blank = [names[0] for names in (_ID, _PROMPT, _EXPECTED) if not row.text(*names)]
        if blank:
            name = f" (id {row.id(*_ID)})" if row.text(*_ID) else ""
            listing.notes.append(f"Skipped {row.where}{name}: blank {' and '.join(blank)}.")
            continue
        listing.prompts[row.id(*_ID)] = [row.text(*_PROMPT)]
        if _passes_filters(row, settings):
            experiment = _experiment(row)
            if experiments.setdefault(experiment.id, experiment) != experiment:
                raise row.error(f"id {experiment.id} is listed twice, with different texts.")
    if not experiments:
        skipped = f" {some_of(listing.notes, 2)}" if listing.notes else ""
        raise UserError(
            f"{path}: no row has an id, a prompt and an expected phenomenon, and passes the filters.{skipped}"
        )
    return experiments


def _passes_filters(row: Row, settings: VideoScienceSettings) -> bool:
    if settings.ready_only and not _lists_any(row, "finalized?", ["Done"]):
        return False
    return not settings.authors or _lists_any(row, "Author", settings.authors)


def _lists_any(row: Row, column: str, allowed: list[str]) -> bool:
    if not row.has(column):
        raise row.error(f"there is no `{column}` to filter by.")
    listed = {name.strip().casefold() for name in row.text(column).split(",")}
    return any(name.casefold() in listed for name in allowed)


def _experiment(row: Row) -> Experiment:
    return Experiment(
        id=row.id(*_ID),
        prompt=row.text(*_PROMPT),
        expected=row.text(*_EXPECTED),
        field=_field(row),
        prompt_as_written=str(row.value(*_PROMPT)).strip(),
        expected_as_written=str(row.value(*_EXPECTED)).strip(),
        source=row.text("Source") if row.has("Source") else None,
    )


def _field(row: Row) -> str:
    listed = row.value("Fields", "field")
    return ", ".join(map(str, listed)) if isinstance(listed, list) else row.text("Fields", "field")


def _with_sources(
    settings: VideoScienceSettings, experiments: list[Experiment], listing: Listing[Experiment]
) -> list[Experiment]:
    """The table of released prompts names no sources, so they are looked up in the authors' full table."""
    root = settings.scripts_root()
    if root is None or any(each.source is not None for each in experiments) or not (root / ALL_PROMPTS).exists():
        return experiments
    listing.tables.append(root / ALL_PROMPTS)
    full = {row.id(*_ID): _experiment(row) for row in read_records(root / ALL_PROMPTS, [_ID]) if row.text(*_ID)}

    def source_of(experiment: Experiment) -> str | None:
        """In a user's own table, the same id is another experiment."""
        namesake = full.get(experiment.id)
        if namesake and (namesake.prompt == experiment.prompt or namesake.expected == experiment.expected):
            return namesake.source
        return None

    return [replace(each, source=source_of(each)) for each in experiments]


def _with_checklists(settings: VideoScienceSettings, experiments: list[Experiment]) -> list[Experiment]:
    if not settings.checklists:
        return experiments
    files = {}
    for entry in entries(settings.checklists):
        named = re.fullmatch(r"checklist_(.+)\.json", entry.name, re.IGNORECASE)
        if named:
            files[plain_id(named[1])] = Path(entry.path)
    lacking = [each.id for each in experiments if each.id not in files]
    if lacking and not settings.generate_checklists:
        raise UserError(
            f"{settings.checklists}: no checklist_<id>.json for {some_of(lacking)}. "
            "Add them, or set videoscience.generate_checklists: true."
        )
    return [
        replace(each, checklist=_read_checklist(files[each.id])) if each.id in files else each for each in experiments
    ]


def _read_checklist(path: Path) -> Checklist:
    document = read_document(path)
    if isinstance(document, dict):
        document = document.get("checklist", document)
    lists = {}
    if isinstance(document, dict):
        lists = {aspect: statements for aspect, statements in document.items() if isinstance(statements, list)}
    if not lists:
        raise UserError(f"{path}: expected lists of statements, under keys such as phenomenon_congruency.")
    return lists
