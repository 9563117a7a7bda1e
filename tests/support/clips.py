"""Tiny clips and MemoBench folders."""

import subprocess

import cv2
import numpy as np
from PIL import Image

from worldgauge.media.decode import ffmpeg
from worldgauge.media.encode import write_video


def panning(seed=0, count=12, size=(96, 64), step=2):
    """Frames of a smooth texture that slides left by `step` pixels each."""
    width, height = size
    coarse = np.random.default_rng(seed).integers(0, 255, (height // 8, (width + count * step) // 8 + 1, 3), np.uint8)
    texture = cv2.resize(coarse, (width + count * step, height), interpolation=cv2.INTER_CUBIC)
    return [texture[:, index * step : index * step + width].copy() for index in range(count)]


def numbered(count):
    """Grey frames whose level gives away their index."""
    return [np.full((48, 64, 3), 20 + 8 * index, np.uint8) for index in range(count)]


def index_of(frame):
    return round((frame.mean() - 20) / 8)


def video(path, frames=None, **options):
    write_video(path, panning(**options) if frames is None else frames, 8)
    return path


def frame_folder(folder, frames, name="{}.png"):
    folder.mkdir(parents=True, exist_ok=True)
    for index, frame in enumerate(frames, start=1):
        Image.fromarray(frame).save(folder / name.format(index))
    return folder


def convert(source, target, *options):
    subprocess.run([ffmpeg(), "-v", "error", "-y", "-i", source, *options, target], check=True)
    return target


def memobench_config(folder, generators=("gen",), clips=2, metrics=("pixel",), **options):
    """Writes a data folder of real clips and each generator's videos, and returns a config for them."""
    ids = [f"{number:03d}" for number in range(1, clips + 1)]
    for number, name in enumerate(ids):
        video(folder / "data/Real_Raw" / name / f"{name}.mp4", seed=number, **options)
        for offset, generator in enumerate(generators, start=1):
            video(folder / generator / "Real" / f"{name}.mp4", seed=number, step=2 + offset, **options)
    (folder / "data/Real_Raw/Real_ExitReenter.csv").write_text("id,exit,reenter\n" + "".join(f"{n},4,7\n" for n in ids))
    return {
        "generators": {generator: {"memobench": str(folder / generator)} for generator in generators},
        "memobench": {"data": str(folder / "data"), "metrics": list(metrics)},
        "backbones": {"preset": "portable"},
    }
