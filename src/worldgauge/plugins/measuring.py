"""Calls the plugins' metrics on the clips of one shard, and says plainly where a plugin goes wrong."""

import logging
import math
import numbers
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.features import FeatureJob, FeatureSpec
from worldgauge.benchmarks.shards import Shard, read_shards
from worldgauge.errors import ClipError, MachineFault, UserError, blaming_machine
from worldgauge.io.hashing import digest
from worldgauge.media.clip import ProbedClip
from worldgauge.media.decode import read_frames
from worldgauge.plugins.loading import (
    LoadedFunction,
    LoadedMetric,
    PluginContent,
    defined_names,
    describe_failure,
    env_content,
    load_metrics,
    plugin_content,
)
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
    """A clip to measure."""

    generator: str
    id: str
    clip: ProbedClip
    reference: ProbedClip | None
    prompt: str


def measure_shard(settings: Settings, benchmark: AnyBenchmark, shard_files: list[Path], output: Path) -> None:
    measure_with(settings, benchmark, shard_files, load_metrics(settings.plugins, benchmark.metric_set), output)


def measure_with(
    settings: Settings, benchmark: AnyBenchmark, shard_files: list[Path], metrics: list[LoadedMetric], output: Path
) -> None:
    versions = {each.metric.id: version_of(each.content, settings) for each in metrics}
    subjects = _subjects(benchmark, read_shards(shard_files, benchmark.case_type))
    label = f"Plugins on {benchmark.metric_set.name}, shard {output.stem}"
    job = FeatureJob(label, list(versions), len(subjects), settings.store())
    for subject in subjects:
        for loaded in metrics:
            name = loaded.metric.id
            entry = job.get(_spec(name, versions[name], subject), partial(_measure, loaded, subject, settings.media))
            job.add(name, subject.generator, subject.id, entry)
    job.write(output)
    for name, by_generator in job.entries.items():
        if all(entry.values is None for by_clip in by_generator.values() for entry in by_clip.values()):
            log.warning("%s: %s gave no value for any clip", label, name)


def plugin_specs(settings: Settings, benchmark: AnyBenchmark, shard: Shard[Any]) -> Iterator[FeatureSpec]:
    """All that `measure_shard` could look for in the store. The plugins are read, not run."""
    subjects = _subjects(benchmark, shard)
    for file in map(Path, settings.plugins):
        version = version_of(plugin_content(file), settings)
        for name in defined_names(file):
            yield from (_spec(name, version, subject) for subject in subjects)


def _subjects(benchmark: AnyBenchmark, shard: Shard[Any]) -> list[_Subject]:
    subjects = []
    for generator in shard.generators:
        if not benchmark.is_unranked(generator):
            own = shard.of_generator(generator)
            for name, clip in own.usable.items():
                subjects.append(_Subject(generator, name, clip, own.reference(name), own.case(name).prompt))
    return subjects


def version_of(content: PluginContent, settings: Settings, clip_type: type = PluginClip) -> MadeWith:
    decoder = made_with(clip_type)
    code = digest([content.sha256, decoder.code, *env_content(settings.plugin_env)])[:16]
    return MadeWith(code, decoder.packages | content.packages)


def _spec(metric: str, version: MadeWith, subject: _Subject) -> FeatureSpec:
    depends_on = [subject.clip.digest, subject.reference.digest if subject.reference else None, subject.prompt]
    return FeatureSpec(("plugin", metric), version, depends_on, subject.clip, subject.reference)


def _measure(loaded: LoadedMetric, subject: _Subject, limits: MediaSettings) -> float | None:
    truth = PluginClip(subject.reference, limits, subject.prompt) if subject.reference else None
    about = f"clip {subject.id} of {subject.generator} ({subject.clip.path})"
    return value_of(loaded, PluginClip(subject.clip, limits, subject.prompt, truth), about)


def value_of(loaded: LoadedFunction, clip: PluginClip, about: str) -> float | None:
    """`about` names the clip in messages."""
    try:
        returned = _call(loaded, clip)
    except (ClipError, UserError):  # these come from decoding, not from the plugin
        raise
    except (Exception, SystemExit) as error:
        where, what = describe_failure(loaded.file, error)
        raise UserError(
            f"{where}: {loaded.name} failed on {about}: {what}\n"
            "Mend the plugin, or have it return None for a clip that it does not apply to."
        ) from None
    return _as_value(returned, f"{loaded.file}: for {about}, {loaded.name}")


def _call(loaded: LoadedFunction, clip: PluginClip) -> object:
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
