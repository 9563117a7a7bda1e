"""Computes the plugins' metrics for one shard, taking from the store whatever is already there."""

import logging
import math
import numbers
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.features import Entries, FeatureEntry, Versions, store_entry, stored_entry, write_features
from worldgauge.benchmarks.shards import Shard, read_shards
from worldgauge.errors import ClipError, MachineFault, UserError, blaming_machine
from worldgauge.io.hashing import digest
from worldgauge.io.store import Store
from worldgauge.media.clip import ProbedClip
from worldgauge.media.decode import read_frames
from worldgauge.plugins.loading import (
    LoadedMetric,
    PluginContent,
    defined_names,
    describe_failure,
    env_content,
    load_metrics,
    plugin_content,
)
from worldgauge.progress import Progress
from worldgauge.settings.root import MediaSettings, Settings
from worldgauge.versions.computation import MadeWith, made_with

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PluginClip:
    """Fulfils `worldgauge.Clip`. It offers nothing that is not part of a stored value's key."""

    _clip: ProbedClip
    _limits: MediaSettings
    prompt: str
    truth: "PluginClip | None" = None

    @property
    def fps(self) -> float:
        return self._clip.rate

    def frames(self) -> Iterator[np.ndarray]:
        return (frame for _, frame in read_frames(self._clip, self._limits))


@dataclass(frozen=True)
class _Subject:
    generator: str
    name: str
    clip: ProbedClip
    reference: ProbedClip | None
    prompt: str


def measure_shard(settings: Settings, benchmark: AnyBenchmark, shard_files: list[Path], output: Path) -> None:
    metrics = load_metrics(settings.plugins, benchmark.metric_set)
    shard = read_shards(shard_files, benchmark.case_type)
    subjects, env = _subjects(benchmark, shard), env_content(settings.plugin_env)
    label = f"Plugins on {benchmark.metric_set.name}, shard {output.stem}"
    total, computed = len(subjects) * len(metrics), 0
    progress = Progress(label, total)
    entries: Entries = {each.metric.id: {} for each in metrics}
    for subject in subjects:
        for each in metrics:
            version = _version(each.content, env)
            entry = stored_entry(settings.store(), _key(each.metric.id, version, subject))
            if entry is None:
                entry = _measure(each, version, subject, settings.media, settings.store())
                computed += 1
            entries[each.metric.id].setdefault(subject.generator, {})[subject.name] = entry
            progress.advance()
    log.info("%s: %d computed, %d reused", label, computed, total - computed)
    for name, by_generator in entries.items():
        if all(entry.values is None for by_clip in by_generator.values() for entry in by_clip.values()):
            log.warning("%s: %s gave no value for any clip", label, name)
    write_features(output, entries)


def plugin_keys(settings: Settings, benchmark: AnyBenchmark, shard: Shard[Any], versions: Versions) -> Iterator[str]:
    """Of the values that `measure_shard` would look for."""
    subjects = _subjects(benchmark, shard)
    for file in map(Path, settings.plugins):
        names = defined_names(file)
        for version in versions(_version(plugin_content(file), env_content(settings.plugin_env))):
            yield from (_key(name, version, subject) for name in names for subject in subjects)


def _subjects(benchmark: AnyBenchmark, shard: Shard[Any]) -> list[_Subject]:
    subjects = []
    for generator in shard.generators:
        if not benchmark.is_unranked(generator):
            own = shard.of_generator(generator)
            for name, clip in own.usable.items():
                subjects.append(_Subject(generator, name, clip, own.reference(name), own.case(name).prompt))
    return subjects


def _version(content: PluginContent, env: list[str]) -> MadeWith:
    decoder = made_with(PluginClip)
    return MadeWith(digest([content.sha256, decoder.code, *env])[:16], decoder.packages | content.packages)


def _key(metric: str, version: MadeWith, subject: _Subject) -> str:
    reference = subject.reference.digest if subject.reference else None
    return digest(["plugin", metric, asdict(version), subject.clip.digest, reference, subject.prompt])


def _measure(
    loaded: LoadedMetric, version: MadeWith, subject: _Subject, limits: MediaSettings, store: Store
) -> FeatureEntry:
    truth = PluginClip(subject.reference, limits, subject.prompt) if subject.reference else None
    about = f"clip {subject.name} of {subject.generator} ({subject.clip.path})"
    try:
        returned = _call(loaded, PluginClip(subject.clip, limits, subject.prompt, truth))
    except ClipError as error:
        return FeatureEntry(error=str(error))
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        where, what = describe_failure(Path(loaded.metric.file), error)
        raise UserError(
            f"{where}: {loaded.metric.id} failed on {about}: {what}\n"
            "Mend the plugin, or have it return None for a clip that it does not apply to."
        ) from None
    value = _as_value(returned, f"{loaded.metric.file}: for {about}, {loaded.metric.id}")
    subject.clip.require_unchanged()
    if subject.reference:
        subject.reference.require_unchanged()
    entry = FeatureEntry(values=value, made_with=version, key=_key(loaded.metric.id, version, subject))
    store_entry(store, entry)
    return entry


def _call(loaded: LoadedMetric, clip: PluginClip) -> object:
    """A plugin may catch a fault of the machine. What it then returns or raises rests on part of the frames."""
    earlier = len(MachineFault.causes)
    try:
        with blaming_machine():
            return loaded.function(clip)
    finally:
        if len(MachineFault.causes) > earlier:
            raise MachineFault(MachineFault.causes[earlier])


def _as_value(returned: object, who: str) -> float | None:
    """NumPy's and torch's scalars count as numbers, and NaN as None."""
    if getattr(returned, "ndim", None) == 0 and hasattr(returned, "item"):
        returned = returned.item()
    if returned is None:
        return None
    if not isinstance(returned, numbers.Real):
        raise UserError(f"{who} returned a {type(returned).__name__}, where one number or None is expected.")
    if math.isinf(returned):
        raise UserError(f"{who} returned infinity, which cannot be averaged.")
    return None if math.isnan(returned) else float(returned)
