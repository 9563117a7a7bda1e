"""VideoScience-Bench as the shared stages see it."""

import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.contract import REFERENCE, Benchmark, Listing, Slot
from worldgauge.benchmarks.videoscience.evidence_table import evidence_sources
from worldgauge.benchmarks.videoscience.experiments import Experiment, read_experiments
from worldgauge.benchmarks.videoscience.metrics import SCHEME
from worldgauge.errors import UserError, some_of
from worldgauge.inputs.documents import read_document
from worldgauge.inputs.rows import plain_id
from worldgauge.judge.description import judge_weights
from worldgauge.judge.prompts import Prompts
from worldgauge.media.clip import Clip
from worldgauge.media.search import best_paths, clips_under, id_key
from worldgauge.media.sources import entries
from worldgauge.settings.root import Settings
from worldgauge.settings.videoscience import VideoScienceSettings

VIDEO_NAME = re.compile(r"(?P<prefix>vid_)?(?P<id>.+?)(?:_run_(?P<run>[0-9]+)|(?P<ref>_ref))?", re.IGNORECASE)


def templates(settings: Settings) -> Prompts:
    return Prompts(Path(__file__).parent / "prompts", settings.videoscience.prompts)


def clip_id(experiment: str, run: int) -> str:
    return experiment if run == 1 else f"{experiment}_run_{run}"


def run_of(clip: str, experiment: str) -> int:
    return 1 if clip == experiment else int(clip.rpartition("_")[2])


def _listing(settings: Settings) -> Listing:
    own, listing = settings.videoscience, Listing(is_cut_short=bool(settings.videoscience.max_runs))
    if not own.experiments:
        raise UserError("A generator has VideoScience videos, so videoscience.experiments must name the prompts' file.")
    experiments = _with_checklists(own, read_experiments(own, listing))
    listing.cases = {experiment.id: asdict(experiment) for experiment in experiments}
    listing.expected_names = [f"vid_{name}_run_1.mp4" for name in listing.cases]
    for generator in settings.generators_of("videoscience"):
        folder = listing.folders[generator] = settings.generators[generator].videoscience or ""
        found, listing.unrecognised[generator] = _find(folder, f"generators.{generator}.videoscience", listing, False)
        for name in listing.cases:
            runs = {run: paths for run, paths in found.get(name, {}).items() if not own.runs or run in own.runs}
            listing.slots += [
                Slot(generator, clip_id(name, run), name, paths) for run, paths in (runs or {1: ()}).items()
            ]
    if own.reference_videos:
        found, strays = _find(own.reference_videos, "videoscience.reference_videos", listing, True)
        if not found:
            raise UserError(f"{own.reference_videos}: expected vid_<id>_ref.mp4; found {some_of(strays) or 'nothing'}.")
        listing.slots += [Slot(REFERENCE, name, name, runs[min(runs)]) for name, runs in found.items()]
        if without := [name for name in listing.cases if name not in found]:
            listing.notes.append(f"{len(without)} prompt(s) are judged without a reference video: {some_of(without)}.")
    return listing


def _find(
    folder: str, setting: str, listing: Listing, are_references: bool
) -> tuple[dict[str, dict[int, tuple[str, ...]]], list[str]]:
    """The paths by experiment and run, and the names that match no experiment. The most explicit name wins."""
    ids, strays = {id_key(name): name for name in listing.cases}, []
    candidates: dict[str, dict[int, list[tuple[tuple[int, ...], str]]]] = {}
    for clip in clips_under(folder, setting):
        parts = VIDEO_NAME.fullmatch(clip.name)
        if parts and (name := ids.get(id_key(parts["id"]))) and not parts["run" if are_references else "ref"]:
            rank = (not (parts["run"] or parts["ref"]), not parts["prefix"], clip.rank)
            candidates.setdefault(name, {}).setdefault(int(parts["run"] or 1), []).append((rank, clip.path))
        else:
            strays.append(clip.relative)
    found = {name: {run: best_paths(runs[run]) for run in sorted(runs)} for name, runs in candidates.items()}
    return found, strays if found or strays else [entry.name for entry in entries(folder)]


def _with_checklists(settings: VideoScienceSettings, experiments: list[Experiment]) -> list[Experiment]:
    if not settings.checklists:
        return experiments
    named = ((re.fullmatch(r"checklist_(.+)\.json", entry.name), entry.path) for entry in entries(settings.checklists))
    files = {plain_id(match[1]): Path(path) for match, path in named if match}
    if (lacking := [e.id for e in experiments if e.id not in files]) and not settings.generate_checklists:
        raise UserError(
            f"{settings.checklists}: no checklist_<id>.json for {some_of(lacking)}. "
            "Add them, or set videoscience.generate_checklists: true."
        )
    return [replace(e, checklist=_checklist(files[e.id])) if e.id in files else e for e in experiments]


def _checklist(path: Path) -> dict[str, Any]:
    document = read_document(path)
    document = document.get("checklist", document) if isinstance(document, dict) else None
    if not isinstance(document, dict) or not (lists := {k: v for k, v in document.items() if isinstance(v, list)}):
        raise UserError(f"{path}: expected lists of statements, under keys such as phenomenon_congruency.")
    return lists


def _vet(_case: dict[str, Any], clip: Clip, reference: Clip | None) -> Clip:
    if reference and not reference.ok:
        return replace(clip, status="failed", reason=f"its reference is unusable: {reference.path}: {reference.reason}")
    return clip


def _weights(settings: Settings) -> dict[str, Source]:
    return judge_weights(settings, "videoscience") | evidence_sources(settings)


VIDEOSCIENCE = Benchmark(
    SCHEME,
    computed_generators=lambda settings: settings.generators_of("videoscience"),
    listing=_listing,
    weights=_weights,
    prompts=templates,
    judging="benchmarks.videoscience.judging",
    importer="benchmarks.videoscience.importer",
    judge_features=lambda settings: ["evidence"] if settings.videoscience.evidence else [],
    ratings_file=lambda settings: settings.videoscience.human_ratings,
    vet=_vet,
)
