"""Judges one generator's videos on one benchmark."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from worldgauge.backbones.fetch import fetch
from worldgauge.backbones.models import Models, read_weights
from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.judge_records import FORMAT, Assignment, JudgeDescription, JudgeFolder
from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.io.records import write_record
from worldgauge.judge.description import embedded_source, judge_weights
from worldgauge.judge.protocol import is_same_model
from worldgauge.judge.server import JudgeServer
from worldgauge.judge.session import Session, session
from worldgauge.judge.wrapper import Judge
from worldgauge.scoring.provenance import JudgeIdentity, plain_model_name
from worldgauge.settings.judge import OPERATIONAL_KEYS, Role
from worldgauge.settings.root import Settings


@dataclass(frozen=True)
class Means:
    """What a job has to judge with."""

    threads: int = 1
    role: Role = "judge"
    weight_files: Sequence[Path] = ()
    server: JudgeServer | None = None


def judge_videos(
    settings: Settings,
    benchmark: AnyBenchmark,
    clips_file: Path,
    feature_files: Sequence[Path],
    folder: JudgeFolder,
    means: Means,
) -> None:
    """`settings` are those of the judge in `means.role`."""
    own = read_generator_clips(clips_file, benchmark.case_type)
    models = judge_models(settings, benchmark.target, means)
    with session_for(settings, benchmark.target, means, models) as asking:
        assignments = list(benchmark.assignments(settings, own, asking.judge, feature_files))
        tasks = tasks_of(asking.judge, own.generator, assignments)
        again = " again" if means.role == "second_judge" else ""
        results = iter(asking.run(tasks, f"Judging {own.generator}{again} on {benchmark.scheme.name}"))
    for assignment in assignments:
        own_results = list(islice(results, len(assignment.tasks)))
        folder.write(assignment.protocol, assignment.id, assignment.finish(own_results))
    write_record(folder.description_file, _description(settings, benchmark, assignments, models, asking.judge))


def judge_models(settings: Settings, target: str, means: Means) -> Models:
    """Weights that no file names are looked up here: the audit's, and a second judge's, which its rule has fetched."""
    weights = read_weights(means.weight_files)
    weights |= {name: fetch(source) for name, source in judge_weights(settings, target).items() if name not in weights}
    return Models(settings.backbones, weights, means.threads, settings.run_state().encoded_frames)


def session_for(settings: Settings, target: str, means: Means, models: Models) -> AbstractContextManager[Session]:
    config, ledger = settings.judge_of(target), settings.run_state().spending_file(means.role)
    return session(config, model_key(settings, target), settings.store(), ledger, settings.media, models, means.server)


def tasks_of(judge: Judge, generator: str, assignments: Iterable[Assignment]) -> list[Callable[[], Any]]:
    return [partial(judge.on_item, f"{generator}/{each.id}", task) for each in assignments for task in each.tasks]


def model_name(settings: Settings, target: str) -> str:
    config = settings.judge_of(target)
    if config.provider == "embedded":
        return embedded_source(settings, config).origin
    return config.model or ""


def model_key(settings: Settings, target: str) -> str:
    """What stands for the model in the keys of answers. A local folder counts by its content."""
    source = judge_weights(settings, target).get("smolvlm")
    if source is None:
        return model_name(settings, target)
    weights = fetch(source).sha256 if source.path else source.name_in_keys
    return f"{weights} {settings.backbones.precision}"


def _description(
    settings: Settings, benchmark: AnyBenchmark, assignments: list[Assignment], models: Models, judge: Judge
) -> JudgeDescription:
    model, prompts = model_name(settings, benchmark.target), benchmark.prompts(settings)
    deviations = list(benchmark.judge_deviations(settings, model))
    if prompts.replaced:
        deviations.append(f"The prompt(s) {', '.join(prompts.replaced)} are the user's own files.")
    named = {each or model: sorted(judge.answered_by[each or model]) for each in benchmark.judging_models(settings)}
    for asked, names in named.items():
        if others := [name for name in names if not is_same_model(name, asked)]:
            deviations.append(f"The replies name {', '.join(others)} as their model, where {asked} was asked.")
    identity = settings.judge_of(benchmark.target).model_dump(exclude={"skip", *OPERATIONAL_KEYS}, exclude_none=True)
    identity |= {"model": model, **_who_answered(model, named)}
    if "smolvlm" in models.weights:
        identity["revision"] = models.weights["smolvlm"].revision
    items: dict[str, list[str]] = {}
    for assignment in assignments:
        items.setdefault(assignment.protocol, []).append(assignment.id)
    return JudgeDescription(
        format=FORMAT,
        judge=JudgeIdentity(**identity),
        protocol=settings.protocol_of(benchmark.target),
        prompts=prompts.hashes,
        deviations=deviations,
        why_no_verdict=judge.why_no_verdict,
        items=items,
    )


def _who_answered(model: str, named: dict[str, list[str]]) -> dict[str, Any]:
    """`named` is by the model that was asked. `answered_by` holds two models only if they shared a kind of request.

    A rating model has requests of its own. It is recorded like a setting, by a name that outlasts a snapshot.
    """
    first, *others = [names for names in named.values() if names] or [[]]
    mixed = [name for names in others if len(set(map(plain_model_name, names))) > 1 for name in names]
    rating = {plain_model_name(name) for asked, names in named.items() if asked != model for name in names or [asked]}
    return {"answered_by": sorted({*first, *mixed})} | ({"rated_by": sorted(rating)} if rating else {})
