"""Turns the frames that a caller holds into bytes, or says why they cannot be told from something else.

Nothing is guessed: a wrong range or order of axes would still give scores, and they would look plausible.
"""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from PIL import Image

from worldgauge.errors import UserError
from worldgauge.media.probe import MIN_SIDE

CLIP_LAYOUTS, FRAME_LAYOUTS = ("THWC", "TCHW", "CTHW"), ("HWC", "CHW")
ROUNDING_SLACK = 1e-3  # under half a level, so that it changes no byte


def as_rgb_frames(given: Any) -> list[np.ndarray]:
    """Each is uint8, and of one height, width and 3 channels."""
    if hasattr(given, "shape"):
        frames = _frames_of_array(given)
    elif isinstance(given, Iterable) and not isinstance(given, str | bytes | os.PathLike | Mapping):
        frames = [_listed_frame(frame, index) for index, frame in enumerate(given)]
    else:
        advice = " For a file, use `worldgauge score`." if isinstance(given, str | os.PathLike) else ""
        raise UserError(f"The frames must be an array, a tensor or a list, not a {type(given).__name__}.{advice}")
    if not frames:
        raise UserError("There are no frames.")
    for index, frame in enumerate(frames):
        if frame.shape != frames[0].shape:
            raise UserError(f"Frame {index} is {_size(frame)}, but the first is {_size(frames[0])}.")
    return frames


def _frames_of_array(array: Any) -> list[np.ndarray]:
    """Frame by frame, so that no second copy of the floats is made, on the device or off it."""
    shape = tuple(array.shape)
    if len(shape) == 5:
        raise UserError(f"The frames have the shape {shape}, which is a batch. Score each video, as in frames[0].")
    layout = _layout(shape, CLIP_LAYOUTS, "The frames have")
    time, of_frame = layout.index("T"), layout.replace("T", "")
    frames = (array[:, index] if time else array[index] for index in range(shape[time]))
    return [_as_bytes(frame, of_frame, index) for index, frame in enumerate(frames)]


def _listed_frame(frame: Any, index: int) -> np.ndarray:
    if isinstance(frame, Image.Image):
        if frame.mode.startswith(("I", "F")):  # a conversion would clip their values
            raise UserError(f"Frame {index} is an image of the mode {frame.mode}. Give images with 8 bits a channel.")
        frame = np.asarray(frame.convert("RGB"))
    if isinstance(frame, list | tuple) or len(getattr(frame, "shape", ())) == 4:
        raise UserError("The list holds whole videos, so it is a batch. Score each video, as in frames[0].")
    if not hasattr(frame, "shape"):
        raise UserError(f"Frame {index} is a {type(frame).__name__}, not an array, a tensor or a PIL image.")
    return _as_bytes(frame, _layout(tuple(frame.shape), FRAME_LAYOUTS, f"Frame {index} has"), index)


def _layout(shape: tuple[int, ...], layouts: tuple[str, ...], subject: str) -> str:
    """The only one that fits. No frame is 3 pixels high or wide, so most shapes have just one."""
    fitting = []
    for layout in layouts:
        sizes = dict(zip(layout, shape, strict=False))
        if len(layout) == len(shape) and sizes["C"] == 3 and min(sizes["H"], sizes["W"]) >= MIN_SIDE:
            fitting.append(layout)
    if len(fitting) > 1:
        raise UserError(
            f"{subject} the shape {shape}, which is ambiguous: it could be {' or '.join(fitting)}. "
            "Move the channels to the last axis."
        )
    if not fitting:
        raise UserError(
            f"{subject} the shape {shape}. Expected one of the layouts {', '.join(layouts)}, "
            f"with 3 RGB channels (C), and a height (H) and width (W) of at least {MIN_SIDE}."
        )
    return fitting[0]


def _as_bytes(frame: Any, layout: str, index: int) -> np.ndarray:
    pixels = _on_host(frame).transpose([layout.index(axis) for axis in "HWC"])
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind != "f":
        raise UserError(f"The frames have the dtype {pixels.dtype}. Give uint8, or floats from 0 to 1.")
    _require_unit_range(float(pixels.min()), float(pixels.max()), index)
    return np.rint(np.multiply(pixels, 255, dtype=np.float32)).astype(np.uint8)


def _on_host(frame: Any) -> np.ndarray:
    torch = sys.modules.get("torch")  # whoever has a tensor has imported it
    try:
        if torch and isinstance(frame, torch.Tensor):
            frame = frame.detach().cpu()
            return (frame.float() if frame.is_floating_point() else frame).numpy()
        return np.asarray(frame)
    except (TypeError, NotImplementedError) as error:
        raise UserError(f"The frames cannot be read as a NumPy array: {error}") from None


def _require_unit_range(low: float, high: float, index: int) -> None:
    if not np.isfinite([low, high]).all():
        raise UserError(f"Frame {index} holds NaN or infinity.")
    if low < -ROUNDING_SLACK or high > 1 + ROUNDING_SLACK:
        raise UserError(
            f"Floats must be in the range 0 to 1, but frame {index} runs from {low:.4g} to {high:.4g}. "
            "For -1 to 1, pass (frames + 1) / 2, and for 0 to 255, frames / 255. Clamp what overshoots."
        )


def _size(frame: np.ndarray) -> str:
    return f"{frame.shape[1]}x{frame.shape[0]}"
