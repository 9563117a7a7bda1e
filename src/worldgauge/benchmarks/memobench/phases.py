"""The Visible (O), Hidden (H) and Reappear (R) phases, and the frames that the protocol samples from them."""

from dataclasses import dataclass

MIN_FRAMES = 5
PHASE_NAMES = ("O", "H", "R", "ALL")


def spread(first: int, last: int, count: int) -> list[int]:
    """Evenly spaced frames. Duplicates are kept, since they weigh in the published means."""
    return [first] if first == last else [first + int(i * (last - first) / (count - 1)) for i in range(count)]


@dataclass(frozen=True)
class Phases:
    frames: int
    hidden: int
    reappear: int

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
        return sorted({pair for phase in PHASE_NAMES for pair in self.pairs(truth, phase)})
