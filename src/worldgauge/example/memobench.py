"""The example in MemoBench's own folder layout: one synthetic clip and one real one."""

from pathlib import Path

import numpy as np
import openpyxl
from PIL import Image

from worldgauge.example.scenery import FOCAL, HEIGHT, WIDTH, rotation
from worldgauge.example.shots import BALLOON, BEAKER, EXIT, FPS, FRAMES, REENTER, Shot
from worldgauge.media.encode import write_video

CLIPS = {"Synthetic/Street_001.mp4": BEAKER, "Real/001.mp4": BALLOON}
BEAKER_PROMPT = (
    "The viewer sees a blue machine (subject), turns right while its glass fills with red liquid, and turns back."
)


def write_data(data: Path) -> None:
    synthetic, real = data / "Synthetic_processed/Street/Street_001", data / "Real_Raw/001"
    for folder in (synthetic / "RGB1", synthetic / "1", real / "raw"):
        folder.mkdir(parents=True, exist_ok=True)
    for index, frame in enumerate(BEAKER.frames()):
        Image.fromarray(frame).save(synthetic / "RGB1" / f"{index:04d}.png", compress_level=1)
    np.save(synthetic / "1/poses.npy", _poses(BEAKER))
    np.save(synthetic / "1/intrinsics.npy", np.tile([FOCAL, FOCAL, WIDTH / 2, HEIGHT / 2], (FRAMES, 1)))
    write_video(real / "001.mp4", BALLOON.frames(), FPS)
    matrix = np.array([[FOCAL, 0, WIDTH / 2], [0, FOCAL, HEIGHT / 2], [0, 0, 1]])
    np.savez(real / "raw/001_mapanything.npz", cam_c2w=_poses(BALLOON), intrinsic=matrix)
    _write_sheet(
        data / "Synthetic_processed/Synthetic_ExitReenter.xlsx",
        {"video_folder": "Street_001", "exits": EXIT, "re-enter": REENTER, "prompt": BEAKER_PROMPT},
    )
    _write_sheet(data / "Real_Raw/Real_ExitReenter.xlsx", {"id": 1, "exit": EXIT, "reenter": REENTER})


def write_generator(folder: Path, generator: str) -> None:
    for name, shot in CLIPS.items():
        write_video(folder / name, shot.frames(generator), FPS)


def _poses(shot: Shot) -> np.ndarray:
    poses = np.tile(np.eye(4), (FRAMES, 1, 1))
    poses[:, :3, :3] = [rotation(yaw) for yaw in shot.yaws()]
    return poses


def _write_sheet(path: Path, row: dict[str, object]) -> None:
    book = openpyxl.Workbook()
    book.active.append(list(row))
    book.active.append(list(row.values()))
    book.save(path)
