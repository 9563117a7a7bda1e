"""A clip's true camera rotations and intrinsics, from whichever file the benchmark has for it."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from worldgauge.benchmarks.memobench.case import Case
from worldgauge.errors import ClipError, UserError, blaming_machine
from worldgauge.io.tables import read_table

ANGLES, INTRINSICS = ("rot_x", "rot_y", "rot_z"), ("fx", "fy", "cx", "cy")


@dataclass(frozen=True)
class Poses:
    rotations: np.ndarray | None  # (P, 3, 3), camera to world
    intrinsics: np.ndarray | None  # (rows, 4): fx, fy, cx, cy


def read_poses(case: Case) -> Poses:
    files, rotations, intrinsics = case.pose_files, None, None
    if "npz" in files:
        rotations = _rotations(_array(files["npz"], "cam_c2w"), files["npz"])
        intrinsics = _array(files["npz"], "intrinsic", optional=True)
    elif "npy" in files:
        rotations = _rotations(_array(files["npy"]), files["npy"])
    if "intrinsics" in files:
        intrinsics = _array(files["intrinsics"])
    if "csv" in files and (rotations is None or intrinsics is None):
        from_csv = _from_csv(Path(files["csv"]))
        rotations = from_csv.rotations if rotations is None else rotations
        intrinsics = from_csv.intrinsics if intrinsics is None else intrinsics
    return Poses(rotations, None if intrinsics is None else _intrinsics(intrinsics, ", ".join(files.values())))


def engine_rotation(x: float, y: float, z: float) -> np.ndarray:
    """The engine's angles are left-handed and its camera looks down -z; the result has OpenCV's axes."""
    about_x = np.array([[1, 0, 0], [0, np.cos(x), np.sin(x)], [0, -np.sin(x), np.cos(x)]])
    about_y = np.array([[np.cos(y), 0, -np.sin(y)], [0, 1, 0], [np.sin(y), 0, np.cos(y)]])
    about_z = np.array([[np.cos(z), np.sin(z), 0], [-np.sin(z), np.cos(z), 0], [0, 0, 1]])
    return about_z @ about_y @ about_x @ np.diag([1, -1, -1])


def _array(path: str, member: str = "", optional: bool = False) -> np.ndarray | None:
    try:
        with blaming_machine():
            loaded = np.load(path, allow_pickle=False)
            if member and optional and member not in loaded:
                return None
            return np.asarray(loaded[member] if member else loaded, dtype=float)
    except (OSError, ValueError, KeyError, IndexError, EOFError, zipfile.BadZipFile) as error:
        raise ClipError(f"{path} cannot be read: {error}") from None


def _rotations(poses: np.ndarray | None, path: str) -> np.ndarray:
    if poses is None or poses.ndim != 3 or len(poses) < 2 or poses.shape[1:] not in ((4, 4), (3, 4)):
        raise ClipError(f"{path} should hold two or more 4x4 poses")
    rotations = poses[:, :3, :3]
    if not np.allclose(rotations @ rotations.transpose(0, 2, 1), np.eye(3), atol=0.05):
        raise ClipError(f"{path} holds a pose that is not a rotation")
    return rotations


def _intrinsics(array: np.ndarray, paths: str) -> np.ndarray:
    if array.shape[-2:] == (3, 3):
        array = array[..., [0, 1, 0, 1], [0, 1, 2, 2]]
    if array.shape[-1:] != (4,) or not array.size or not (np.isfinite(array) & (array > 0)).all():
        raise ClipError(f"the intrinsics in {paths} should be positive rows of fx, fy, cx, cy")
    return array.reshape(-1, 4)


def _from_csv(path: Path) -> Poses:
    try:
        rows = read_table(path, [*ANGLES, *INTRINSICS])
        values = np.array([[row.required_number(name) for name in (*ANGLES, *INTRINSICS)] for row in rows])
    except UserError as error:
        raise ClipError(str(error).rstrip(".")) from None
    if len(values) < 2:
        raise ClipError(f"{path} should hold two or more poses")
    return Poses(np.array([engine_rotation(*angles) for angles in values[:, :3]]), values[:, 3:])
