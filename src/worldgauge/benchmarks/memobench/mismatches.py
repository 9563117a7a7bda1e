"""The protocol stretches a clip over its ground truth, in space and in time. These are the clips that this distorts."""

from collections.abc import Iterator

from worldgauge.media.clip import Caveat, ProbedClip

SHAPE_TOLERANCE = 0.05  # generators round 16:9 to sizes such as 832x480
TIME_TOLERANCE = 0.1  # as a share of the clip
FEWEST_FRAMES_OFF = 4


def mismatches(clip: ProbedClip, truth: ProbedClip) -> Iterator[Caveat]:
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
