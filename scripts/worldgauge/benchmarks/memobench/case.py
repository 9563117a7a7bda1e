"""One expected clip, as the benchmark's tables describe it."""

from dataclasses import dataclass, field

from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.media.clip import Clip

SPLIT_FOLDERS = {"synthetic": "Synthetic", "real": "Real"}


@dataclass(frozen=True)
class Case:
    id: str
    scene: str
    split: str
    exit: int
    reenter: int
    prompt: str = ""
    subject: str = ""
    pose_files: dict[str, str] = field(default_factory=dict)  # by kind: npy, intrinsics, csv, npz
    pose_signature: str = ""
    other_frame_count: int | None = None  # in FRAMES/, which the reference's ORS counts instead of the video

    def phases(self, truth: Clip) -> Phases:
        return Phases(truth.frames, self.exit, self.reenter)
