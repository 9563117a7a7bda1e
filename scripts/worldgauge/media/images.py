"""Reads the image that a generator starts from."""

import numpy as np
from PIL import Image, ImageOps

from worldgauge.errors import ClipError, MachineFault, blaming_machine
from worldgauge.media.resize import capped


def read_input_image(path: str, max_side: int) -> np.ndarray:
    try:
        with blaming_machine():
            image = ImageOps.exif_transpose(Image.open(path, formats=["PNG", "JPEG", "WEBP"])).convert("RGB")
    except MachineFault:
        raise
    except Exception as error:  # Pillow's decoders raise many types
        raise ClipError(f"the input image {path} cannot be read: {error}") from None
    return capped(np.asarray(image), max_side)
