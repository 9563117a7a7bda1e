"""The child process for frame folders: reads a JSON request, writes raw frames. It imports Pillow alone."""

import json
import os
import sys

from PIL import Image, ImageOps


def _write_frames() -> None:
    request = json.load(sys.stdin)
    size = None
    for path in request["files"]:
        try:
            image = _load(path, request["max_pixels"])
            if size is None:
                size = image.size
                print(f"[info] size {image.width}x{image.height}", file=sys.stderr, flush=True)
            if image.size != size:
                raise ValueError(f"it is {image.width}x{image.height}, but the first frame is {size[0]}x{size[1]}")
            if request["thumbnail"]:
                image = image.convert("L").resize(request["thumbnail"], Image.Resampling.BOX)
            pixels = image.tobytes()
        except Exception as error:  # Pillow's decoders raise many types
            cause = str(error) or type(error).__name__
            raise SystemExit(f"[error] frame {os.path.basename(path)}: {cause}") from None
        sys.stdout.buffer.write(pixels)
        sys.stdout.buffer.flush()


def _load(path: str, max_pixels: int) -> Image.Image:
    image: Image.Image = Image.open(path, formats=["PNG", "JPEG", "WEBP"])
    if image.width * image.height > max_pixels:
        raise ValueError(f"{image.width}x{image.height} is past the limit of {max_pixels} pixels (media.max_pixels)")
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # 16-bit grey, which a plain conversion would clip to white
        image = image.point(lambda level: level / 256)
    return image if image.mode == "RGB" else image.convert("RGB")


if __name__ == "__main__":
    _write_frames()
