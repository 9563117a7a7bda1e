"""The clips that MemoBench expects, and where each generator has them."""

from dataclasses import astuple, replace
from pathlib import Path

from worldgauge.benchmarks.clip_names import Names, explain_lacking_clips, require_same_count, without_suffix
from worldgauge.benchmarks.listing import REFERENCE, Listing, Slot
from worldgauge.benchmarks.memobench.annotations import with_questions, with_real_prompts, with_subjects
from worldgauge.benchmarks.memobench.case import SPLIT_FOLDERS, Case
from worldgauge.benchmarks.memobench.dataset import data_folder, read_cases, truth_path
from worldgauge.benchmarks.memobench.discovery import find_clips, name_key, split_folders
from worldgauge.benchmarks.memobench.generation import read_given
from worldgauge.benchmarks.memobench.repository import CHECKSUMS
from worldgauge.benchmarks.memobench.selection import Selection
from worldgauge.benchmarks.memobench.settings import SplitFolders, own_settings
from worldgauge.errors import UserError
from worldgauge.io.rows import column_key
from worldgauge.media.clip_files import entries
from worldgauge.media.discovery import Layout, best_paths, id_key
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
        _list_generator(settings, generator, listing)
    return listing


def _annotated_cases(settings: Settings, data: Path, listing: Listing[Case]) -> list[Case]:
    """Only the tables that the chosen groups need are read."""
    own = own_settings(settings)
    groups = list(Selection(settings).groups)
    cases = _with_given_prompts(data, read_cases(settings, listing), listing)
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
    if not listing.deviations:
        _compare_with_published(cases, groups, listing)
    return cases


def _compare_with_published(cases: list[Case], groups: list[str], listing: Listing[Case]) -> None:
    """The phase tables and the ground truth have no published checksum."""
    if groups != ["vqa"]:
        prompts = [[column_key(case.id), case.given_prompt] for case in cases]
        listing.compare_with_published("clips and their prompts", prompts, CHECKSUMS["prompts"])
    if "ors" in groups:
        subjects = [[column_key(case.id), case.subject] for case in cases]
        listing.compare_with_published("subjects", subjects, CHECKSUMS["subjects"])
    if "vqa" in groups:
        questions = [[case.id, *astuple(each)] for case in cases if case.bank for each in case.bank.questions]
        listing.compare_with_published("VQA questions", questions, CHECKSUMS["questions"])


def _with_given_prompts(data: Path, cases: list[Case], listing: Listing[Case]) -> list[Case]:
    """No score needs them, so a table that cannot be read is only noted."""
    try:
        given = read_given(data, listing)
    except UserError as error:
        listing.notes.append(f"The prompts are left out of the report and of `names`: {error}")
        return cases
    prompts = {name: given[column_key(name)].prompt for name in listing.prompts if column_key(name) in given}
    for name, prompt in prompts.items():
        listing.prompts[name].append(prompt)
    return [replace(case, given_prompt=prompts.get(case.id, "")) for case in cases]


def _list_generator(settings: Settings, generator: str, listing: Listing[Case]) -> None:
    given = settings.folder_of(generator, "memobench")
    folders = split_folders(given, own_settings(settings).mode)
    listing.folders[generator] = given if isinstance(given, str) else ", ".join(folders.values())
    listing.unrecognised[generator] = []
    roots = [given] if isinstance(given, str) else list(folders.values())
    if not all(listing.has_folder(generator, f"generators.{generator}.memobench", root) for root in roots):
        listing.slots += [Slot(generator, name, name, ()) for name in listing.cases]
    elif settings.generators[generator].names:
        _list_by_names(settings, generator, roots, listing)
    else:
        _list_by_layout(generator, given, folders, listing)
    explain_lacking_clips(settings, generator, roots, listing)


def _list_by_names(settings: Settings, generator: str, roots: list[str], listing: Listing[Case]) -> None:
    """No id is in both splits, so their folders are optional here."""
    ids = {id_key(name): name for name in listing.prompts}

    def is_case(name: str) -> bool:
        return id_key(name) in ids

    names = Names(settings, generator, listing, is_case)
    candidates: dict[str, list[tuple[tuple[int, ...], str]]] = {}
    for root in dict.fromkeys(roots):
        for clip in names.clips(root, is_case):
            if ids.get(id_key(clip.name)) in listing.cases:
                candidates.setdefault(ids[id_key(clip.name)], []).append(((clip.rank > Layout.FRAMES,), clip.path))
            else:
                listing.unrecognised[generator].append(clip.relative)
    listing.slots += [Slot(generator, name, name, best_paths(candidates.get(name, []))) for name in listing.cases]
    names.require_single_matches()


def _list_by_layout(generator: str, given: str | SplitFolders, folders: dict[str, str], listing: Listing[Case]) -> None:
    cases, strays = listing.cases.values(), listing.unrecognised[generator]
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
            spelt = {_spelt_id(name): name for name in unmatched}
            require_same_count(folders[split], listing.prompts, spelt | {ids[key]: ids[key] for key in found})
        listing.slots += [Slot(generator, name, name, found.get(key, ())) for key, name in ids.items()]


def _spelt_id(stray: str) -> str:
    """Of `000.mp4`, `000/video.mp4` or `Barnyard/Barnyard_000.mp4`."""
    first, _, inside = stray.partition("/")
    return without_suffix(inside if inside and not first[-1].isdigit() else first)
