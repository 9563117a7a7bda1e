"""One expected clip, as the benchmark's tables describe it."""

from dataclasses import dataclass, field
from typing import Any

from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.errors import ClipError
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
    vqa: dict[str, Any] | None = None  # scene, video_id and questions, for the clips that have a question bank

    @property
    def number(self) -> int:
        return int(self.id.rpartition("_")[2])

    def required_subject(self) -> str:
        if not self.subject:
            raise ClipError(f"sam3_metadata/{self.split}_metadata.csv names no subject for it")
        return self.subject

    def phases(self, truth: Clip) -> Phases:
        return Phases(truth.frames, self.exit, self.reenter)
