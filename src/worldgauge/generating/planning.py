"""What can be told of a generator's work before its job, without reading a video or a checkpoint."""

from collections.abc import Sequence
from typing import Any

from worldgauge.benchmarks.abilities import VideoToMake
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import some_of
from worldgauge.generating.checkpoint import Checkpoint
from worldgauge.generating.video_folder import VideoFolder
from worldgauge.settings.root import Settings


def checkpoint_of(settings: Settings, generator: str) -> Checkpoint | None:
    path = settings.generators[generator].checkpoints
    targets = [target for target in BENCHMARKS if settings.folder_of(generator, target)]
    roots = [root for target in targets for root in VideoFolder(settings, BENCHMARKS[target], generator).roots]
    return Checkpoint(path, roots) if path else None


def needs_job(
    settings: Settings,
    generator: str,
    target: str,
    listing: Listing[Any],
    videos: Sequence[VideoToMake],
    inputs_signature: str,
) -> bool:
    benchmark, checkpoint = BENCHMARKS[target], checkpoint_of(settings, generator)
    folder = VideoFolder(settings, benchmark, generator)
    folder.read()
    if folder.drafts or folder.record.inputs not in ("", inputs_signature):
        return True
    if checkpoint and not checkpoint.signatures():  # training has deleted it
        return False
    if checkpoint and not checkpoint.is_as(folder.record.checkpoint):
        return True
    return bool(folder.missing(listing, videos))


def beyond_the_plan(settings: Settings) -> list[str]:
    """What the target `plan` cannot count, since it goes by the videos that are there and reads no checkpoint."""
    deleted, touched = [], []
    for name in settings.generators:
        checkpoint = checkpoint_of(settings, name) if settings.generators[name].generate else None
        if checkpoint is None:
            continue
        folders = [
            VideoFolder(settings, each, name) for each in BENCHMARKS.values() if settings.folder_of(name, each.target)
        ]
        for folder in folders:
            folder.read()
        if not checkpoint.signatures():
            deleted.append(name)
        elif any(folder.record.made and not checkpoint.is_as(folder.record.checkpoint) for folder in folders):
            touched.append(name)
    lines = {
        "These have lost their checkpoints, so any videos that they lack are counted but not made": deleted,
        "These checkpoints were touched. If their content changed, all their videos are made and judged again": touched,
    }
    return [f"{text}: {some_of(names)}." for text, names in lines.items() if names]
