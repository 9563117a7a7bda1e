"""Runs the extractors of one backbone on one shard.

It goes case by case, and hands an extractor all generators' clips of a case at once, so that their ground truth is
decoded only once.
"""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from worldgauge.backbones.models import Models, read_weights
from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.abilities import Features
from worldgauge.benchmarks.features import FeatureEntry, FeatureJob, FeatureSpec
from worldgauge.benchmarks.memobench.data import MemoCase
from worldgauge.benchmarks.memobench.group import Context, Extractor, Options, Task
from worldgauge.benchmarks.memobench.settings import Selection
from worldgauge.benchmarks.shards import Shard, read_shards
from worldgauge.errors import ClipError
from worldgauge.io.recent import Recent
from worldgauge.settings.root import Settings
from worldgauge.versions.computation import made_with

log = logging.getLogger(__name__)


class MemoBenchFeatures(Features[MemoCase]):
    def weights(self, settings: Settings) -> dict[str, Source]:
        return Selection(settings).weights

    def weightless_backbones(self, settings: Settings) -> list[str]:
        return [extractor.backbone for extractor in Selection(settings).extractors if not extractor.weights]

    def specs(self, settings: Settings, shard: Shard[MemoCase], models: Models) -> Iterator[FeatureSpec]:
        """All that `extract_shard` would look for in the store, with a GPU or without."""
        options = Selection(settings).options
        on_cpu, on_gpu = Selection(settings.on_device("cpu")), Selection(settings.on_device("cuda"))
        extractors = {*on_cpu.extractors, *on_gpu.extractors}
        for name in shard.cases:
            for task in case_tasks(shard, name, options).values():
                for extractor in extractors:
                    with suppress(ClipError):  # then it has no feature
                        if spec := _spec(extractor, task, models):
                            yield spec


def extract_shard(
    settings: Settings,
    backbone: str,
    shard_files: Sequence[Path],
    weight_files: Sequence[Path],
    output: Path,
    threads: int,
) -> None:
    models = Models(settings.backbones, read_weights(weight_files), threads)
    extract_with(settings, backbone, shard_files, models, Recent(), output)


def extract_with(
    settings: Settings, backbone: str, shard_files: Sequence[Path], models: Models, recent: Recent, output: Path
) -> None:
    import cv2

    cv2.setNumThreads(models.threads)
    selection, store = Selection(settings), settings.store()
    extractors = selection.extractors_on(backbone)
    shard = read_shards(shard_files, MemoCase)
    tasks_by_case = [case_tasks(shard, name, selection.options) for name in shard.cases]
    features, clip_count = [extractor.feature for extractor in extractors], sum(map(len, tasks_by_case))
    job = FeatureJob(f"{backbone} features, shard {output.stem}", features, clip_count, store, models)
    with ThreadPoolExecutor(models.threads) as pool:
        for tasks in tasks_by_case:
            scratch: dict[Any, Any] = {}
            for extractor in extractors:
                identity = [extractor.feature, asdict(made_with(extractor.extract)), models.identity(extractor.weights)]
                context = Context(
                    selection.options, settings.media, store, models, pool, extractor.request, identity, scratch, recent
                )
                for generator, entry in _entries(job, extractor, tasks, context):
                    job.add(extractor.feature, generator, tasks[generator].case.id, entry)
    job.write(output)


def case_tasks(shard: Shard[MemoCase], name: str, options: Options) -> dict[str, Task]:
    """By generator, for the usable clips of one case."""
    tasks = {}
    for generator in shard.generators:
        clip = shard.clips[generator][name]
        if clip.ok:
            tasks[generator] = Task(shard.cases[name], clip, shard.references[name], options)
    return tasks


def _spec(extractor: Extractor, task: Task, models: Models) -> FeatureSpec | None:
    """None where the feature does not apply. Raises ClipError if the case lacks what it needs."""
    request = extractor.request(task)
    if request is None:
        return None
    depends_on = [models.identity(extractor.weights), task.clip.digest, request]
    return FeatureSpec((extractor.feature,), made_with(extractor.extract), depends_on, task.clip, task.truth)


def _entries(
    job: FeatureJob, extractor: Extractor, tasks: dict[str, Task], context: Context
) -> Iterator[tuple[str, FeatureEntry]]:
    """Each generator's entry for one case: first those that need no work, and then the others as they are made."""
    specs: dict[Task, FeatureSpec] = {}
    waiting: dict[str, list[str]] = {}  # generators by key, since those with the same clip share one
    for generator, task in tasks.items():
        try:
            spec = _spec(extractor, task, context.models)
        except ClipError as error:
            yield generator, FeatureEntry(error=str(error))
            continue
        if spec is None:
            yield generator, FeatureEntry()
        elif entry := job.look_up(spec):
            yield generator, entry
        elif spec.key in waiting:
            waiting[spec.key].append(generator)
        else:
            specs[task], waiting[spec.key] = spec, [generator]
    if not specs:
        return  # without calling the extractor, which would load its model
    for task, result in extractor.extract(list(specs), context):
        entry = job.keep(specs[task], result, context.parts)
        if entry.error:
            log.warning("%s: %s", task.clip.path, entry.error)
        for generator in waiting[specs[task].key]:
            yield generator, entry
