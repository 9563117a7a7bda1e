"""Computes one backbone's features for one shard, taking from the store whatever is already there."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2

from worldgauge.backbones.models import Models, read_weights
from worldgauge.benchmarks.features import Entries, FeatureEntry, Versions, store_entry, stored_entry, write_features
from worldgauge.benchmarks.memobench.data import Case
from worldgauge.benchmarks.memobench.group import Context, Extractor, Options, Task
from worldgauge.benchmarks.memobench.settings import Selection
from worldgauge.benchmarks.shards import Shard, read_shards
from worldgauge.errors import ClipError
from worldgauge.io.hashing import digest
from worldgauge.progress import Progress
from worldgauge.settings.root import Settings
from worldgauge.versions.computation import MadeWith, made_with

log = logging.getLogger(__name__)


def extract_shard(
    settings: Settings,
    backbone: str,
    shard_files: Sequence[Path],
    weight_files: Sequence[Path],
    output: Path,
    threads: int,
) -> None:
    selection = Selection(settings)
    extractors = selection.extractors_on(backbone)
    models = Models(settings.backbones, read_weights(weight_files), threads)
    cv2.setNumThreads(threads)
    shard = read_shards(shard_files, Case)
    tasks_by_case = {name: tasks_of(shard, name, selection.options) for name in shard.cases}
    total = len(extractors) * sum(len(tasks) for tasks in tasks_by_case.values())
    progress = Progress(f"{backbone} features, shard {output.stem}", total)
    features: Entries = {extractor.feature: {} for extractor in extractors}
    computed = 0
    with ThreadPoolExecutor(threads) as pool:
        for name, tasks in tasks_by_case.items():
            scratch: dict[Any, Any] = {}
            for extractor in extractors:
                identity = _identity(extractor, made_with(extractor.request, extractor.extract), models)
                context = Context(selection.options, settings.media, settings.store(), models, pool, identity, scratch)
                entries, newly_computed = _entries(extractor, tasks, context, progress)
                computed += newly_computed
                for generator, entry in entries.items():
                    features[extractor.feature].setdefault(generator, {})[name] = entry
    log.info("%s features, shard %s: %d computed, %d reused", backbone, output.stem, computed, total - computed)
    write_features(output, features)


def feature_keys(settings: Settings, shard: Shard[Case], models: Models, versions: Versions) -> Iterator[str]:
    """Of the features that `extract_shard` would look for, with a GPU or without."""
    selection = Selection(settings)
    tasks = [task for name in shard.cases for task in tasks_of(shard, name, selection.options).values()]
    for extractor in {each for device in ("cpu", "cuda") for each in Selection(settings.on_device(device)).extractors}:
        for version in versions(made_with(extractor.request, extractor.extract)):
            for task in tasks:
                with suppress(ClipError):  # then it has no feature
                    yield _key(_identity(extractor, version, models), task, extractor.request(task))


def _identity(extractor: Extractor, version: MadeWith, models: Models) -> list[Any]:
    return [extractor.feature, asdict(version), models.identity(extractor.weights)]


def _key(identity: list[Any], task: Task, request: object) -> str:
    return digest([identity, task.clip.digest, request])


def tasks_of(shard: Shard[Case], name: str, options: Options) -> dict[str, Task]:
    """By generator, for the usable clips of one case."""
    tasks = {}
    for generator in shard.generators:
        clip = shard.clips[generator][name]
        if clip.ok:
            tasks[generator] = Task(shard.cases[name], clip, shard.references[name], options)
    return tasks


def _entries(
    extractor: Extractor, tasks: dict[str, Task], context: Context, progress: Progress
) -> tuple[dict[str, FeatureEntry], int]:
    """Each generator's entry for one case, and how many had to be computed."""
    entries: dict[str, FeatureEntry] = {}
    waiting: dict[str, list[str]] = {}  # by key, since generators with the same clip share one
    for generator, task in tasks.items():
        entry_or_key = _look_up(extractor, task, context)
        if isinstance(entry_or_key, str):
            waiting.setdefault(entry_or_key, []).append(generator)
        else:
            entries[generator] = entry_or_key
            progress.advance()
    if not waiting:
        return entries, 0
    keys = {tasks[generators[0]]: key for key, generators in waiting.items()}
    for task, result in extractor.extract(list(keys), context):
        entry = _keep(extractor, task, keys[task], result, context)
        for generator in waiting[keys[task]]:
            entries[generator] = entry
            progress.advance()
    return entries, len(keys)


def _look_up(extractor: Extractor, task: Task, context: Context) -> FeatureEntry | str:
    """The entry if it needs no work, or else the key to store it under."""
    try:
        request = extractor.request(task)
    except ClipError as error:
        return FeatureEntry(error=str(error))
    if request is None:
        return FeatureEntry()
    key = _key(context.identity, task, request)
    return stored_entry(context.store, key) or key


def _keep(extractor: Extractor, task: Task, key: str, result: object, context: Context) -> FeatureEntry:
    task.clip.require_unchanged()
    task.truth.require_unchanged()
    if isinstance(result, ClipError):
        log.warning("%s: %s", task.clip.path, result)
        return FeatureEntry(error=str(result))
    entry = FeatureEntry(
        values=result,
        device=context.models.device_used,
        made_with=made_with(extractor.request, extractor.extract),
        key=key,
        parts=sorted(context.parts),
    )
    store_entry(context.store, entry)
    return entry
