"""The videos that WorldReasonBench asks generators for, and where each generator has them.

A case has several prompts, one in each *prompt field*. Videos that were made from any but the plain one lie in a folder
named after their field. Where a generator has both the easy (hinted) and the difficult ones, each of these two *levels*
is judged like a generator of its own, and their difference is the authors' Δ_RG.
"""

import os
from collections.abc import Iterable
from dataclasses import astuple, dataclass

from worldgauge.benchmarks.abilities import GeneratorInputs, VideosToMake, VideoToMake
from worldgauge.benchmarks.generator_folders import GeneratorFolder
from worldgauge.benchmarks.ids import chosen_by_ids
from worldgauge.benchmarks.listing import Listing, Slot, sampled
from worldgauge.benchmarks.worldreasonbench import paper
from worldgauge.benchmarks.worldreasonbench.data import (
    CATEGORIES,
    ReasonCase,
    category_in,
    missing_image_warnings,
    read_cases,
)
from worldgauge.benchmarks.worldreasonbench.metrics import PAPER_CASES, RELEASED_CASES
from worldgauge.benchmarks.worldreasonbench.pair_listing import (
    has_only_compared_judges,
    judges_pairs,
    leaves_out_all_pairs,
    list_pairs,
    task_ids,
)
from worldgauge.benchmarks.worldreasonbench.repository import CASE_CHECKSUMS
from worldgauge.benchmarks.worldreasonbench.settings import (
    PLAIN_FIELD,
    PROMPT_FIELDS,
    PUBLISHED_FIELD,
    WorldReasonBenchSettings,
    own_settings,
)
from worldgauge.errors import UserError, some_of
from worldgauge.media.clip_files import entries
from worldgauge.media.discovery import FoundClip, best_paths, id_key
from worldgauge.notes import Note
from worldgauge.settings.root import Settings

LEVELS = {"easy": "video_prompt_easy", "difficult": "video_prompt_difficult"}


@dataclass(frozen=True)
class LevelOwner:
    generator: str
    prompt_field: str


class WorldReasonInputs(GeneratorInputs[ReasonCase]):
    def is_enabled(self, settings: Settings) -> bool:
        return own_settings(settings).judges_own_videos

    def videos_to_make(self, settings: Settings, listing: Listing[ReasonCase]) -> VideosToMake:
        own = own_settings(settings)
        cases = {name: case for name, case in listing.cases.items() if not case.pairs}
        has_published = any(PUBLISHED_FIELD in case.other_prompts for case in cases.values())
        main_field = own.prompt_field or (PUBLISHED_FIELD if has_published else PLAIN_FIELD)
        fields = [main_field, *(LEVELS.values() if own.delta_rg else [])]
        videos, notes = [], []
        for field in dict.fromkeys(fields):
            unprompted = []
            for name, case in cases.items():
                prompt = case.prompt if field == PLAIN_FIELD else case.other_prompts.get(field)
                if prompt:
                    output = _output_path(field, case)
                    videos.append(VideoToMake(id=name, prompt=prompt, first_frame=case.image, output=output))
                else:
                    unprompted.append(name)
            if unprompted:
                notes.append(f"Left out, since they have no {field}: {some_of(unprompted)}.")
        imageless = [name for name, case in cases.items() if not case.image]
        if imageless:
            notes.append(f"No first frame was found for {some_of(imageless)}. Set worldreasonbench.images.")
        return VideosToMake(videos, notes)

    def missing(
        self, settings: Settings, generator: str, listing: Listing[ReasonCase], videos: Iterable[VideoToMake]
    ) -> list[VideoToMake]:
        """A case needs one video for each prompt field."""
        owners = {generator, *(level_owner_name(generator, level) for level in LEVELS)}
        folder, slots = listing.folders[generator], [slot for slot in listing.slots if slot.owner in owners]
        found = {(slot.id, _field_in(os.path.relpath(path, folder))) for slot in slots for path in slot.paths}
        return [video for video in videos if (video.id, _field_in(video.output)) not in found]


def list_clips(settings: Settings) -> Listing[ReasonCase]:
    own = own_settings(settings)
    listing = Listing[ReasonCase](is_cut_short=bool(own.limit))
    every_case = read_cases(own, listing)
    generators = settings.generators_of("worldreasonbench")
    if generators and own.judges_own_videos:
        _choose_cases(settings, every_case, listing)
        clips = {generator: _list_generator(settings, generator, listing) for generator in generators}
        for name, level in level_owners(settings).items():
            listing.folders[name] = os.path.join(listing.folders[level.generator], level.prompt_field)
            _add_slots(name, [clip for clip in clips[level.generator] if level.prompt_field in clip.parents], listing)
            is_to_come = settings.generators[level.generator].generate and name in listing.generators_without_clips()
            if is_to_come or level.generator in listing.empty_runs:
                listing.empty_runs.append(name)
    if judges_pairs(settings):
        list_pairs(settings, every_case.values(), listing)
    elif leaves_out_all_pairs(settings):
        listing.notes.append(f"`ids` chooses no task of {own.pairs}, so the judge is not compared with people.")
    elif own.pairs and "pointwise" in own.protocols and not has_only_compared_judges(settings):
        listing.notes.append(f"None of the videos in {own.pairs} was found, so the judge is not compared with people.")
    return listing


def level_owners(settings: Settings) -> dict[str, LevelOwner]:
    """The levels that are judged, by the name that their results go under."""
    own = own_settings(settings)
    if own.delta_rg is False or not own.qa or "qa" not in own.protocols:
        return {}
    owners: dict[str, LevelOwner] = {}
    for generator in settings.generators_of("worldreasonbench"):
        folder = settings.folder_of(generator, "worldreasonbench")
        is_planned = own.delta_rg and (settings.generators[generator].generate or not entries(folder))
        if is_planned or all(_has_level(folder, field) for field in LEVELS.values()):
            for level, field in LEVELS.items():
                owners[level_owner_name(generator, level)] = LevelOwner(generator, field)
    return owners


def level_owner_name(generator: str, level: str) -> str:
    return f"{generator}.{level}-prompts"


def is_level_owner(name: str) -> bool:
    return name.endswith(tuple(level_owner_name("", level) for level in LEVELS))


def _output_path(field: str, case: ReasonCase) -> str:
    folders = [] if field == PLAIN_FIELD else [field]
    if case.category in CATEGORIES:
        folders.append(case.category)
    return "/".join([*folders, f"{case.id}.mp4"])


def _field_in(path: str) -> str:
    return next((name for name in path.split("/") if name in PROMPT_FIELDS), PLAIN_FIELD)


def _has_level(folder: str, field: str) -> bool:
    """Its folder may lie above or below those of the categories."""
    places = [folder, *(entry.path for entry in entries(folder) if category_in(entry.name))]
    return any(entries(os.path.join(place, field)) for place in places)


def _choose_cases(settings: Settings, every_case: dict[str, ReasonCase], listing: Listing[ReasonCase]) -> None:
    """Applies `ids`, the limit and the sample, and notes how the chosen cases differ from the published ones."""
    own = own_settings(settings)
    for case in every_case.values():
        listing.prompts.setdefault(case.id, []).extend([case.prompt, *case.other_prompts.values()])
    unasked = [name for name, case in every_case.items() if not case.questions]
    if unasked and "qa" in own.protocols:
        listing.notes.append(f"{len(unasked)} case(s) have no {own.qa_mode} questions: {some_of(unasked)}.")
    usable = {name: case for name, case in every_case.items() if case.questions or "pointwise" in own.protocols}
    tasks = task_ids(own.pairs) if own.pairs and own.ids and judges_pairs(settings) else []
    named = chosen_by_ids(settings, "worldreasonbench", usable, listing, other_ids=tasks)
    first = dict(list(named.items())[: own.limit])
    listing.cases = sampled(
        settings, first, lambda case: (case.category, case.sub_category_v2 or case.sub_category), listing
    )
    listing.expected_names = [f"{case.id}.mp4" for case in listing.cases.values()]
    if "pointwise" in own.protocols:
        listing.notes += missing_image_warnings("case(s)", listing.cases)
    _compare_with_published(own, listing)


def _compare_with_published(settings: WorldReasonBenchSettings, listing: Listing[ReasonCase]) -> None:
    cases = listing.cases.values()
    if len(cases) != RELEASED_CASES:
        text = f"{len(cases)} case(s) are expected, where the public files have {RELEASED_CASES}."
        listing.deviations.append(Note(text, "case_count"))
        return
    listing.notes.append(f"The public files have {RELEASED_CASES} of the paper's {PAPER_CASES} cases.")
    prompts = [[case.id, case.category, case.prompt, case.other_prompts] for case in cases]
    listing.compare_with_published("cases and their prompts", prompts, CASE_CHECKSUMS["cases"])
    if "qa" in settings.protocols and settings.qa_mode == "open_ended":
        questions = [[paper.case_as_json(case, each), astuple(each)] for case in cases for each in case.questions]
        listing.compare_with_published("questions", questions, CASE_CHECKSUMS["questions"])


def _list_generator(settings: Settings, generator: str, listing: Listing[ReasonCase]) -> list[FoundClip]:
    """Adds the generator's slots to the listing, and returns its clips of every prompt field."""
    folder = GeneratorFolder(settings, "worldreasonbench", generator, listing)
    clips = folder.clips()
    known = [clip for clip in clips if folder.is_case(clip.name)]
    _add_slots(generator, _clips_of_field(generator, known, own_settings(settings).prompt_field, listing), listing)
    expected = {id_key(case.id) for case in listing.cases.values()}
    strays = [clip.relative for clip in clips if id_key(clip.name) not in expected]
    folder.finish(strays if clips else [entry.name for entry in entries(listing.folders[generator])])
    return known


def _clips_of_field(
    generator: str, clips: list[FoundClip], wanted: str | None, listing: Listing[ReasonCase]
) -> list[FoundClip]:
    """The clips that were made from the wanted prompt field. One field's never fill the gaps in another's."""
    fields = sorted({parent for clip in clips for parent in clip.parents} & set(PROMPT_FIELDS))
    unmarked = [clip for clip in clips if set(fields).isdisjoint(clip.parents)]
    wanted = wanted or (PUBLISHED_FIELD if PUBLISHED_FIELD in fields else PLAIN_FIELD)
    marked = [clip for clip in clips if set(fields).intersection(clip.parents) == {wanted}]
    if wanted == PLAIN_FIELD and (marked or unmarked):
        return marked + unmarked
    if marked and unmarked:
        listing.notes.append(
            f"The videos of {generator} are those under {wanted}/. To score the {len(unmarked)} outside such a folder "
            f"instead, set worldreasonbench.prompt_field: {PLAIN_FIELD}."
        )
    if marked or not fields:
        return marked or unmarked
    if len(fields) > 1:
        raise UserError(
            f"{listing.folders[generator]} holds videos for {', '.join(fields)}. "
            "Choose one with worldreasonbench.prompt_field."
        )
    listing.notes.append(f"The videos of {generator} are those under {fields[0]}/.")
    return clips


def _add_slots(owner: str, clips: list[FoundClip], listing: Listing[ReasonCase]) -> None:
    by_id: dict[str, list[FoundClip]] = {}
    for clip in clips:
        by_id.setdefault(id_key(clip.name), []).append(clip)
    for name, case in listing.cases.items():
        listing.slots.append(Slot(owner, name, name, _paths_of(name, case, by_id.get(id_key(case.id), []))))


def _paths_of(name: str, case: ReasonCase, clips: list[FoundClip]) -> tuple[str, ...]:
    """Where two categories share an id, only its category's folder says whose a video is."""
    if len(clips) == 1 and name == case.id:
        return (clips[0].path,)
    candidates = []
    for clip in clips:
        is_elsewhere = category_in("/".join(clip.parents)) != case.category
        if name == case.id or not is_elsewhere:
            candidates.append(((is_elsewhere, clip.rank), clip.path))
    return best_paths(candidates)
