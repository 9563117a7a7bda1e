"""Applies a group's formula to one generator's features."""

from collections.abc import Sequence
from pathlib import Path

from worldgauge.benchmarks.feature_files import FeatureEntry, read_features, versions_of
from worldgauge.benchmarks.memobench.case import Case
from worldgauge.benchmarks.memobench.group import ClipFeatures, Columns, Group
from worldgauge.benchmarks.memobench.groups import GROUPS
from worldgauge.benchmarks.memobench.selection import Selection
from worldgauge.benchmarks.shards import GeneratorClips, read_generator_clips
from worldgauge.io.outputs import write_csv
from worldgauge.io.records import write_record
from worldgauge.scoring.provenance import FeatureVersions
from worldgauge.settings.root import Settings

KEY_COLUMNS = ("id", "scene", "data_type", "error", "device")


def write_group_table(
    settings: Settings, group: str, clips_file: Path, feature_files: Sequence[Path], table: Path, versions_file: Path
) -> None:
    own = read_generator_clips(clips_file, Case)
    features = read_features(feature_files, own.generator)
    names = [extractor.feature for extractor in Selection(settings).extractors_of(group)]
    entries = {feature: features[feature].get(own.generator, {}) for feature in names}
    rows = []
    for name, clip in own.clips.items():
        case = own.case(name)
        row: Columns = {"id": name, "scene": case.scene, "data_type": case.split, "error": clip.reason}
        if clip.ok:
            row |= _columns(GROUPS[group], own, name, {feature: entries[feature][name] for feature in names})
        rows.append(row)
    write_csv(table, rows, KEY_COLUMNS)
    versions: FeatureVersions = {feature: versions_of(by_clip.values()) for feature, by_clip in entries.items()}
    write_record(versions_file, versions)


def _columns(group: Group, own: GeneratorClips[Case], name: str, entries: dict[str, FeatureEntry]) -> Columns:
    assert group.formula
    if any(entry.values is None for entry in entries.values()):
        return {"error": "; ".join(entry.error for entry in entries.values() if entry.error)}
    truth_phases = own.case(name).phases(own.references[name])
    values = {feature: entry.values for feature, entry in entries.items()}
    features = ClipFeatures(values, truth_phases.scaled_to(own.clips[name].frames), truth_phases)
    first_entry = next(iter(entries.values()))
    return {"device": first_entry.device, **group.formula(features)}
