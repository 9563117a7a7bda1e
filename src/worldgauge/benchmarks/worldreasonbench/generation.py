"""The videos that WorldReasonBench asks a generator for."""

from collections.abc import Mapping

from worldgauge.benchmarks.abilities import VideosToMake, VideoToMake
from worldgauge.benchmarks.worldreasonbench.cases import Case
from worldgauge.benchmarks.worldreasonbench.categories import CATEGORIES
from worldgauge.benchmarks.worldreasonbench.prompt_levels import LEVELS
from worldgauge.benchmarks.worldreasonbench.settings import PLAIN_FIELD, PUBLISHED_FIELD, WorldReasonBenchSettings
from worldgauge.errors import some_of


def videos_to_make(settings: WorldReasonBenchSettings, cases: Mapping[str, Case]) -> VideosToMake:
    has_published = any(PUBLISHED_FIELD in case.other_prompts for case in cases.values())
    main_field = settings.prompt_field or (PUBLISHED_FIELD if has_published else PLAIN_FIELD)
    fields = [main_field, *(LEVELS.values() if settings.delta_rg else [])]
    videos, notes = [], []
    for field in dict.fromkeys(fields):
        unprompted = []
        for name, case in cases.items():
            prompt = case.prompt if field == PLAIN_FIELD else case.other_prompts.get(field)
            if prompt:
                videos.append(VideoToMake(id=name, prompt=prompt, first_frame=case.image, output=_output(field, case)))
            else:
                unprompted.append(name)
        if unprompted:
            notes.append(f"Left out, since they have no {field}: {some_of(unprompted)}.")
    imageless = [name for name, case in cases.items() if not case.image]
    if imageless:
        notes.append(f"No first frame was found for {some_of(imageless)}. Set worldreasonbench.images.")
    return VideosToMake(videos, notes)


def _output(field: str, case: Case) -> str:
    folders = [] if field == PLAIN_FIELD else [field]
    if case.category in CATEGORIES:
        folders.append(case.category)
    return "/".join([*folders, f"{case.id}.mp4"])
