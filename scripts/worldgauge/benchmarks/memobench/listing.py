"""The clips that MemoBench expects, and where each generator has them."""

from pathlib import Path

from worldgauge.benchmarks.listing import REFERENCE, Listing, Slot
from worldgauge.benchmarks.memobench.annotations import with_questions, with_real_prompts, with_subjects
from worldgauge.benchmarks.memobench.case import SPLIT_FOLDERS, Case
from worldgauge.benchmarks.memobench.dataset import data_folder, read_cases, truth_path
from worldgauge.benchmarks.memobench.discovery import find_clips, name_key, split_folders
from worldgauge.benchmarks.memobench.selection import Selection
from worldgauge.benchmarks.memobench.settings import own_settings
from worldgauge.errors import UserError
from worldgauge.media.sources import entries
from worldgauge.settings.root import Settings


def list_clips(settings: Settings) -> Listing[Case]:
    own = own_settings(settings)
    if not own.data:
        raise UserError("memobench.data must name the benchmark's data/ folder.")
    data = data_folder(own.data)
    listing = Listing[Case](is_cut_short=bool(own.limit))
    cases = _annotated_cases(settings, data, listing)
    for case in cases:
        truth = truth_path(data, case)
        listing.cases[case.id] = case
        listing.slots.append(Slot(REFERENCE, case.id, case.id, (truth,) if truth else ()))
        listing.expected_names.append(f"{SPLIT_FOLDERS[case.split]}/{case.id}.mp4")
    for generator in settings.generators_of("memobench"):
        _list_generator(settings, generator, cases, listing)
    return listing


def _annotated_cases(settings: Settings, data: Path, listing: Listing[Case]) -> list[Case]:
    """Only the tables that the chosen groups need are read."""
    own = own_settings(settings)
    groups = list(Selection(settings).groups)
    cases = read_cases(own, listing)
    if "ors" in groups:
        cases = with_subjects(data, cases, listing)
    if own.real_prompts and ("reward" in groups or settings.plugins):
        cases = with_real_prompts(Path(own.real_prompts), cases, listing)
    if "vqa" in groups:
        cases = with_questions(data, cases, listing)
    if groups == ["vqa"]:
        cases = [case for case in cases if case.bank]
        if not cases:
            raise UserError(f"{data}/vqa_questions: none of the expected clips has a question bank.")
    return cases


def _list_generator(settings: Settings, generator: str, cases: list[Case], listing: Listing[Case]) -> None:
    given = settings.folder_of(generator, "memobench")
    folders = split_folders(generator, given, own_settings(settings).mode)
    listing.folders[generator] = given if isinstance(given, str) else ", ".join(folders.values())
    strays = listing.unrecognised[generator] = []
    if isinstance(given, str) and given not in folders.values():
        used = {folders.get(case.split) for case in cases}
        for entry in entries(given):
            if entry.path not in used:
                strays.append(f"{entry.name}/" if entry.is_dir() else entry.name)
    for split, label in SPLIT_FOLDERS.items():
        ids = {name_key(case.id, split): case.id for case in cases if case.split == split}
        found: dict[str, tuple[str, ...]] = {}
        if ids and split in folders:
            found, unmatched = find_clips(folders[split], split, ids)
            strays += [f"{label}/{name}" for name in unmatched]
        listing.slots += [Slot(generator, name, name, found.get(key, ())) for key, name in ids.items()]
