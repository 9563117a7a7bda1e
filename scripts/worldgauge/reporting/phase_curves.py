"""Per-frame values on one time axis, on which each phase has the same length in every clip."""

from collections.abc import Sequence

import numpy as np

from worldgauge.benchmarks.contract import REFERENCE
from worldgauge.benchmarks.feature_files import read_features
from worldgauge.benchmarks.memobench.case import Case
from worldgauge.benchmarks.shards import Shard

TIMES = np.linspace(0, 3, 61)
CURVES = {"PSNR": "pixel", "SSIM": "pixel", "LPIPS": "lpips"}


def phase_curves(shard_files: Sequence[str], feature_files: Sequence[str]) -> dict[str, dict[str, np.ndarray]]:
    """By quantity and generator: the mean over clips at each of TIMES."""
    shard, features = Shard.read(shard_files), read_features(feature_files)
    curves: dict[str, dict[str, list[np.ndarray]]] = {}
    for quantity, feature in CURVES.items():
        for generator, entries in features.get(feature, {}).items():
            for name, values in ((name, entry["values"]) for name, entry in entries.items() if "values" in entry):
                truth = Case(**shard.cases[name]).phases(shard.clips[REFERENCE][name])
                phases = truth.scaled_to(shard.clips[generator][name].frames)
                by_pair = dict(zip(map(tuple, values["pairs"]), values[quantity], strict=True))
                per_frame = [by_pair[pair] for pair in phases.pairs(truth, "ALL")]
                frames = np.interp(TIMES, range(4), [0, phases.hidden, phases.reappear, phases.last])
                curves.setdefault(quantity, {}).setdefault(generator, []).append(
                    np.interp(frames, range(phases.frames), per_frame)
                )
    return {quantity: {name: np.mean(rows, axis=0) for name, rows in own.items()} for quantity, own in curves.items()}
