"""Videos made from the easy (hinted) and the difficult prompts. Each level is judged like a generator of its own."""

import os
from dataclasses import dataclass

from worldgauge.benchmarks.worldreasonbench.categories import category_in
from worldgauge.benchmarks.worldreasonbench.settings import own_settings
from worldgauge.media.clip_files import entries
from worldgauge.settings.root import Settings

LEVELS = {"easy": "video_prompt_easy", "difficult": "video_prompt_difficult"}


@dataclass(frozen=True)
class LevelOwner:
    generator: str
    prompt_field: str


def owner_name(generator: str, level: str) -> str:
    return f"{generator}.{level}-prompts"


def is_level_owner(name: str) -> bool:
    return name.endswith(tuple(owner_name("", level) for level in LEVELS))


def level_owners(settings: Settings) -> dict[str, LevelOwner]:
    own = own_settings(settings)
    if own.delta_rg is False or not own.qa or "qa" not in own.protocols:
        return {}
    owners: dict[str, LevelOwner] = {}
    for generator in settings.generators_of("worldreasonbench"):
        folder = settings.folder_of(generator, "worldreasonbench")
        is_planned = own.delta_rg and not entries(folder)
        if is_planned or all(_has_level(folder, field) for field in LEVELS.values()):
            owners |= {owner_name(generator, level): LevelOwner(generator, field) for level, field in LEVELS.items()}
    return owners


def _has_level(folder: str, field: str) -> bool:
    """Its folder may lie above or below those of the categories."""
    places = [folder, *(entry.path for entry in entries(folder) if category_in(entry.name))]
    return any(entries(os.path.join(place, field)) for place in places)
