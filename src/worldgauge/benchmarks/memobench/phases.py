"""How a generated clip is lined up with its ground truth.

A clip has three phases: the subject is visible (O), hidden (H), and reappears (R). The benchmark's tables give their
boundaries in the ground truth. A generated clip is stretched over that, in time and in space.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from worldgauge.media.clip import Caveat, ProbedClip

MIN_FRAMES = 5
PHASE_NAMES = ("O", "H", "R", "ALL")

SHAPE_TOLERANCE = 0.05  # generators round 16:9 to sizes such as 832x480
TIME_TOLERANCE = 0.1  # as a share of the clip
FEWEST_FRAMES_OFF = 4


@dataclass(frozen=True)
class Phases:
    frames: int  # in the whole clip
    hidden: int  # the first frame of H
    reappear: int  # the first frame of R

    def scaled_to(self, frames: int) -> "Phases":
        """These ground-truth phases, for a generated clip of another length."""
        hidden = max(2, min(round(self.hidden / self.frames * frames), frames - 4))
        return Phases(frames, hidden, max(hidden + 2, min(round(self.reappear / self.frames * frames), frames - 1)))

    @property
    def last(self) -> int:
        return self.frames - 1

    @property
    def boundaries(self) -> tuple[int, int, int, int]:
        """The frames at phase times 0 to 3: from 0 to 1 the subject is visible, to 2 hidden, and to 3 back."""
        return 0, self.hidden, self.reappear, self.last

    def span(self, phase: str) -> tuple[int, int]:
        """Inclusive, so a boundary frame belongs to two phases."""
        starts_and_ends = (
            (0, self.hidden),
            (self.hidden, self.reappear),
            (self.reappear, self.last),
            (0, self.last),
        )
        return starts_and_ends[PHASE_NAMES.index(phase)]

    def pairs(self, truth: "Phases", phase: str) -> list[tuple[int, int]]:
        """(generated frame, ground-truth frame) for each frame of a phase."""
        (first, last), (start, end) = self.span(phase), truth.span(phase)
        steps = max(last - first, 1)
        return [(first + i, min(round(start + i * (end - start) / steps), truth.last)) for i in range(last - first + 1)]

    def all_pairs(self, truth: "Phases") -> list[tuple[int, int]]:
        """Every pair that any phase needs, once."""
        return sorted({pair for phase in PHASE_NAMES for pair in self.pairs(truth, phase)})


def spread(first: int, last: int, count: int) -> list[int]:
    """Evenly spaced frames. Duplicates are kept, since they weigh in the published means."""
    return [first] if first == last else [first + int(i * (last - first) / (count - 1)) for i in range(count)]


def mismatches(clip: ProbedClip, truth: ProbedClip) -> Iterator[Caveat]:
    """The ways in which stretching this clip over its ground truth distorts its scores."""
    stretch = (clip.width / clip.height) / (truth.width / truth.height)
    if max(stretch, 1 / stretch) > 1 + SHAPE_TOLERANCE:
        yield Caveat(
            "other_shape",
            f"it has another shape ({clip.width}x{clip.height}) than its ground truth ({truth.width}x{truth.height}), "
            "so the ground truth is stretched to match",
        )
    most_off = max(TIME_TOLERANCE * clip.frames, FEWEST_FRAMES_OFF)
    held_like_truth = truth.held / truth.frames * clip.frames
    if not clip.flag and clip.held - held_like_truth >= most_off:
        yield Caveat(
            "held_start",
            f"its first frame is held for {clip.held} of {clip.frames} frames; "
            "context frames at the start shift every phase against the ground truth",
        )
    if any(abs(time * clip.rate - index) >= most_off for index, time in enumerate(clip.times or [])):
        yield Caveat("uneven_rate", "its frame rate varies, but frames meet the ground truth's by number, not by time")
