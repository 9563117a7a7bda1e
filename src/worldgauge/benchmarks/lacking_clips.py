"""Why a generator lacks clips: it has not written any yet, or has written them in a format that is not read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.name_patterns import SUFFIXES
from worldgauge.hashing import files_under
from worldgauge.media.clip_files import IMAGE_SUFFIXES, NUMBER, is_unread
from worldgauge.media.discovery import stem
from worldgauge.settings.root import Settings


def explain_lacking_clips(settings: Settings, generator: str, roots: Sequence[str], listing: Listing[Any]) -> None:
    """Once its slots are listed."""
    slots = [slot for slot in listing.slots if slot.owner == generator]
    if generator in listing.absent or all(slot.paths for slot in slots):
        return
    files = [file for root in dict.fromkeys(roots) for file in files_under(root)]
    clips = [path for slot in slots for path in slot.paths]
    # Named like a clip, so that a checkpoint is none; and not beside one, as its latents or poses would be.
    shapes = {_shape(name) for name in [*(slot.id for slot in slots), *map(stem, [*listing.expected_names, *clips])]}
    taken = {place for path in map(Path, clips) for place in (path, path.with_suffix(""))}
    taken |= {Path(path).parent for path in clips if _shape(Path(path).parent.name) in shapes}
    unread = [
        str(file)
        for file in files
        if is_unread(file.name)
        and not shapes.isdisjoint(map(_shape, _own_names(file, roots)))
        and taken.isdisjoint({file.with_suffix(""), file.parent})
    ]
    if unread:
        listing.unread[generator] = unread
    own = settings.generators[generator]
    has_pictures = any(file.name.lower().endswith(SUFFIXES + IMAGE_SUFFIXES) for file in files)
    is_bare = not (clips or unread or has_pictures)
    if is_bare and (own.seed is not None or own.step is not None):
        listing.empty_runs.append(generator)


def _shape(name: str) -> str:
    return NUMBER.sub("#", name.casefold())


def _own_names(file: Path, roots: Sequence[str]) -> list[str]:
    """A file may take its folder's name, but not the generator's folder's, which may be the number of a step."""
    return [file.stem] if file.parent in map(Path, roots) else [file.stem, file.parent.name]
