"""Decodes a clip once from end to end, to learn whether it can be scored."""

import os
import re
from collections.abc import Iterator
from dataclasses import asdict, replace

from worldgauge.errors import ClipError, blaming_machine, some_of
from worldgauge.hashing import digest, file_digest
from worldgauge.media.clip import LEFTOVER_FRAMES, Caveat, Clip
from worldgauge.media.decode import image_decoder
from worldgauge.media.formats import is_unread
from worldgauge.media.grids import is_grid
from worldgauge.media.sketches import Sketch, as_text, from_text, sketch_of
from worldgauge.media.sources import clip_signature, entries, frame_files, leftover_frames, numbering_warnings
from worldgauge.media.thumbnails import THUMBNAIL, Watched, refuse_long, watch
from worldgauge.media.video_probe import probe_video
from worldgauge.records import from_json
from worldgauge.settings.root import MediaSettings
from worldgauge.store import Store
from worldgauge.versions.computation import made_with

MIN_SIDE = 16
SKETCHED_FRAMES = 16


def probe(path: str, limits: MediaSettings, store: Store) -> Clip:
    """A clip that cannot be scored comes back as failed, with the reason. No failure is stored."""
    return probe_and_sketch(path, limits, store)[0]


def probe_and_sketch(
    path: str, limits: MediaSettings, store: Store, sketched_frames: int = SKETCHED_FRAMES
) -> tuple[Clip, Sketch | None]:
    """A clip that failed has no sketch."""
    signature = clip_signature(path)
    options = [limits.max_frames, limits.max_pixels, sketched_frames]
    key = digest([os.path.abspath(path), signature, options, asdict(made_with(probe_and_sketch))])
    if known := store.get("probes", key):
        return from_json(Clip, known, store.path("probes", key)), from_text(known["sketch"])
    try:
        with blaming_machine():
            clip, watched = _probe_folder(path, limits) if os.path.isdir(path) else probe_video(path, limits)
        if min(clip.width, clip.height) < MIN_SIDE:
            raise ClipError(f"its frames are only {clip.width}x{clip.height}, and each side needs {MIN_SIDE} pixels")
    except ClipError as error:
        return Clip(path, "failed", str(error)), None
    except (PermissionError, FileNotFoundError) as error:
        if not str(error.filename).startswith(path):
            raise
        return Clip(path, "failed", f"cannot be opened: {error.strerror}"), None
    clip = replace(clip, signature=signature).noting(*_oddities(watched))
    clip.require_unchanged()
    sketch = sketch_of(watched.thumbnails, sketched_frames)
    store.put("probes", key, asdict(clip) | {"sketch": as_text(sketch)})
    return clip, sketch


def _oddities(watched: Watched) -> Iterator[Caveat]:
    if watched.frames == 1:
        yield Caveat("single_image", "it is a single image")
    if 0 < watched.lit <= watched.frames / 2:
        yield Caveat("goes_black", f"it is black after {watched.lit} of its {watched.frames} frames")
    if is_grid(watched.thumbnails):
        yield Caveat("grid", "it looks like a grid of several clips")


def _probe_folder(path: str, limits: MediaSettings) -> tuple[Clip, Watched]:
    if not (files := frame_files(path)):
        unread = [entry.name for entry in entries(path) if is_unread(entry.name)]
        cause = f"; the format of {some_of(unread, 2)} is not read" if unread else ""
        raise ClipError(f"the folder holds no video and no PNG, JPEG or WebP frames{cause}")
    refuse_long(len(files), limits)
    caveats = [Caveat("numbering", text) for text in numbering_warnings(path, files)]
    if leftovers := leftover_frames(files):
        first = os.path.basename(leftovers[0])
        text = f"its last {len(leftovers)} frame(s), from {first} on, are older than the rest, as if of an earlier run"
        caveats.append(Caveat(LEFTOVER_FRAMES, text))
    with image_decoder(files, limits, THUMBNAIL) as child:
        watched = watch(child, limits)
        width, height = re.findall(r"size (\d+)x(\d+)", child.messages())[0]
    clip = Clip(
        path,
        digest=digest([file_digest(file) for file in files]),
        frames=watched.frames,
        width=int(width),
        height=int(height),
        flag=watched.flag,
        held=watched.held,
        caveats=caveats,
    )
    return clip, watched
