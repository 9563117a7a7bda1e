"""Applies a group's formula to stored features, and writes one CSV per generator."""

from collections.abc import Sequence
from typing import Any

from worldgauge.benchmarks.contract import REFERENCE
from worldgauge.benchmarks.feature_files import read_features
from worldgauge.benchmarks.memobench.case import Case
from worldgauge.benchmarks.memobench.formulas import FORMULAS
from worldgauge.benchmarks.memobench.groups import GROUP_FEATURES
from worldgauge.benchmarks.shards import Shard
from worldgauge.outputs import write_csv
from worldgauge.settings.root import Settings

KEY_COLUMNS = ("id", "scene", "data_type", "error", "device")


def write_group(settings: Settings, group: str, shard_files: Sequence[str], feature_files: Sequence[str]) -> None:
    shard, features = Shard.read(shard_files), read_features(feature_files)
    truths = shard.clips.pop(REFERENCE)
    for generator, clips in shard.clips.items():
        rows = []
        for name, clip in clips.items():
            case = Case(**shard.cases[name])
            row: dict[str, Any] = {"id": name, "scene": case.scene, "data_type": case.split, "error": clip.reason}
            if clip.ok:
                entries = {feature: features[feature][generator][name] for feature in GROUP_FEATURES[group]}
                row["error"] = "; ".join(entry["error"] for entry in entries.values() if "error" in entry)
                if all("values" in entry for entry in entries.values()):
                    truth = case.phases(truths[name])
                    values = {feature: entry["values"] for feature, entry in entries.items()}
                    row["device"] = entries[GROUP_FEATURES[group][0]]["device"]
                    row |= FORMULAS[group](values, truth.scaled_to(clip.frames), truth)
            rows.append(row)
        write_csv(settings.layout("memobench").metrics(generator, group), rows, KEY_COLUMNS)
