"""Single frames and images: their sizes, resizing them, and reading the image that a generator starts from."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from worldgauge.errors import ClipError, MachineFault, blaming_machine

Size = tuple[int, int]  # width and height


def capped_size(width: int, height: int, max_side: int) -> Size:
    """The size with its long side at most `max_side`; never larger than it was."""
    scale = min(1.0, max_side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def resized(frame: np.ndarray, size: Size) -> np.ndarray:
    import cv2  # slow to import, and jobs that only need sizes do without it

    return frame if frame.shape[1::-1] == size else cv2.resize(frame, size, interpolation=cv2.INTER_AREA)


def capped(frame: np.ndarray, max_side: int) -> np.ndarray:
    return resized(frame, capped_size(frame.shape[1], frame.shape[0], max_side))


def read_input_image(path: str, max_side: int) -> np.ndarray:
    return capped(np.asarray(ImageOps.exif_transpose(_decoded(path)).convert("RGB")), max_side)


def input_image_file(path: str) -> tuple[str, bytes]:
    """Its media type and its bytes, once it is known to decode."""
    kind = _decoded(path).format
    return "image/jpeg" if kind == "MPO" else f"image/{kind}".lower(), Path(path).read_bytes()


def _decoded(path: str) -> Image.Image:
    try:
        with blaming_machine():
            image = Image.open(path, formats=["PNG", "JPEG", "WEBP"])
            image.load()
            image.getexif()
    except MachineFault:
        raise
    except Exception as error:  # Pillow's decoders raise many types
        raise ClipError(f"the input image {path} cannot be read: {error}") from None
    return image
