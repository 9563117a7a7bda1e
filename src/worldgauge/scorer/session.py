"""Takes one clip through the workflow's stages, and keeps the tables, models and plugins for the next."""

import os
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from worldgauge.backbones.fetch import Weights, fetch
from worldgauge.backbones.gpus import planned_device
from worldgauge.backbones.models import Models
from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.abilities import ClipJob
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.listing import REFERENCE, Listing, Slot
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import CheckReport, GeneratorClips, Shard
from worldgauge.errors import UserError, some_of
from worldgauge.io.outputs import read_csv
from worldgauge.io.recent import Recent
from worldgauge.io.records import read_record, write_record
from worldgauge.media.discovery import id_key
from worldgauge.plugins.loading import LoadedMetric, require_free_names, run_plugins
from worldgauge.plugins.measuring import measure_with
from worldgauge.plugins.scores import PluginScores, write_plugin_scores
from worldgauge.scorer.judges import Judges
from worldgauge.scorer.messages import Request, Scores, Setup
from worldgauge.scorer.own_store import RecentStore, with_store
from worldgauge.scoring.aggregate import scorecard_of
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.settings.root import Settings
from worldgauge.stages.generator_inputs import ANY_GENERATOR, before_any_video
from worldgauge.stages.probing import probe_slots
from worldgauge.stages.weight_files import require_available

MOST_THREADS = 4  # as the rules have
RECENT_BYTES = 512 * 2**20  # the shrunk frames of about nine ground truths


class Session:
    def __init__(self, setup: Setup) -> None:
        given = validate(setup.config)
        self._given = given.on_device(planned_device(given.backbones.device))
        self._store = RecentStore(setup.folder / "store", given.store())
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._threads = min(MOST_THREADS, cores or 1)
        self._recent = Recent(RECENT_BYTES)
        self._judges = Judges(setup.folder)
        self._listed: dict[str, tuple[Settings, Listing[Any]]] = {}  # by target
        self._weights: dict[Source, Weights] = {}
        self._models: list[Models] = []

    def score(self, request: Request) -> Scores:
        benchmark, folder = BENCHMARKS[request.target], request.video.parent
        settings, listing = self._listing_of(benchmark)
        shard = self._probed(settings, listing, request)
        own = shard.of_generator(ANY_GENERATOR)
        [clip] = own.clips.values()
        if not clip.ok:
            raise _nothing_scored(request, clip.reason)
        require_free_names(self._plugins, benchmark.metric_set)
        models, clips = self._models_for(settings, benchmark), folder / "clips.json"
        ask_judge = partial(self._judges.ask, settings, benchmark, clips, models)
        job = ClipJob(folder, folder / "shard.json", clips, folder / "check.json", models, self._recent, ask_judge)
        shard.write(job.shard)
        own.write(job.clips)
        write_record(job.check, CheckReport("", [], 0, listing.folders, {}, [], []))
        evaluation = benchmark.evaluate_clip(settings, job)
        evaluation = benchmark.scorecards.combine(settings, ANY_GENERATOR, {ANY_GENERATOR: evaluation})
        if self._plugins:
            _add_plugin_scores(settings, benchmark, self._plugins, job, evaluation)
        scores = _scores(benchmark, evaluation, own)
        failure = "; ".join(evaluation.failed.values())
        if not scores:
            raise _nothing_scored(request, failure or "; ".join(dict.fromkeys(scores.unscored.values())))
        if failure and settings.strict:
            raise UserError(f"`strict` is set, and {request.target} {request.case} is unscored in part: {failure}.")
        return scores

    def close(self) -> None:
        self._judges.close()

    @cached_property
    def _plugins(self) -> list[LoadedMetric]:
        return run_plugins(self._given.plugins)

    def _listing_of(self, benchmark: AnyBenchmark) -> tuple[Settings, Listing[Any]]:
        """The settings have one generator, whose slots in the listing are all empty."""
        target = benchmark.target
        if target not in self._listed:
            settings = with_store(before_any_video(self._given, target), self._store)
            if benchmark.generator_inputs and not benchmark.generator_inputs.is_enabled(settings):
                raise UserError(f"The config names no cases for {target}. Give its data under the key `{target}`.")
            if benchmark.is_judged(settings):
                settings.require_judge(target)
            self._listed[target] = settings, benchmark.listing(settings)
        return self._listed[target]

    def _probed(self, settings: Settings, listing: Listing[Any], request: Request) -> Shard[Any]:
        slot = replace(_slot_of(listing, request), paths=(str(request.video),))
        references = [each for each in listing.slots if each.owner == REFERENCE and each.case == slot.case]
        shard = probe_slots(settings, listing, [*references, slot], self._threads)
        if not request.has_rate:  # the file needs one, but a folder of frames has none
            clips = shard.clips[ANY_GENERATOR]
            clips[slot.id] = replace(clips[slot.id], fps=None)
        return shard

    def _models_for(self, settings: Settings, benchmark: AnyBenchmark) -> Models:
        """Benchmarks share their models, unless they name different weights for one, as for the embedded judge."""
        sources = benchmark.weights(settings)
        plain = {name: replace(source, needed_by="") for name, source in sources.items()}
        if new := {name: source for name, source in sources.items() if plain[name] not in self._weights}:
            require_available(settings, benchmark.target, new, uses_conda=False)
            self._weights |= {plain[name]: fetch(source) for name, source in new.items()}
        weights = {name: self._weights[source] for name, source in plain.items()}
        for models in self._models:
            if all(models.weights.get(name, own) == own for name, own in weights.items()):
                models.weights = {**models.weights, **weights}
                return models
        self._models.append(Models(settings.backbones, weights, self._threads))
        return self._models[-1]


def _slot_of(listing: Listing[Any], request: Request) -> Slot:
    """By the id of a video or of its case, in any spelling that a file's name could have."""
    slots = [slot for slot in listing.slots if slot.owner == ANY_GENERATOR]
    exact = [slot for slot in slots if slot.id == request.case]
    alike = [slot for slot in slots if id_key(request.case) in (id_key(slot.id), id_key(slot.case))]
    if not alike:
        known = some_of([slot.id for slot in slots])
        raise UserError(f"{request.target} has no id {request.case!r} among the config's cases, which are {known}.")
    return (exact or alike)[0]


def _add_plugin_scores(
    settings: Settings, benchmark: AnyBenchmark, plugins: list[LoadedMetric], job: ClipJob, evaluation: Evaluation
) -> None:
    declared, features, table, scores = (
        job.folder / "plugins" / name for name in ("metrics", "values", "csv", "scores")
    )
    write_record(declared, [each.metric for each in plugins])
    measure_with(settings, benchmark, [job.shard], plugins, features)
    write_plugin_scores(benchmark, declared, job.clips, [features], table, scores)
    read_record(scores, PluginScores).add_to(evaluation)
    [row] = read_csv(table)
    if row["error"]:
        evaluation.fail(row["id"], row["error"])


def _scores(benchmark: AnyBenchmark, evaluation: Evaluation, own: GeneratorClips[Any]) -> Scores:
    """Those of the scorecard of a run with this one case."""
    metric_set = benchmark.metric_set.with_plugins(evaluation.provenance.plugins)
    card = scorecard_of(metric_set, ANY_GENERATOR, evaluation)
    failures = list(evaluation.failed.values())
    scores = Scores()
    scores.unscored = {}
    for name, score in card.metrics.per_metric.items():
        if score.raw_score is not None:
            scores[name] = score.raw_score
        elif not metric_set.metrics[name].describes_judge:
            scores.unscored[name] = evaluation.unavailable.get(name) or "; ".join(failures) or str(score.reason)
    [(name, clip)] = own.clips.items()
    looks = [f"it is {clip.flag}"] if clip.flag else []
    scores.warnings = [*failures, *looks, *(caveat.text for caveat in own.caveats(name))]
    return scores


def _nothing_scored(request: Request, reason: str) -> UserError:
    return UserError(f"Nothing could be scored for {request.target} {request.case}: {reason}.")
