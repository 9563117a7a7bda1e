"""Writes frames as H.264 video or as JPEG."""

import io
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from worldgauge.errors import UserError
from worldgauge.media.decode import ffmpeg
from worldgauge.outputs import replacing


def write_video(path: Path, frames: Iterable[np.ndarray], fps: float, quality: int = 16) -> None:
    """`quality` is x264's CRF. One encoder thread keeps the bytes the same from run to run."""
    frames = iter(frames)
    first = next(frames)
    command = [ffmpeg(), "-loglevel", "error", "-f", "rawvideo", "-pix_fmt", "rgb24", "-r", str(fps)]
    command += ["-s", f"{first.shape[1]}x{first.shape[0]}", "-i", "-", "-c:v", "libx264", "-preset", "veryfast"]
    command += ["-crf", str(quality), "-threads", "1", "-pix_fmt", "yuv420p"]
    command += ["-vf", "scale=trunc(iw/2)*2:trunc(ih/2)*2"]  # 4:2:0 needs even sides
    with replacing(path) as scratch, tempfile.TemporaryFile() as messages:
        with (
            suppress(BrokenPipeError),  # the encoder's own message follows
            subprocess.Popen([*command, f"file:{scratch}"], stdin=subprocess.PIPE, stderr=messages) as encoder,
        ):
            assert encoder.stdin
            for frame in chain([first], frames):
                encoder.stdin.write(frame.tobytes())
        if encoder.returncode:
            messages.seek(0)
            raise UserError(f"{path}: cannot be written: {messages.read().decode(errors='replace').strip()}")


def jpeg(frame: np.ndarray, quality: int) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(frame).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()
