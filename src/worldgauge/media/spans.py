"""A closer look at the few videos that are HDR or whose stream changes midway: each frame's own properties."""

import re
from dataclasses import replace
from itertools import groupby, pairwise

from worldgauge.errors import MachineFault, some_of
from worldgauge.media.clip import HDR_TRANSFERS, Caveat, Clip, Colours, ColourSpan
from worldgauge.media.decode import every_frame, video_decoder
from worldgauge.media.thumbnails import RAW_GREY, THUMBNAIL_FILTER, watch
from worldgauge.settings.root import MediaSettings


def with_spans(clip: Clip, limits: MediaSettings) -> Clip:
    output = [*every_frame(clip.stream), "-vf", f"showinfo=checksum=0,{THUMBNAIL_FILTER}", *RAW_GREY]
    with video_decoder(clip.path, output, limits) as child:
        watch(child, limits)
        messages = child.messages()
    # Threads write into each other's lines, so these patterns match only what is written in one piece.
    frames = re.findall(r"n: *(\d+) pts: *\S+ pts_time:.*? s:(\d+x\d+) i:. iskey:(\d)", messages)
    tags = [re.findall(rf" color_{tag}:([a-z0-9-]+)", messages) for tag in ("range", "space", "primaries", "trc")]
    if any(len(found) != clip.frames for found in (frames, *tags)):
        raise MachineFault(f"a second decoding gave {len(frames)} frames, after {clip.frames}")
    changes = [index for index, (count, _, _) in enumerate(frames) if index and count == "0"]
    stated = [Colours(*(tag.replace("reserved", "unknown") for tag in own)) for own in zip(*tags, strict=True)]
    clip = replace(clip, changes=changes, spans=_colour_spans(stated, [is_key == "1" for _, _, is_key in frames]))
    kinds = " and ".join(sorted({HDR_TRANSFERS[span.colours.transfer] for span in clip.spans if span.colours.is_hdr}))
    if kinds:
        clip = clip.noting(Caveat("hdr", f"it is HDR ({kinds}), and is converted to SDR"))
    sizes = list(dict.fromkeys(size for _, size, _ in frames))
    if len(sizes) > 1:
        text = f"its frames change size ({some_of(sizes)}), and are all resized to {clip.width}x{clip.height}"
        clip = clip.noting(Caveat("size_change", text))
    return clip


def _colour_spans(stated: list[Colours], are_keys: list[bool]) -> list[ColourSpan]:
    true = _true_colours(stated, are_keys)
    needing_care = [own if own.is_hdr or own != tags else None for own, tags in zip(true, stated, strict=True)]
    spans, start = [], 0
    for shared, alike in groupby(needing_care):
        stop = start + len(list(alike))
        if shared:
            spans.append(ColourSpan(start, stop, shared))
        start = stop
    return spans


def _true_colours(stated: list[Colours], are_keys: list[bool]) -> list[Colours]:
    """Colours change at a key frame, but a decoder also gives the new tags to the frames that it still holds."""
    true = list(stated)
    keys = [index for index, is_key in enumerate(are_keys) if is_key]
    for key, next_key in pairwise(keys):
        true[key:next_key] = [stated[key]] * (next_key - key)
    return true
