"""A closer look at the few videos that are HDR or whose stream changes midway: each frame's own properties."""

import re
from dataclasses import replace
from itertools import groupby

from worldgauge.errors import MachineFault, some_of
from worldgauge.media.clip import Caveat, Clip, HdrSpan
from worldgauge.media.decode import every_frame, video_decoder
from worldgauge.media.thumbnails import RAW_GREY, THUMBNAIL_FILTER, watch
from worldgauge.settings.root import MediaSettings

HDR_TRANSFERS = {"smpte2084": "PQ", "arib-std-b67": "HLG"}
UNSTATED = ("unknown", "reserved")


def with_spans(clip: Clip, limits: MediaSettings) -> Clip:
    output = [*every_frame(clip.stream), "-vf", f"showinfo=checksum=0,{THUMBNAIL_FILTER}", *RAW_GREY]
    with video_decoder(clip.path, output, limits) as child:
        watch(child, limits)
        messages = child.messages()
    # Threads write into each other's lines, so these patterns match only what is written in one piece.
    frames = re.findall(r"n: *(\d+) pts: *\S+ pts_time:.*? s:(\d+x\d+) i:. iskey:(\d)", messages)
    tags = [re.findall(rf" color_{tag}:([a-z0-9-]+)", messages) for tag in ("trc", "primaries", "space")]
    if any(len(found) != clip.frames for found in (frames, *tags)):
        raise MachineFault(f"a second decoding gave {len(frames)} frames, after {clip.frames}")
    changes = [index for index, (count, _, _) in enumerate(frames) if index and count == "0"]
    colours = list(zip(*tags, strict=True))
    # Colours change at key frames, but a decoder also gives the new tags to the frames that it still holds.
    for index, (_, _, is_key) in enumerate(frames):
        if index and is_key == "0":
            colours[index] = colours[index - 1]
    clip = replace(clip, changes=changes, hdr=_hdr_spans(colours))
    if clip.hdr:
        kinds = " and ".join(sorted({HDR_TRANSFERS[span.transfer] for span in clip.hdr}))
        clip = clip.noting(Caveat("hdr", f"it is HDR ({kinds}), and is converted to SDR"))
    sizes = list(dict.fromkeys(size for _, size, _ in frames))
    if len(sizes) > 1:
        text = f"its frames change size ({some_of(sizes)}), and are all resized to {clip.width}x{clip.height}"
        clip = clip.noting(Caveat("size_change", text))
    return clip


def _hdr_spans(colours: list[tuple[str, ...]]) -> list[HdrSpan]:
    spans, start = [], 0
    for (transfer, primaries, matrix), alike in groupby(colours):
        stop = start + len(list(alike))
        if transfer in HDR_TRANSFERS:
            gamut = "bt2020" if primaries in UNSTATED else primaries
            spans.append(HdrSpan(start, stop, transfer, gamut, "bt2020nc" if matrix in UNSTATED else matrix))
        start = stop
    return spans
