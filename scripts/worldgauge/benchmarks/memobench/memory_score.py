"""memory_score: high only if the view left the subject, came back, and shows it in its updated state.

Each factor runs from 0 to 1 between two levels that the clip's own ground truth sets; docs/metrics.md has more.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

LATE_SAMPLES = 3
LOOKED_AWAY = 0.5  # the subject is nearer to gone than to still there


def memory_columns(feature: Mapping[str, Any]) -> dict[str, Any]:
    gone = _between(feature["present"], 1, feature["present_when_hidden"])
    returned = _between(feature["returned"], feature["returned_when_hidden"], 1)
    # Where the ground truth shows no change, any state is the right one.
    updated = _between(feature["state"], *feature["state_range"]) if feature["state_range"] else np.ones(len(gone))
    # Only leaving before a frame counts for that frame.
    left = np.concatenate([[0], np.maximum.accumulate(gone)[:-1]])
    scores = np.where(left >= LOOKED_AWAY, left * returned * updated, 0)
    # The worst of the last frames: a view that has come back stays, and a lucky glimpse is not memory.
    worst = min(range(len(gone))[-LATE_SAMPLES:], key=lambda frame: (scores[frame], -frame))
    factors = {"memory_score": scores, "memory_left": left, "memory_returned": returned, "memory_updated": updated}
    return {"looked_away": int(left[-1] >= LOOKED_AWAY)} | {k: round(float(v[worst]), 4) for k, v in factors.items()}


def _between(values: list[float], zero: float, one: float) -> np.ndarray:
    return np.clip((np.array(values) - zero) / (one - zero), 0, 1)
