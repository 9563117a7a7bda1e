"""DINOv2 tokens, kept for the length of a case so that no frame is encoded twice."""

from collections.abc import Sequence

import numpy as np

from worldgauge.benchmarks.memobench.task import Context
from worldgauge.media.clip import Clip


def patch_tokens(context: Context, clip: Clip, indices: Sequence[int]) -> np.ndarray:
    """(len(indices), 256, width), at unit length."""
    from worldgauge.backbones.dinov2 import Dinov2

    known = context.scratch.setdefault(("dinov2", clip.digest), {})
    if lacking := sorted(set(indices) - set(known)):
        known.update(zip(lacking, context.models.get(Dinov2).patches(context.frames(clip, lacking)), strict=True))
    return np.stack([known[index] for index in indices])
