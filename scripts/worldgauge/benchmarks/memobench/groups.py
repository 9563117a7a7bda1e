"""Which features each metric group needs, and which job and weights make each feature."""

from dataclasses import dataclass, replace

from worldgauge.backbones.weights import Source, source_of
from worldgauge.errors import UserError
from worldgauge.judge.description import embedded_source
from worldgauge.settings.root import Settings


@dataclass(frozen=True)
class Extractor:
    module: str  # under features/
    backbone: str  # extractors of one backbone share a job, and so a loaded model
    weights: tuple[str, ...] = ()
    env: str = "vision"
    deviation: str = ""
    mem_mb: int = 3000  # for a first attempt; a GPU job needs this much host memory too

    @property
    def qualified(self) -> str:
        return f"benchmarks.memobench.features.{self.module}"


_IN_BOTH = {
    "pixel": Extractor("pixel", "pixel", env="media", mem_mb=1500),
    "identity": Extractor("identity", "dinov2", ("dinov2",)),
    "memory": Extractor("memory", "dinov2", ("dinov2",)),
}
EXTRACTORS = {
    "official": {
        **_IN_BOTH,
        "lpips": Extractor("perceptual", "lpips", ("lpips",)),
        "motion": Extractor("motion_raft", "raft", ("raft",)),
        "quality": Extractor("quality", "clip_quality", ("clip_l14", "aesthetic", "clip_rn50", "clipiqa"), mem_mb=6000),
        "geometry": Extractor("geometry", "depth_anything", ("depth_anything",)),
        "camera": Extractor("camera_mapanything", "mapanything", ("mapanything",), env="mapanything", mem_mb=24000),
        "reward": Extractor("reward", "image_reward", ("image_reward", "bert_tokenizer"), mem_mb=6000),
        "revisit": Extractor("revisit", "clip_b32", ("clip_b32",)),
        "visibility": Extractor("visibility_sam", "sam3", ("sam3",), mem_mb=10000),
    },
    "portable": {
        **_IN_BOTH,
        "motion": Extractor(
            "motion_dis", "dis_flow", env="media", deviation="Motion uses OpenCV's DIS flow in place of RAFT."
        ),
        "camera": Extractor(
            "camera_flow",
            "flow_rotation",
            env="media",
            deviation="Camera poses are rotations fitted to optical flow, in place of MapAnything's.",
        ),
        "visibility": Extractor(
            "visibility_vlm",
            "smolvlm",
            ("smolvlm",),
            deviation="ORS is the embedded judge's probability that the subject is visible, in a few frames, "
            "in place of SAM 3's detections in all.",
        ),
    },
}
GROUP_FEATURES: dict[str, tuple[str, ...]] = {
    "pixel": ("pixel",),
    "lpips": ("lpips",),
    "identity": ("identity",),
    "motion": ("motion",),
    "quality": ("quality",),
    "geometry": ("geometry",),
    "camera": ("camera",),
    "reward": ("reward",),
    "revisit_similarity": ("revisit",),
    "ors": ("visibility",),
    "vqa": (),
    "memory": ("memory", "motion"),
}


def groups_in(preset: str) -> list[str]:
    return [group for group, features in GROUP_FEATURES.items() if set(features) <= set(EXTRACTORS[preset])]


def chosen_groups(settings: Settings) -> list[str]:
    preset, asked = settings.backbones.preset, settings.memobench.metrics
    if lacking := [group for group in asked or [] if group not in groups_in(preset)]:
        raise UserError(
            f"memobench.metrics asks for {', '.join(lacking)}, which the {preset} preset does not have. "
            "Drop them, or set backbones.preset: official."
        )
    return [group for group in groups_in(preset) if asked is None or group in asked]


def extractors(settings: Settings, groups: list[str] | None = None) -> dict[str, Extractor]:
    """By feature name, for these groups or for all that are chosen."""
    available = EXTRACTORS[settings.backbones.preset]
    wanted = chosen_groups(settings) if groups is None else groups
    return {feature: available[feature] for group in wanted for feature in GROUP_FEATURES[group]}


def extractors_on(settings: Settings, backbone: str) -> dict[str, Extractor]:
    return {name: extractor for name, extractor in extractors(settings).items() if extractor.backbone == backbone}


def needed_weights(settings: Settings) -> dict[str, Source]:
    users: dict[str, list[str]] = {}
    for group in chosen_groups(settings):
        for extractor in extractors(settings, [group]).values():
            for name in extractor.weights:
                users.setdefault(name, []).append(group)
    sources = {name: source_of(name, settings.backbones) for name in users}
    if "smolvlm" in sources:
        sources["smolvlm"] = embedded_source(settings, settings.judge_of("memobench"))
    return {name: replace(source, needed_by=", ".join(users[name])) for name, source in sources.items()}
