"""Writes frames as H.264 video, as uncompressed video or as JPEG."""

import io
import os
import select
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from worldgauge.errors import UserError
from worldgauge.io.outputs import replacing
from worldgauge.media.clip import ProbedClip
from worldgauge.media.decode import ffmpeg, read_frames
from worldgauge.media.decoder_process import machine_trouble
from worldgauge.settings.root import MediaSettings

FASTEST_RATE = 60.0


def write_video(
    path: Path,
    frames: Iterable[np.ndarray],
    fps: float,
    quality: int = 16,
    timeout: float = 60,
    options: Sequence[str] = (),
) -> None:
    """`quality` is x264's CRF. One encoder thread keeps the bytes the same from run to run, on one kind of processor.

    x264's `cpu-independent` would give other bytes, and so strand stored answers about controls and the audit's clips.
    """
    output = ["-c:v", "libx264", "-preset", "veryfast", "-crf", str(quality), "-threads", "1", "-pix_fmt", "yuv420p"]
    output += [*options, "-vf", "scale=trunc(iw/2)*2:trunc(ih/2)*2"]  # 4:2:0 needs even sides
    _encode(path, frames, fps, output, timeout)


def write_uncompressed(path: Path, frames: Iterable[np.ndarray], fps: float, timeout: float) -> None:
    """It decodes to exactly these frames, and equal frames give equal bytes."""
    _encode(path, frames, fps, ["-c:v", "rawvideo", "-pix_fmt", "bgr24", "-bitexact", "-f", "avi"], timeout)


def _encode(path: Path, frames: Iterable[np.ndarray], fps: float, output: list[str], timeout: float) -> None:
    frames = iter(frames)
    first = next(frames)
    command = [ffmpeg(), "-loglevel", "error", "-f", "rawvideo", "-pix_fmt", "rgb24", "-r", str(fps)]
    command += ["-s", f"{first.shape[1]}x{first.shape[0]}", "-i", "-", *output]
    with replacing(path) as scratch, tempfile.TemporaryFile() as messages:
        command.append(f"file:{scratch}")
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=messages, bufsize=0) as encoder:
            try:
                _feed(encoder, chain([first], frames), timeout)
            except subprocess.TimeoutExpired:
                raise _machine_error(path, f"stalled for {timeout:g} s (media.timeout_seconds)") from None
            finally:
                encoder.kill()
        if encoder.returncode:
            messages.seek(0)
            said = messages.read().decode(errors="replace").strip()
            if trouble := machine_trouble(said, encoder.returncode):
                raise _machine_error(path, trouble)
            raise UserError(f"{path}: cannot be written: {said}")


def write_as_played(path: Path, clip: ProbedClip, limits: MediaSettings) -> None:
    """The clip's frames at a steady rate. Where its own rate varies, frames are repeated to keep their times."""
    rate = clip.rate
    if clip.times:
        shortest = max(min(later - earlier for earlier, later in pairwise(clip.times)), 1 / FASTEST_RATE)
        rate = max(rate, round(min(1 / shortest, limits.max_frames / clip.duration), 4))
    write_video(path, _repeated(clip, limits, rate), rate, timeout=limits.timeout_seconds)


def jpeg(frame: np.ndarray, quality: int) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(frame).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def _repeated(clip: ProbedClip, limits: MediaSettings, rate: float) -> Iterator[np.ndarray]:
    written = 0
    for index, frame in read_frames(clip, limits):
        end = clip.time_of(index + 1) if index + 1 < clip.frames else clip.duration
        for _ in range(max(1, round(min(end, clip.duration) * rate) - written)):
            written += 1
            yield frame


def _feed(encoder: subprocess.Popen[bytes], frames: Iterable[np.ndarray], timeout: float) -> None:
    """Returns when the encoder has ended."""
    assert encoder.stdin
    pipe, poll = encoder.stdin.fileno(), select.poll()
    os.set_blocking(pipe, False)
    poll.register(pipe, select.POLLOUT)
    with suppress(BrokenPipeError):  # the encoder's own message follows
        for frame in frames:
            unsent = memoryview(frame.tobytes())
            while unsent:
                if not poll.poll(timeout * 1000):
                    raise subprocess.TimeoutExpired(encoder.args, timeout)
                unsent = unsent[os.write(pipe, unsent) :]
    encoder.stdin.close()
    encoder.wait(timeout)


def _machine_error(path: Path, trouble: object) -> UserError:
    return UserError(f"{path}: cannot be written, through a fault of the machine: the encoder {trouble}. Run again.")
