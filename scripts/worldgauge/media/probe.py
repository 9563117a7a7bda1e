"""Decodes a clip once from end to end, to learn whether it can be scored."""

import os
import re
from dataclasses import asdict, replace

from worldgauge.errors import ClipError, blaming_machine
from worldgauge.hashing import digest, file_digest
from worldgauge.media.clip import Caveat, Clip
from worldgauge.media.decode import image_decoder
from worldgauge.media.sources import clip_signature, frame_files, numbering_warnings
from worldgauge.media.thumbnails import THUMBNAIL, refuse_long, watch
from worldgauge.media.video_probe import probe_video
from worldgauge.records import from_json
from worldgauge.settings.root import MediaSettings
from worldgauge.store import Store
from worldgauge.versions.computation import made_with

MIN_SIDE = 16


def probe(path: str, limits: MediaSettings, store: Store) -> Clip:
    """A clip that cannot be scored comes back as failed, with the reason. No failure is stored."""
    signature = clip_signature(path)
    limits_in_force = [limits.max_frames, limits.max_pixels]
    key = digest([os.path.abspath(path), signature, limits_in_force, asdict(made_with(probe))])
    if known := store.get("probes", key):
        return from_json(Clip, known, store.path("probes", key))
    try:
        with blaming_machine():
            clip = _probe_folder(path, limits) if os.path.isdir(path) else probe_video(path, limits)
        if min(clip.width, clip.height) < MIN_SIDE:
            raise ClipError(f"its frames are only {clip.width}x{clip.height}, and each side needs {MIN_SIDE} pixels")
    except ClipError as error:
        return Clip(path, "failed", str(error))
    except (PermissionError, FileNotFoundError) as error:
        if not str(error.filename).startswith(path):
            raise
        return Clip(path, "failed", f"cannot be opened: {error.strerror}")
    if clip.frames == 1:
        clip = clip.noting(Caveat("single_image", "it is a single image"))
    clip = replace(clip, signature=signature)
    clip.require_unchanged()
    store.put("probes", key, asdict(clip))
    return clip


def _probe_folder(path: str, limits: MediaSettings) -> Clip:
    if not (files := frame_files(path)):
        raise ClipError("the folder holds no video and no PNG, JPEG or WebP frames")
    refuse_long(len(files), limits)
    caveats = [Caveat("numbering", text) for text in numbering_warnings(path, files)]
    with image_decoder(files, limits, THUMBNAIL) as child:
        watched = watch(child, limits)
        width, height = re.findall(r"size (\d+)x(\d+)", child.messages())[0]
    return Clip(
        path,
        digest=digest([file_digest(file) for file in files]),
        frames=watched.frames,
        width=int(width),
        height=int(height),
        flag=watched.flag,
        held=watched.held,
        caveats=caveats,
    )
