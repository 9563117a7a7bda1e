"""Small grey frames of a clip, and what they show.

The probe scans a whole clip as thumbnails, to count its frames and to see whether it is black, frozen, or a grid of
several clips. It keeps a sketch: a few of them, smaller still. Codec, size and container leave a sketch alone, so clips
are compared by their sketches.
"""

import base64
import math
import zlib
from dataclasses import dataclass

import numpy as np

from worldgauge.errors import ClipError, MachineFault
from worldgauge.media.clip import Flag
from worldgauge.media.decoder_process import Decoder, damage_report, read_header
from worldgauge.settings.root import MediaSettings

THUMBNAIL = (64, 36)
THUMBNAIL_FILTER = "scale={}:{}:flags=area".format(*THUMBNAIL)
RAW_GREY = ["-pix_fmt", "gray", "-f", "rawvideo", "-"]
BLACK_LEVEL = 12
CODEC_NOISE_LEVEL = 8
MOST_KEPT = 512

TILE_COUNTS = (2, 3, 4)  # along one side; a multiple of these has their seams too
SEAM_CONTRAST = 2.5  # times the steps just beside it
SAME_DETAIL = 0.85  # the correlation of two tiles' edges
EDGE_LEVEL = 2.0  # in grey levels; below it a tile has no detail to compare

WIDTH, HEIGHT = 32, 18  # of a sketch
Sketch = np.ndarray  # grey levels, by frame, row and column
# In grey levels. Each tiny pixel is the mean of many, so it shows very little of a codec's noise.
CODEC_NOISE = 1.0
LEAST_CONTRAST = 4.0
# A copy errs by this share of what moves in the original, at most. A clip made without seeing it errs by about all.
COPY_ERROR = 0.25
# The correlation of two pictures: 1 for the same, about 0 for unrelated ones, and -1 for a negative.
ALIKE = 0.4
CROP_PLACES = (0, 0.5, 1)


@dataclass(frozen=True)
class Scan:
    frames: int
    held: int  # frames at the start that look like the first, itself included
    lit: int  # frames up to the last one that is not black
    thumbnails: np.ndarray  # of every frame, or of evenly spaced ones in a long clip

    @property
    def flag(self) -> Flag:
        if not self.lit:
            return "black"
        return "frozen" if self.held == self.frames else ""


def scan_thumbnails(decoder: Decoder, limits: MediaSettings) -> Scan:
    """Raises unless the clip decodes to its end without damage."""
    count, held, first, lit = 0, 0, None, 0
    kept: list[np.ndarray] = []
    stride = 1
    while (thumbnail := decoder.read(THUMBNAIL[1], THUMBNAIL[0])) is not None:
        if first is None:
            first = thumbnail.astype(np.int16)
            header = read_header(decoder.messages())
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
    succeeded, messages = decoder.succeeded(), decoder.messages()
    if "exceeds specified max pixel count" in messages:
        raise too_large(limits)
    problem = damage_report(messages)
    if not succeeded and not problem:
        raise MachineFault("the decoder failed without finding anything wrong with the clip")
    if not count:
        raise ClipError(f"cannot be decoded: {problem or 'no frames'}")
    if problem:
        raise ClipError(f"damaged or cut short ({count} frames decode): {problem}")
    return Scan(count, held, lit, np.stack(kept))


def refuse_long(frames: int, limits: MediaSettings) -> None:
    if frames > limits.max_frames:
        raise ClipError(f"longer than the limit of {limits.max_frames} frames (media.max_frames)")


def too_large(limits: MediaSettings) -> ClipError:
    return ClipError(f"its frames are past the limit of {limits.max_pixels} pixels (media.max_pixels)")


def is_grid(thumbnails: np.ndarray) -> bool:
    """Whether it is a grid of samples, which many training scripts save in place of one clip.

    A grid has tiles that start from one picture, or seams that stay in place both across and down. A seam in one
    direction alone may be a horizon, or a comparison that the prompt asks for.
    """
    frames = thumbnails[[0, len(thumbnails) // 2, -1]].astype(float)
    both_ways = [frames, frames.transpose(0, 2, 1)]
    if any(_repeats(turned[0], count) for turned in both_ways for count in TILE_COUNTS):
        return True
    return all(any(_has_seams(turned, count) for count in TILE_COUNTS) for turned in both_ways)


def sketch_of(thumbnails: np.ndarray, most_frames: int) -> Sketch:
    chosen = thumbnails[np.linspace(0, len(thumbnails) - 1, min(len(thumbnails), most_frames)).round().astype(int)]
    cells = chosen.reshape(len(chosen), HEIGHT, chosen.shape[1] // HEIGHT, WIDTH, -1)
    return cells.mean(axis=(2, 4)).round().astype(np.uint8)


def sketch_as_text(sketch: Sketch) -> str:
    return base64.b64encode(zlib.compress(sketch.tobytes())).decode()


def sketch_from_text(text: str) -> Sketch:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8).reshape(-1, HEIGHT, WIDTH)


def is_copy(sketch: Sketch, original: Sketch) -> bool:
    """Whether each frame is one of the original's, at any pace. An original that hardly moves proves nothing."""
    own, theirs = (each.reshape(len(each), -1).astype(float) for each in (sketch, original))
    distances = (theirs**2).sum(axis=1) - 2 * own @ theirs.T
    nearest = theirs[distances.argmin(axis=1)]
    # Only what changes counts: every generator is given the first frame, and with it all that stands still.
    own_changes, nearest_changes = own - own.mean(axis=0), nearest - nearest.mean(axis=0)
    movement = _root_mean_square(nearest_changes)
    if movement < max(2 * CODEC_NOISE, _root_mean_square(theirs - theirs.mean(axis=0)) / 2):
        return False
    return max(map(_root_mean_square, own_changes - nearest_changes)) <= max(CODEC_NOISE, COPY_ERROR * movement)


def likeness(frame: np.ndarray, aspect: float, given: np.ndarray, given_aspect: float) -> float | None:
    """The correlation of two tiny pictures, whether one was stretched, cropped or padded to the other's shape.

    None if the given one is too plain to tell. Below 0 only if it is more like the negative than like the picture.
    """
    if given.std() < LEAST_CONTRAST:
        return None
    stretch = aspect / given_aspect
    pairs = [(frame, given)]
    for place in CROP_PLACES:
        pairs += [(frame, _cropped(given, stretch, place)), (_cropped(frame, 1 / stretch, place), given)]
    correlations = [_correlation(*pair) for pair in pairs]
    return max(correlations) if max(correlations) >= ALIKE else max(correlations, key=abs)


def _repeats(frame: np.ndarray, count: int) -> bool:
    """Edges are compared, since the two halves of any landscape are alike in their sky and their ground."""
    edges, width = frame[:, 2:] - frame[:, :-2], frame.shape[1] / count
    inner = np.arange(1, int(width) - 3)  # without the columns at the seams, where padding lies
    columns = np.arange(edges.shape[1])
    tiles = [np.array([np.interp(index * width + inner, columns, row) for row in edges]) for index in range(count)]
    # Stripes, as of a fence, also repeat, but do not change on the way down.
    details = np.stack([(tile[2:] - tile[:-2]).ravel() for tile in tiles])
    return bool(details.std(axis=1).min() > EDGE_LEVEL and np.corrcoef(details).min() > SAME_DETAIL)


def _has_seams(frames: np.ndarray, count: int) -> bool:
    steps = np.abs(np.diff(frames, axis=2))  # step n lies between columns n and n + 1
    for index in range(1, count):
        place = index * frames.shape[2] / count
        first, last = math.floor(place) - 1, math.ceil(place) - 1
        # Medians, so that it must run along most of the frame.
        seam = np.median(steps[:, :, first : last + 1].sum(axis=2), axis=1)
        beside = np.median(steps[:, :, [first - 3, first - 2, last + 2, last + 3]], axis=(1, 2))
        seam -= (last - first) * beside  # a seam within a pixel takes two steps, and so does a plain slope
        if (seam < np.maximum(CODEC_NOISE_LEVEL, SEAM_CONTRAST * beside)).any():
            return False
    return True


def _cropped(picture: np.ndarray, stretch: float, place: float) -> np.ndarray:
    """Its largest part whose aspect ratio is `stretch` times its own, at the size of a sketch."""

    def chosen(count: int, share: float) -> np.ndarray:
        return (place * (1 - share) * count + share * (np.arange(count) + 0.5)).astype(int)

    return picture[np.ix_(chosen(HEIGHT, min(1, 1 / stretch)), chosen(WIDTH, min(1, stretch)))]


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first.ravel(), second.ravel())[0, 1]) if first.std() and second.std() else 0.0


def _root_mean_square(levels: np.ndarray) -> float:
    return float(np.sqrt(np.mean(levels**2)))
