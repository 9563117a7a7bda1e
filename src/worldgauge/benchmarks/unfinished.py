"""A video that is still being written does not decode, but a folder of frames does. Only its length gives it away."""

import os
from dataclasses import replace
from typing import Any

from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.media.clip import LEFTOVER_FRAMES

SAME_SHARE = 0.1  # generators round a length, as to 4n + 1 frames


def failing_unfinished(own: GeneratorClips[Any]) -> GeneratorClips[Any]:
    """Fails each folder with under half the frames that all the longer clips share. `own` must be of all shards."""
    lengths = {name: clip.frames for name, clip in own.usable.items() if not clip.has_caveat(LEFTOVER_FRAMES)}
    full = max(lengths.values(), default=0)
    longer = [name for name, frames in lengths.items() if frames >= full / 2]
    if len(longer) < max(2, len(lengths) / 2) or any(lengths[name] != full for name in longer):
        return own  # its clips vary in length
    clips = dict(own.clips)
    for name in lengths.keys() - longer:
        if os.path.isdir(clips[name].path) and not _follows_reference(own, name, longer):
            reason = (
                f"unfinished: it has {lengths[name]} frame(s), where the generator's longer clips all have {full}. "
                "If it is whole, save it as a video"
            )
            clips[name] = replace(clips[name], status="failed", reason=reason)
    return replace(own, clips=clips)


def _follows_reference(own: GeneratorClips[Any], name: str, longer: list[str]) -> bool:
    """Whether it is short only because its ground truth is."""
    shares = {}
    for each in (name, *longer):
        reference = own.reference(each)
        if not reference or not reference.ok:
            return False
        shares[each] = own.clips[each].frames / reference.frames
    return all(abs(shares[name] / shares[each] - 1) < SAME_SHARE for each in longer)
