"""MemoBench's metrics. Raw values are on the scales of the published leaderboard."""

import numpy as np

from worldgauge.scoring.metric import Metric, Values
from worldgauge.scoring.scorecard import Scheme


def _percent(metric: str, name: str, group: str, column: str, short: str) -> Metric:
    return Metric(metric, name, group, high=100, one=100, column=column, short=short, digits=1)


OFFICIAL = [
    _percent("visual_quality", "Visual quality", "quality", "VisualQuality", "VisQual"),
    _percent("motion_smoothness", "Motion smoothness", "motion", "MotionSmoothness", "MotSmooth"),
    _percent("object_identity_consistency", "Object identity", "identity", "ObjIdentityConsistency", "ObjConsist"),
    _percent("geo3d_consistency", "3D consistency", "geometry", "Geo3DConsistency", "3DConsist"),
    _percent("camera_controllability", "Camera controllability", "camera", "CameraControllability", "CamCtrl"),
    _percent("image_reward_score", "ImageReward", "reward", "ImageRewardScore", "ImgReward"),
    _percent("object_revisit_score", "Object revisit score", "ors", "ORS", "ORS"),
    Metric("gt_all_psnr", "PSNR", "pixel", high=np.inf, one=100, column="GT_ALL_PSNR", short="PSNR", digits=2),
    Metric("gt_all_ssim", "SSIM", "pixel", low=-1, column="GT_ALL_SSIM", short="SSIM"),
    Metric("gt_all_lpips", "LPIPS", "lpips", 0, 2, False, zero=1, one=0, column="GT_ALL_LPIPS", short="LPIPS"),
    _percent("instruction_following", "Instruction following", "vqa", "InstructionFollowing", "VQA-IF"),
    _percent("object_background", "Object and background", "vqa", "ObjectBackground", "VQA-OB"),
    _percent("continuity_of_memory", "Continuity of memory", "vqa", "ContinuityOfMemory", "VQA-CM"),
    _percent("physics_adherence", "Physics adherence", "vqa", "PhysicsAdherence", "VQA-PA"),
]
DIMENSIONS = {
    "Instruction Following": "instruction_following",
    "Object and Background": "object_background",
    "Continuity of Memory": "continuity_of_memory",
    "Physics Adherence": "physics_adherence",
}


def _mean_of_available(values: Values) -> np.ndarray:
    scores = np.stack([metric.normalised(values[metric.id]) for metric in OFFICIAL])
    available = (~np.isnan(scores)).sum(axis=0)
    return np.nansum(scores, axis=0) / np.where(available, available, np.nan)


AVERAGE = Metric(
    "memobench_average",
    "MemoBench average",
    "overall",
    short="Average",
    parts=tuple(metric.id for metric in OFFICIAL),
    combine=_mean_of_available,
)
MEMORY = [
    Metric("memory_score", "Memory score", "memory", column="memory_score", short="Memory"),
    Metric("looked_away_rate", "Looked away", "memory", column="looked_away", digits=2),
    _percent("corrected_smoothness", "Corrected smoothness", "memory", "CorrectedSmoothness", "CorrSmooth"),
]
METRICS = {metric.id: metric for metric in [*OFFICIAL, AVERAGE, *MEMORY]}
SCHEME = Scheme("memobench", "memobench", "MemoBench", METRICS, AVERAGE.id, ("memory_score",))
