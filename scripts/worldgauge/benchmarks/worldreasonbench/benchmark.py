"""WorldReasonBench as the shared stages see it."""

import os
import typing
from dataclasses import asdict
from functools import cache
from pathlib import Path

from worldgauge.benchmarks.contract import Benchmark, Listing, Slot
from worldgauge.benchmarks.worldreasonbench.cases import PAPER_CASES, Case, category_in, read_cases
from worldgauge.benchmarks.worldreasonbench.metrics import SCHEME
from worldgauge.benchmarks.worldreasonbench.pairs import PAIRS_OWNER, Pair, read_pairs
from worldgauge.errors import UserError, some_of
from worldgauge.hashing import stat_signature
from worldgauge.judge.description import judge_weights
from worldgauge.judge.prompts import Prompts
from worldgauge.media.search import Found, best_paths, clips_under, id_key
from worldgauge.media.sources import entries
from worldgauge.settings.root import Settings
from worldgauge.settings.worldreasonbench import PromptField, WorldReasonBenchSettings


def templates(settings: Settings) -> Prompts:
    return Prompts(Path(__file__).parent / "prompts", settings.worldreasonbench.prompts)


def own_video_generators(settings: Settings) -> list[str]:
    """Those whose own folders are judged."""
    own = settings.worldreasonbench
    return settings.generators_of("worldreasonbench") if own.qa and set(own.protocols) - {"pairwise"} else []


def judges_pairs(settings: Settings) -> bool:
    """A pairs file without its videos still gives people's ratings."""
    own = settings.worldreasonbench
    if "pairwise" in own.protocols and not own.pairs:
        raise UserError("The pairwise protocol needs worldreasonbench.pairs.")
    if not own.pairs or set(own.protocols) == {"qa"}:
        return False
    return "pairwise" in own.protocols or any_pair_video_exists(own.pairs, own.pair_root)


@cache
def any_pair_video_exists(pairs: str, root: str | None) -> bool:
    listed = read_pairs(WorldReasonBenchSettings(pairs=pairs, pair_root=root))
    return any(os.path.exists(video) for pair in listed for video in pair.videos)


def _computed_generators(settings: Settings) -> list[str]:
    computed = own_video_generators(settings) + [PAIRS_OWNER] * judges_pairs(settings)
    if settings.generators_of("worldreasonbench") and not computed:
        raise UserError("A generator has WorldReasonBench videos, so worldreasonbench.qa must name the QA files.")
    return computed


def _listing(settings: Settings) -> Listing:
    own, listing = settings.worldreasonbench, Listing(is_cut_short=bool(settings.worldreasonbench.limit))
    every_case = read_cases(own, listing)
    if generators := own_video_generators(settings):
        needs_questions = "pointwise" not in own.protocols
        if unasked := [name for name, case in every_case.items() if "qa" in own.protocols and not case.questions]:
            listing.notes.append(f"{len(unasked)} case(s) have no {own.qa_mode} questions: {some_of(unasked)}.")
        usable = [(name, case) for name, case in every_case.items() if case.questions or not needs_questions]
        cases = dict(usable[: own.limit])
        listing.cases = {name: asdict(case) for name, case in cases.items()}
        listing.expected_names = [f"{case.id}.mp4" for case in cases.values()]
        if len(cases) != PAPER_CASES:
            listing.deviations.append(f"{len(cases)} case(s) are expected, where the paper has {PAPER_CASES}.")
        for generator in generators:
            _list_generator(settings, generator, cases, listing)
    if judges_pairs(settings):
        _list_pairs(own, every_case, listing)
    return listing


def _list_generator(settings: Settings, generator: str, cases: dict[str, Case], listing: Listing) -> None:
    folder = listing.folders[generator] = settings.generators[generator].worldreasonbench or ""
    clips, wanted_field = (
        clips_under(folder, f"generators.{generator}.worldreasonbench"),
        settings.worldreasonbench.prompt_field,
    )
    fields = sorted({parent for clip in clips for parent in clip.parents} & set(typing.get_args(PromptField)))
    if len(fields) > 1 and wanted_field not in fields:
        raise UserError(
            f"{folder} holds videos for {', '.join(fields)}. Choose one with worldreasonbench.prompt_field."
        )
    # One field's videos never fill the gaps in another's.
    others = set(fields) - {wanted_field} if len(fields) > 1 else set()
    if fields and wanted_field not in fields:
        listing.notes.append(f"The videos of {generator} are those under {fields[0]}/.")
    by_id: dict[str, list[Found]] = {}
    for clip in clips:
        if others.isdisjoint(clip.parents):
            by_id.setdefault(id_key(clip.name), []).append(clip)
    for name, case in cases.items():
        ranked = [
            (category_in("/".join(clip.parents)) != case.category, clip) for clip in by_id.get(id_key(case.id), [])
        ]
        # Where two categories share an id, only its category's folder says whose a video is.
        candidates = [((astray, clip.rank), clip.path) for astray, clip in ranked if name == case.id or not astray]
        listing.slots.append(Slot(generator, name, name, best_paths(candidates)))
    expected = {id_key(case.id) for case in cases.values()}
    strays = [clip.relative for clip in clips if id_key(clip.name) not in expected]
    listing.unrecognised[generator] = strays if clips else [entry.name for entry in entries(folder)]


def _list_pairs(settings: WorldReasonBenchSettings, cases: dict[str, Case], listing: Listing) -> None:
    path, by_task = Path(settings.pairs or ""), dict[str, list[Pair]]()
    listing.tables.append(path)
    root = listing.folders[PAIRS_OWNER] = settings.pair_root or str(path.parent)
    listing.unrecognised[PAIRS_OWNER] = []
    for pair in read_pairs(settings)[: settings.limit]:
        by_task.setdefault(pair.task, []).append(pair)
    for task, pairs in by_task.items():
        first, known = pairs[0], cases.get(task, Case(task, "", ""))
        image = first.image if os.path.isfile(first.image) else known.image
        described = {"image": image, "image_signature": stat_signature([image]), "pairs": list(map(asdict, pairs))}
        case = Case(task, first.category or known.category, first.prompt or known.prompt)
        listing.cases[f"pairs::{task}"] = asdict(case) | described
        videos = {name: video for pair in pairs for name, video in zip(pair.video_ids, pair.videos, strict=True)}
        for name, video in videos.items():
            listing.slots.append(Slot(PAIRS_OWNER, name, f"pairs::{task}", (video,) if os.path.exists(video) else ()))
        listing.expected_names += [video.removeprefix(f"{root}/") for video in videos.values()]


WORLDREASONBENCH = Benchmark(
    SCHEME,
    computed_generators=_computed_generators,
    listing=_listing,
    weights=lambda settings: judge_weights(settings, "worldreasonbench"),
    prompts=templates,
    judging="benchmarks.worldreasonbench.judging",
    importer="benchmarks.worldreasonbench.importer",
    ratings_file=lambda settings: settings.worldreasonbench.pairs,
    unranked=(PAIRS_OWNER,),
)
