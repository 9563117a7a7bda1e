"""Watches a whole clip in small grey frames, to count them and to see whether it is lit and when it moves."""

from dataclasses import dataclass

import numpy as np

from worldgauge.errors import ClipError, MachineFault
from worldgauge.media.child import Child
from worldgauge.media.clip import Flag
from worldgauge.media.messages import complaint, read_header
from worldgauge.settings.root import MediaSettings

THUMBNAIL = (64, 36)
THUMBNAIL_FILTER = "scale={}:{}:flags=area".format(*THUMBNAIL)
RAW_GREY = ["-pix_fmt", "gray", "-f", "rawvideo", "-"]
BLACK_LEVEL = 12
CODEC_NOISE_LEVEL = 8
MOST_KEPT = 512


@dataclass(frozen=True)
class Watched:
    frames: int
    held: int  # frames at the start that look like the first, itself included
    lit: int  # frames up to the last one that is not black
    thumbnails: np.ndarray  # of every frame, or of evenly spaced ones in a long clip

    @property
    def flag(self) -> Flag:
        if not self.lit:
            return "black"
        return "frozen" if self.held == self.frames else ""


def watch(child: Child, limits: MediaSettings) -> Watched:
    """Raises unless the clip decodes to its end without damage."""
    count, held, first, lit = 0, 0, None, 0
    kept: list[np.ndarray] = []
    stride = 1
    while (thumbnail := child.read(THUMBNAIL[1], THUMBNAIL[0])) is not None:
        if first is None:
            first = thumbnail.astype(np.int16)
            header = read_header(child.messages())
            refuse_long(int(header.duration * header.rate / 2), limits)  # halved, since headers only estimate
        if held == count and np.abs(thumbnail - first).max() <= CODEC_NOISE_LEVEL:
            held += 1
        if count % stride == 0:
            kept.append(thumbnail)
        if len(kept) > MOST_KEPT:
            kept, stride = kept[::2], 2 * stride
        count += 1
        if thumbnail.max() > BLACK_LEVEL:
            lit = count
        refuse_long(count, limits)
    succeeded, messages = child.succeeded(), child.messages()
    if "exceeds specified max pixel count" in messages:
        raise too_large(limits)
    problem = complaint(messages)
    if not succeeded and not problem:
        raise MachineFault("the decoder failed without finding anything wrong with the clip")
    if not count:
        raise ClipError(f"cannot be decoded: {problem or 'no frames'}")
    if problem:
        raise ClipError(f"damaged or cut short ({count} frames decode): {problem}")
    return Watched(count, held, lit, np.stack(kept))


def refuse_long(frames: int, limits: MediaSettings) -> None:
    if frames > limits.max_frames:
        raise ClipError(f"longer than the limit of {limits.max_frames} frames (media.max_frames)")


def too_large(limits: MediaSettings) -> ClipError:
    return ClipError(f"its frames are past the limit of {limits.max_pixels} pixels (media.max_pixels)")
