"""Camera control: a clip's rotations, from MapAnything or fitted to optical flow, against the true ones."""

import math
import zipfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypedDict

import numpy as np

from worldgauge.benchmarks.memobench.data import MemoCase
from worldgauge.benchmarks.memobench.group import (
    ClipFeatures,
    Columns,
    Context,
    Extractor,
    Group,
    Request,
    Rows,
    Task,
    one_by_one,
    overwritten_by_percent,
    percent_metric,
)
from worldgauge.errors import ClipError, UserError, blaming_machine
from worldgauge.io.table_files import read_table
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.evaluation import Evaluation

LEAST_TURN_DEGREES = 10.0
ANGLES, INTRINSICS = ("rot_x", "rot_y", "rot_z"), ("fx", "fy", "cx", "cy")
Matrix = list[list[float]]


@dataclass(frozen=True)
class Poses:
    rotations: np.ndarray | None  # (P, 3, 3), camera to world
    intrinsics: np.ndarray | None  # (rows, 4): fx, fy, cx, cy


class Trajectory(TypedDict):
    rotations: list[Matrix]  # one per frame
    truth: list[Matrix]
    truth_is_estimated: bool


def request(task: Task) -> Request:
    """The ground-truth video matters only where the benchmark has no true poses."""
    rotations = read_poses(task.case).rotations
    if rotations is None:
        return {"truth": task.truth.digest, "max_side": task.options.max_side}
    return {"true_rotations": rotations.tolist(), "max_side": task.options.max_side}


def request_with_lens(task: Task) -> Request:
    """A generated frame shows the ground truth's view at another size, so one lens serves both."""
    from worldgauge.backbones.dis_flow import Lens

    intrinsics = read_poses(task.case).intrinsics
    if intrinsics is None:
        lens = Lens.from_field_of_view(task.options.field_of_view, task.truth.width, task.truth.height)
    else:
        # The files do not say which frame size they are for, but a centred principal point does.
        fx, fy, cx, cy = intrinsics[0].tolist()
        lens = Lens(fx / (2 * cx), fy / (2 * cy))
    return {**request(task), "lens": asdict(lens)}


@one_by_one
def extract_with_mapanything(task: Task, context: Context) -> Trajectory:
    from worldgauge.backbones.map_anything import MapAnything

    def estimate(clip: ProbedClip) -> np.ndarray:
        return context.models.get(MapAnything).camera_rotations(context.frames(clip))

    return _trajectory(task, context, context.request(task), estimate)


@one_by_one
def extract_from_flow(task: Task, context: Context) -> Trajectory:
    from worldgauge.backbones.dis_flow import Lens, camera_rotations

    asked = context.request(task)
    return _trajectory(task, context, asked, lambda clip: camera_rotations(context.frames(clip), Lens(**asked["lens"])))


def formula(clip: ClipFeatures) -> Columns:
    trajectory: Trajectory = clip.values["camera"]
    estimated, true = np.array(trajectory["rotations"]), np.array(trajectory["truth"])
    errors = _degrees_between(estimated[0].T @ estimated, true[0].T @ true)
    error = float(np.sqrt(np.mean(errors**2)))
    turn = float(_degrees_between(true[0], true[-1]))
    step_errors = _degrees_between(_steps(estimated), _steps(true))
    return {
        **overwritten_by_percent("CameraControllability", max(0.0, 1 - error / max(turn, LEAST_TURN_DEGREES))),
        "ATE_RotDeg": round(error, 4),
        "TotalGT_RotDeg": round(turn, 4),
        "MeanRotErrorDeg": round(float(step_errors.mean()), 4),
        "gt_poses": "estimated" if trajectory["truth_is_estimated"] else "given",
    }


def review(rows: Rows, evaluation: Evaluation) -> None:
    estimated = sum(row.get("gt_poses") == "estimated" for row in rows)
    if estimated:
        evaluation.deviations.append(
            f"{estimated} clip(s) have no true poses, so theirs are estimated from the ground-truth video."
        )


def read_poses(case: MemoCase) -> Poses:
    """The true rotations and intrinsics, from whichever files the benchmark has for a clip."""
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


def _trajectory(
    task: Task, context: Context, asked: Request, estimate: Callable[[ProbedClip], np.ndarray]
) -> Trajectory:
    """Without true poses, the ground-truth video goes through the same estimator, once for all generators."""

    def rotations_of(clip: ProbedClip) -> list[Matrix]:
        depends_on = [asked.get("lens"), asked["max_side"]]
        return context.stored(clip, depends_on, lambda: estimate(clip).astype(float).round(7).tolist())

    given = asked.get("true_rotations")
    truth = rotations_of(task.truth) if given is None else given
    count = task.clip.frames
    sampled = [truth[round(i * (len(truth) - 1) / (count - 1))] for i in range(count)]
    return {"rotations": rotations_of(task.clip), "truth": sampled, "truth_is_estimated": given is None}


def _degrees_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Geodesic angles. The arctangent stays accurate near zero, where the usual arccosine does not."""
    relative = np.swapaxes(first, -1, -2) @ second
    skew = np.linalg.norm(relative - np.swapaxes(relative, -1, -2), axis=(-2, -1)) / math.sqrt(2)
    return np.degrees(np.arctan2(skew, np.trace(relative, axis1=-2, axis2=-1) - 1))


def _steps(rotations: np.ndarray) -> np.ndarray:
    """From each frame to the next."""
    return np.swapaxes(rotations[:-1], 1, 2) @ rotations[1:]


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
    return Poses(np.array([_engine_rotation(*angles) for angles in values[:, :3]]), values[:, 3:])


def _engine_rotation(x: float, y: float, z: float) -> np.ndarray:
    """The engine's angles are left-handed and its camera looks down -z; the result has OpenCV's axes."""
    about_x = np.array([[1, 0, 0], [0, np.cos(x), np.sin(x)], [0, -np.sin(x), np.cos(x)]])
    about_y = np.array([[np.cos(y), 0, -np.sin(y)], [0, 1, 0], [np.sin(y), 0, np.cos(y)]])
    about_z = np.array([[np.cos(z), np.sin(z), 0], [-np.sin(z), np.cos(z), 0], [0, 0, 1]])
    return about_z @ about_y @ about_x @ np.diag([1, -1, -1])


MAPANYTHING = Extractor(
    "camera", "mapanything", request, extract_with_mapanything, ("mapanything",), env="mapanything", mem_mb=24000
)
FROM_FLOW = Extractor(
    "camera",
    "flow_rotation",
    request_with_lens,
    extract_from_flow,
    env="media",
    deviation="Camera poses are rotations fitted to optical flow, in place of MapAnything's.",
)
GROUP = Group(
    "camera",
    [percent_metric("camera_controllability", "Camera controllability", "camera", "CameraControllability", "CamCtrl")],
    {"official": [MAPANYTHING], "portable": [FROM_FLOW]},
    formula,
    review=review,
)
