"""Reads the image that a generator starts from."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from worldgauge.errors import ClipError, MachineFault, blaming_machine
from worldgauge.media.resize import capped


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
