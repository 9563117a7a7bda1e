"""The videos that WorldReasonBench and its pairs file expect, and where they lie."""

import typing

from worldgauge.benchmarks.listing import Listing, Slot
from worldgauge.benchmarks.worldreasonbench.cases import Case, note_missing_images, read_cases
from worldgauge.benchmarks.worldreasonbench.categories import category_in
from worldgauge.benchmarks.worldreasonbench.metrics import PAPER_CASES, RELEASED_CASES
from worldgauge.benchmarks.worldreasonbench.pair_listing import list_pairs, require_pair_videos, root_of_videos
from worldgauge.benchmarks.worldreasonbench.settings import PromptField, WorldReasonBenchSettings, own_settings
from worldgauge.errors import UserError, some_of
from worldgauge.media.search import Found, best_paths, clips_under, id_key
from worldgauge.media.sources import entries
from worldgauge.notes import Note
from worldgauge.settings.root import Settings


def own_video_generators(settings: Settings) -> list[str]:
    """Those whose own folders are judged."""
    own = own_settings(settings)
    if own.qa and ("qa" in own.protocols or "pointwise" in own.protocols):
        return settings.generators_of("worldreasonbench")
    return []


def judges_pairs(settings: Settings) -> bool:
    """A pairs file without its videos still gives people's ratings."""
    own = own_settings(settings)
    if "pairwise" in own.protocols and not own.pairs:
        raise UserError("The pairwise protocol needs worldreasonbench.pairs.")
    if not own.pairs or set(own.protocols) == {"qa"}:
        return False
    return "pairwise" in own.protocols or root_of_videos(own.pairs, own.pair_root) is not None


def list_clips(settings: Settings) -> Listing[Case]:
    own = own_settings(settings)
    listing = Listing[Case](is_cut_short=bool(own.limit))
    every_case = read_cases(own, listing)
    generators = own_video_generators(settings)
    if generators:
        _choose_cases(own, every_case, listing)
        for generator in generators:
            _list_generator(generator, settings.folder_of(generator, "worldreasonbench"), own.prompt_field, listing)
    if judges_pairs(settings):
        list_pairs(own, every_case.values(), listing)
        if not generators:
            for generator in settings.generators_of("worldreasonbench"):
                require_pair_videos(generator, own, listing)
    elif own.pairs and "pointwise" in own.protocols:
        listing.notes.append(f"None of the videos in {own.pairs} was found, so the judge is not compared with people.")
    return listing


def _choose_cases(settings: WorldReasonBenchSettings, every_case: dict[str, Case], listing: Listing[Case]) -> None:
    unasked = [name for name, case in every_case.items() if not case.questions]
    if unasked and "qa" in settings.protocols:
        listing.notes.append(f"{len(unasked)} case(s) have no {settings.qa_mode} questions: {some_of(unasked)}.")
    usable = [name for name, case in every_case.items() if case.questions or "pointwise" in settings.protocols]
    listing.cases = {name: every_case[name] for name in usable[: settings.limit]}
    listing.expected_names = [f"{case.id}.mp4" for case in listing.cases.values()]
    if "pointwise" in settings.protocols:
        listing.notes += note_missing_images(
            "case(s)", [name for name, case in listing.cases.items() if not case.image]
        )
    if len(listing.cases) == RELEASED_CASES:
        listing.notes.append(f"The public files have {RELEASED_CASES} of the paper's {PAPER_CASES} cases.")
    elif len(listing.cases) != PAPER_CASES:
        text = f"{len(listing.cases)} case(s) are expected, where the paper has {PAPER_CASES}."
        listing.deviations.append(Note(text, "case_count"))


def _list_generator(generator: str, folder: str, wanted_field: str, listing: Listing[Case]) -> None:
    listing.folders[generator] = folder
    expected = {id_key(case.id) for case in listing.cases.values()}
    clips = clips_under(folder, f"generators.{generator}.worldreasonbench", lambda name: id_key(name) in expected)
    fields = sorted({parent for clip in clips for parent in clip.parents} & set(typing.get_args(PromptField)))
    if len(fields) > 1 and wanted_field not in fields:
        raise UserError(
            f"{folder} holds videos for {', '.join(fields)}. Choose one with worldreasonbench.prompt_field."
        )
    if fields and wanted_field not in fields:
        listing.notes.append(f"The videos of {generator} are those under {fields[0]}/.")
    # One field's videos never fill the gaps in another's.
    other_fields = set(fields) - {wanted_field} if len(fields) > 1 else set()
    by_id: dict[str, list[Found]] = {}
    for clip in clips:
        if other_fields.isdisjoint(clip.parents):
            by_id.setdefault(id_key(clip.name), []).append(clip)
    for name, case in listing.cases.items():
        listing.slots.append(Slot(generator, name, name, _paths_of(name, case, by_id.get(id_key(case.id), []))))
    strays = [clip.relative for clip in clips if id_key(clip.name) not in expected]
    listing.unrecognised[generator] = strays if clips else [entry.name for entry in entries(folder)]


def _paths_of(name: str, case: Case, clips: list[Found]) -> tuple[str, ...]:
    """Where two categories share an id, only its category's folder says whose a video is."""
    if len(clips) == 1 and name == case.id:
        return (clips[0].path,)
    candidates = []
    for clip in clips:
        is_elsewhere = category_in("/".join(clip.parents)) != case.category
        if name == case.id or not is_elsewhere:
            candidates.append(((is_elsewhere, clip.rank), clip.path))
    return best_paths(candidates)
