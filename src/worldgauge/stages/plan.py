"""Counts the judge requests that a run would still make. Nothing is sent, and no model is loaded.

The benchmarks' own tasks are run against a judge that only plans, so the count follows what a real run would ask.
"""

import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.judge_records import Assignment
from worldgauge.benchmarks.listing import REFERENCE
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import GeneratorClips, Shard, read_generator_clips
from worldgauge.errors import some_of
from worldgauge.io.hashing import digest
from worldgauge.judge.audit import render_scenes
from worldgauge.judge.batch import SentBatches
from worldgauge.judge.budget import Usage
from worldgauge.judge.client import Judge
from worldgauge.judge.model_identity import model_key, model_name
from worldgauge.judge.protocol import protocol_in_words
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.generators import is_control
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings
from worldgauge.stages.audit_judge import audit_tasks
from worldgauge.stages.generator_inputs import before_any_video

NO_PRICES = "set input_price and output_price for each judge, to see a cost"
STAND_IN = ProbedClip(frames=81, width=1280, height=720, fps=16)  # for a video that does not exist yet


def plan(
    settings: Settings,
    targets: Sequence[str],
    clip_files: Mapping[str, Sequence[Path]],
    feature_files: Mapping[str, Sequence[Path]],
) -> str:
    """The files are by target, and a benchmark without videos has none. What is not there yet gets a stand-in."""
    whole, judged = Plan(), []
    for target in targets:
        benchmark = BENCHMARKS[target]
        if target in clip_files:
            own_settings = settings
            owners = [read_generator_clips(path, benchmark.case_type) for path in clip_files[target]]
        else:
            own_settings = settings if settings.generators_of(target) else before_any_video(settings, target)
            owners = _without_videos(own_settings, benchmark)
        whole.videos_to_make += _missing(owners)
        if not benchmark.is_judged(own_settings):
            continue
        own_settings.require_judge(target)
        judged.append(target)
        features = [path for path in feature_files.get(target, []) if path.exists()]
        whole.add_benchmark(own_settings, benchmark, owners, features)
        if settings.second_judge:
            ranked = [own for own in owners if not (is_control(own.generator) or benchmark.is_unranked(own.generator))]
            whole.add_benchmark(own_settings.judged_by("second_judge"), benchmark, ranked, features, ", second judge")
    for benchmark in BENCHMARKS.values():
        if benchmark.compares_judges(settings):
            rated = _rated_clips(settings, benchmark, clip_files.get(f"{benchmark.target}_rated", []))
            for name in required(benchmark.judge_comparison).judges(settings):
                whole.add_compared_judge(settings, benchmark, name, rated)
    if settings.audit and judged:
        whole.add_audit(settings, judged)
    return whole.in_words()


class Plan:
    """The requests still to make, added up. `counts_missing` includes those about videos that do not exist yet."""

    def __init__(self, counts_missing: bool = True) -> None:
        self.usage, self.videos_to_make = Usage(), 0
        self._counts_missing = counts_missing
        self._unpriced: list[str] = []
        self._lines: list[str] = []

    def add_benchmark(
        self,
        settings: Settings,
        benchmark: AnyBenchmark,
        owners: Sequence[GeneratorClips[Any]],
        features: Sequence[Path],
        suffix: str = "",
    ) -> None:
        assign = partial(required(benchmark.judging).assignments, settings, feature_files=features)
        self._add(settings, benchmark.target, benchmark.metric_set.name + suffix, owners, assign)

    def add_compared_judge(
        self, settings: Settings, benchmark: AnyBenchmark, name: str, rated: GeneratorClips[Any]
    ) -> None:
        comparison, title = required(benchmark.judge_comparison), f"{benchmark.target}.judges.{name}"
        if not isinstance(comparison.judges(settings)[name], JudgeSettings):
            self._lines.append(f"  {title}: a reward function, which asks no judge")
            return
        settings = comparison.judged_by(settings, name)
        self._add(settings, benchmark.target, title, [rated], partial(comparison.assignments, settings))

    def _add(
        self,
        settings: Settings,
        target: str,
        name: str,
        owners: Sequence[GeneratorClips[Any]],
        assign: Callable[[GeneratorClips[Any], Judge], Iterable[Assignment]],
    ) -> None:
        judge, model = _planning_judge(settings, target), model_name(settings, target)
        config, sent, lines = judge.settings, _keys_in_batches(judge), self._lines

        def count(generators: Iterable[GeneratorClips[Any]]) -> Usage:
            counted, usage = set(judge.pending), Usage()
            for own in generators:
                for assignment in assign(own, judge):
                    for task in assignment.tasks_for(judge, own.generator):
                        task()
            for key in judge.pending.keys() - counted - sent:
                usage.add(judge.pending[key])
            self.usage.add(usage)
            return usage

        missing = _missing(owners) if self._counts_missing else 0
        if any(own.usable for own in owners) or not missing:
            usage = count(owners)
            answered = f"{len(judge.reused)} already answered"
            lines.append(f"  {name}: {usage.requests} request(s) to {model}, {answered}; {_in_words(config, usage)}")
        if missing:
            usage = count(map(_filled_in, owners))
            later = f"once {missing} missing video(s) exist"
            lines.append(f"  {name}: {usage.requests} request(s) to {model} {later}; {_in_words(config, usage)}")
        if awaited := sent & judge.pending.keys():
            lines.append(f"    and {len(awaited)} in batches that are sent, and will be collected")
        lines.append(f"    {protocol_in_words(settings, target)}")
        if config.serve:
            lines.append("    on a server that the run starts")
        elif not config.is_embedded:
            lines.append(f"    at {config.url}" + (", in batches at half the price" if config.batch else ""))
        if not (_is_priced(config) or _is_free(config)):
            self._unpriced.append(name)

    def add_audit(self, settings: Settings, targets: Sequence[str]) -> None:
        pending: dict[str, Usage] = {}  # by key, since benchmarks that ask alike share their answers
        with tempfile.TemporaryDirectory() as scratch:
            scenes = render_scenes(Path(scratch), settings.store())
            for target in targets:
                judge = _planning_judge(settings, target)
                for task in audit_tasks(settings, BENCHMARKS[target], judge, scenes):
                    task()
                sent = _keys_in_batches(judge)
                pending |= {key: usage for key, usage in judge.pending.items() if key not in sent}
        for usage in pending.values():
            self.usage.add(usage)
        self._lines.append(f"  The audit: {len(pending)} request(s)")

    def in_words(self) -> str:
        to_make = f"{self.videos_to_make} video(s) still to generate"
        if not self._lines:
            return "Nothing in this config needs a judge." + (f" In total: {to_make}." if self.videos_to_make else "")
        cost = _cost(self.usage) if self.usage.cost else "free"
        if self._unpriced and self.usage.cost:
            cost += f", without {some_of(self._unpriced)}, for lack of input_price and output_price"
        elif self._unpriced:
            cost = NO_PRICES
        lines = ["Judge requests still to make:", *self._lines]
        lines.append(f"In total: {to_make}; {self.usage.requests} request(s); {_tokens(self.usage)}; {cost}")
        if self.videos_to_make:
            lines.append(
                "A video that does not exist yet counts as 5 s at 720p; a model without any, as one seed and step."
            )
        lines.append("Tokens are rough, and thinking can multiply the output. Retries and the probe are extra.")
        return "\n".join(lines)


def _planning_judge(settings: Settings, target: str) -> Judge:
    return Judge(settings.judge_of(target), model_key(settings, target), settings.store())


def _keys_in_batches(judge: Judge) -> set[str]:
    return {key for batch in SentBatches(judge.settings, judge.store).all() for key in batch.lines}


def _missing(owners: Iterable[GeneratorClips[Any]]) -> int:
    return sum(clip.status == "missing" for own in owners for clip in own.clips.values())


def _without_videos(settings: Settings, benchmark: AnyBenchmark) -> list[GeneratorClips[Any]]:
    listing = benchmark.listing(settings)
    shard = Shard[Any](cases=listing.cases)
    for slot in listing.slots:
        clip = _stand_in(slot.owner, slot.id) if slot.owner == REFERENCE else ProbedClip(status="missing")
        shard.clips.setdefault(slot.owner, {})[slot.id] = clip
        shard.case_of[slot.id] = slot.case
    for owner in filter(is_control, benchmark.clip_owners(settings)):
        generated = [name for name, case in listing.cases.items() if case.is_generated]
        shard.clips[owner] = {name: _stand_in(owner, name) for name in generated}
        shard.case_of |= {name: name for name in generated}
    return [shard.of_generator(owner) for owner in shard.generators]


def _rated_clips(settings: Settings, benchmark: AnyBenchmark, files: Sequence[Path]) -> GeneratorClips[Any]:
    """Those on which judges are compared with people. There is no file before any of them is downloaded."""
    if files:
        return read_generator_clips(files[0], benchmark.case_type)
    comparison = required(benchmark.judge_comparison)
    listing = comparison.listing(settings)
    clips = {slot.id: ProbedClip(status="missing") for slot in listing.slots}
    return GeneratorClips(comparison.owner, clips, {slot.id: slot.case for slot in listing.slots}, listing.cases, {})


def _filled_in(own: GeneratorClips[Any]) -> GeneratorClips[Any]:
    missing = {name: _stand_in(own.generator, name) for name, clip in own.clips.items() if clip.status == "missing"}
    return replace(own, clips=own.clips | missing)


def _stand_in(owner: str, name: str) -> ProbedClip:
    return replace(STAND_IN, digest=digest([owner, name]))


def _is_free(config: JudgeSettings) -> bool:
    return config.is_embedded or bool(config.serve)


def _is_priced(config: JudgeSettings) -> bool:
    return config.input_price is not None and config.output_price is not None


def _in_words(config: JudgeSettings, usage: Usage) -> str:
    if _is_priced(config):
        return f"{_tokens(usage)}; {_cost(usage)}"
    cost = "free" if _is_free(config) else NO_PRICES
    return f"{_tokens(usage)}; {cost}"


def _tokens(usage: Usage) -> str:
    return f"about {usage.input_tokens:,} input and {usage.output_tokens:,} output tokens"


def _cost(usage: Usage) -> str:
    if usage.saving <= 0:
        return f"costing about {_amount(usage.cost)}"
    return f"costing about {_amount(usage.cost)} cold, or {_amount(usage.cost - usage.saving)} with a warm prompt cache"


def _amount(cost: float) -> str:
    return f"{cost:.4f}" if cost < 1 else f"{cost:,.2f}"
