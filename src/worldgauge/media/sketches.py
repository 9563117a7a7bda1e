"""A few tiny grey frames of a clip. Codec, size and container leave them alone, so clips are compared by them."""

import base64
import zlib

import numpy as np

WIDTH, HEIGHT = 32, 18
Sketch = np.ndarray  # grey levels, by frame, row and column

# In grey levels. Each tiny pixel is the mean of many, so it shows very little of a codec's noise.
CODEC_NOISE = 1.0
LEAST_CONTRAST = 4.0
# A copy errs by this share of what moves in the original, at most. A clip made without seeing it errs by about all.
COPY_ERROR = 0.25
# The correlation of two pictures: 1 for the same, about 0 for unrelated ones, and -1 for a negative.
ALIKE = 0.4
CROP_PLACES = (0, 0.5, 1)


def sketch_of(thumbnails: np.ndarray, most_frames: int) -> Sketch:
    chosen = thumbnails[np.linspace(0, len(thumbnails) - 1, min(len(thumbnails), most_frames)).round().astype(int)]
    cells = chosen.reshape(len(chosen), HEIGHT, chosen.shape[1] // HEIGHT, WIDTH, -1)
    return cells.mean(axis=(2, 4)).round().astype(np.uint8)


def as_text(sketch: Sketch) -> str:
    return base64.b64encode(zlib.compress(sketch.tobytes())).decode()


def from_text(text: str) -> Sketch:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8).reshape(-1, HEIGHT, WIDTH)


def is_copy(sketch: Sketch, original: Sketch) -> bool:
    """Whether each frame is one of the original's, at any pace. An original that hardly moves proves nothing."""
    own, theirs = (each.reshape(len(each), -1).astype(float) for each in (sketch, original))
    distances = (theirs**2).sum(axis=1) - 2 * own @ theirs.T
    nearest = theirs[distances.argmin(axis=1)]
    # Only what changes counts: every generator is given the first frame, and with it all that stands still.
    own_changes, nearest_changes = own - own.mean(axis=0), nearest - nearest.mean(axis=0)
    movement = _size(nearest_changes)
    if movement < max(2 * CODEC_NOISE, _size(theirs - theirs.mean(axis=0)) / 2):
        return False
    return max(map(_size, own_changes - nearest_changes)) <= max(CODEC_NOISE, COPY_ERROR * movement)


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


def _cropped(picture: np.ndarray, stretch: float, place: float) -> np.ndarray:
    """Its largest part whose aspect ratio is `stretch` times its own, at the size of a sketch."""

    def chosen(count: int, share: float) -> np.ndarray:
        return (place * (1 - share) * count + share * (np.arange(count) + 0.5)).astype(int)

    return picture[np.ix_(chosen(HEIGHT, min(1, 1 / stretch)), chosen(WIDTH, min(1, stretch)))]


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first.ravel(), second.ravel())[0, 1]) if first.std() and second.std() else 0.0


def _size(levels: np.ndarray) -> float:
    return float(np.sqrt(np.mean(levels**2)))
