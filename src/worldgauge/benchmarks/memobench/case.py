"""One expected clip, as the benchmark's tables describe it."""

from dataclasses import dataclass, field

from worldgauge.benchmarks.listing import BaseCase
from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.errors import ClipError
from worldgauge.media.clip import ProbedClip

AFFECTS_FEATURES = False
SPLIT_FOLDERS = {"synthetic": "Synthetic", "real": "Real"}


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    dimension: str
    polarity: str  # a Positive question passes on Yes, a Negative one on No


@dataclass(frozen=True)
class QuestionBank:
    scene: str
    video_id: str
    questions: list[Question]
    as_written: str = ""  # the table's cell, which the authors' script sends as it is


@dataclass(frozen=True)
class Case(BaseCase):
    scene: str
    split: str
    exit: int
    reenter: int
    subject: str = ""
    given_prompt: str = ""  # from the metadata; for people alone, since the reference scores real clips without one
    pose_files: dict[str, str] = field(default_factory=dict)  # by kind: npy, intrinsics, csv, npz
    pose_signature: str = ""
    other_frame_count: int | None = None  # in FRAMES/, which the reference's ORS counts instead of the video
    bank: QuestionBank | None = None
    split_folder: str = ""  # the name of the one in data/ that holds its phase table

    @property
    def number(self) -> int:
        return int(self.id.rpartition("_")[2])

    def required_subject(self) -> str:
        if not self.subject:
            raise ClipError(f"sam3_metadata/{self.split}_metadata.csv names no subject for it")
        return self.subject

    def phases(self, truth: ProbedClip) -> Phases:
        return Phases(truth.frames, self.exit, self.reenter)
