"""MemoBench as the shared stages see it."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.contract import REFERENCE, Benchmark, Listing, Slot
from worldgauge.benchmarks.memobench.annotations import with_questions, with_real_prompts, with_subjects
from worldgauge.benchmarks.memobench.case import SPLIT_FOLDERS, Case
from worldgauge.benchmarks.memobench.dataset import read_cases, truth_path
from worldgauge.benchmarks.memobench.discovery import find_clips, name_key, split_folders
from worldgauge.benchmarks.memobench.groups import chosen_groups, needed_weights
from worldgauge.benchmarks.memobench.metrics import SCHEME
from worldgauge.benchmarks.memobench.phases import MIN_FRAMES
from worldgauge.benchmarks.memobench.templates import templates
from worldgauge.errors import UserError
from worldgauge.judge.description import judge_weights
from worldgauge.media.clip import Clip
from worldgauge.media.sources import entries
from worldgauge.settings.names import CONTROL_PREFIX
from worldgauge.settings.root import Settings


def _computed_generators(settings: Settings) -> list[str]:
    return [
        *settings.generators_of("memobench"),
        *(CONTROL_PREFIX + kind for kind in dict.fromkeys(settings.memobench.controls)),
    ]


def _is_judged(settings: Settings) -> bool:
    return "vqa" in chosen_groups(settings)


def _weights(settings: Settings) -> dict[str, Source]:
    return (judge_weights(settings, "memobench") if _is_judged(settings) else {}) | needed_weights(settings)


def _listing(settings: Settings) -> Listing:
    if not settings.memobench.data:
        raise UserError("memobench.data must name the benchmark's data/ folder.")
    listing = Listing(is_cut_short=bool(settings.memobench.limit))
    cases, data = read_cases(settings.memobench, listing), Path(settings.memobench.data)
    if "ors" in chosen_groups(settings):
        cases = with_subjects(data, cases, listing)
    if "reward" in chosen_groups(settings) and settings.memobench.real_prompts:
        cases = with_real_prompts(Path(settings.memobench.real_prompts), cases, listing)
    if _is_judged(settings):
        cases = with_questions(data, cases, listing)
    if chosen_groups(settings) == ["vqa"] and not (cases := [case for case in cases if case.vqa]):
        raise UserError(f"{data}/vqa_questions: none of the expected clips has a question bank.")
    for case in cases:
        truth = truth_path(data, case)
        listing.cases[case.id] = asdict(case)
        listing.slots.append(Slot(REFERENCE, case.id, case.id, (truth,) if truth else ()))
        listing.expected_names.append(f"{SPLIT_FOLDERS[case.split]}/{case.id}.mp4")
    for generator in settings.generators_of("memobench"):
        _list_generator(settings, generator, cases, listing)
    return listing


def _list_generator(settings: Settings, generator: str, cases: list[Case], listing: Listing) -> None:
    given = settings.generators[generator].memobench
    assert given is not None
    folders = split_folders(generator, given, settings.memobench.mode)
    listing.folders[generator] = given if isinstance(given, str) else ", ".join(folders.values())
    strays = listing.unrecognised[generator] = []
    if isinstance(given, str) and given not in folders.values():
        used = [folders.get(case.split) for case in cases]
        strays += [entry.name + "/" * entry.is_dir() for entry in entries(given) if entry.path not in used]
    for split, label in SPLIT_FOLDERS.items():
        ids = {name_key(case.id, split): case.id for case in cases if case.split == split}
        found, unmatched = find_clips(folders[split], split, ids) if ids and split in folders else ({}, [])
        listing.slots += [Slot(generator, case, case, found.get(key, ())) for key, case in ids.items()]
        strays += [f"{label}/{name}" for name in unmatched]


def _vet(saved_case: dict[str, Any], clip: Clip, truth: Clip | None) -> Clip:
    assert truth
    case, reason = Case(**saved_case), ""
    if not truth.ok:
        reason = f"its ground truth is unusable: {truth.path or case.id}: {truth.reason}"
    elif case.reenter > truth.frames:
        reason = f"the phase table has it re-enter at frame {case.reenter}, but its ground truth has {truth.frames}"
    elif clip.frames < MIN_FRAMES:
        reason = f"it has {clip.frames} frame(s), and three phases need at least {MIN_FRAMES}"
    return replace(clip, status="failed", reason=reason) if reason else clip


MEMOBENCH = Benchmark(
    SCHEME,
    computed_generators=_computed_generators,
    listing=_listing,
    weights=_weights,
    prompts=templates,
    judging="benchmarks.memobench.judging",
    importer="benchmarks.memobench.importer",
    is_judged=_is_judged,
    vet=_vet,
)
