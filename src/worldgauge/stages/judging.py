"""Judges one generator's videos on one benchmark."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from worldgauge.backbones.fetch import fetch
from worldgauge.backbones.models import Models, read_weights
from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.judge_records import FORMAT, Assignment, JudgeDescription, JudgeFolder
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.errors import UserError
from worldgauge.io.records import write_record
from worldgauge.judge.audit_scenes import rendered
from worldgauge.judge.client import Judge
from worldgauge.judge.credentials import lacks_cap
from worldgauge.judge.identity import embedded_source, judge_weights
from worldgauge.judge.protocol import is_same_model
from worldgauge.judge.runner import Session, session
from worldgauge.judge.serve import JudgeServer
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
        assignments = list(required(benchmark.judging).assignments(settings, own, asking.judge, feature_files))
        tasks = tasks_of(asking.judge, own.generator, assignments)
        again = " again" if means.role == "second_judge" else ""
        results = iter(asking.run(tasks, f"Judging {own.generator}{again} on {benchmark.metric_set.name}"))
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
    model, prompts = model_name(settings, benchmark.target), required(benchmark.judging).prompts(settings)
    deviations = list(required(benchmark.judging).deviations(settings, model))
    if prompts.replaced:
        deviations.append(f"The prompt(s) {', '.join(prompts.replaced)} are the user's own files.")
    named = {
        each or model: sorted(judge.answered_by[each or model]) for each in required(benchmark.judging).models(settings)
    }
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


# MERGED: Fills the store with the answers for many generators in one job.
# MERGED: A served judge then starts once, and batches go out together instead of waiting for each other. Each generator's own
# MERGED: job finds its answers stored.
@dataclass(frozen=True)
class Inputs:
    clips: Sequence[Path]  # each generator's
    features: Sequence[Path]


@dataclass(frozen=True)
class SetUp:
    audited: Sequence[str]  # the targets, if the run covers `audit_file`
    audit_file: Path
    gpus: int
    server_log: Path


def judge_together(settings: Settings, role: Role, inputs: Mapping[str, Inputs], set_up: SetUp) -> None:
    """`inputs` are by target. Only what the run's targets cover is asked, and so paid for."""
    from worldgauge.stages.audit import audit_tasks

    covered = settings.run_state().outputs
    settings = settings.judged_by(role)
    config = settings.judge_of(next(iter(inputs)))
    audited = []
    if role == "judge" and set_up.audit_file.absolute() in covered:
        served_alike = [
            each for each in set_up.audited if config.serve and settings.judge_of(each).serve == config.serve
        ]
        audited = served_alike or list(inputs)
    with closing(JudgeServer(config, set_up.gpus, set_up.server_log)) as server, TemporaryDirectory() as scratch:
        means = Means(role=role, server=server if config.serve else None)
        audit_clips = rendered(Path(scratch), settings.store()) if audited else {}
        for target in dict.fromkeys([*inputs, *audited]):
            benchmark, files = BENCHMARKS[target], inputs.get(target, Inputs([], []))
            with session_for(settings, target, means, judge_models(settings, target, means)) as asking:
                tasks = audit_tasks(settings, benchmark, asking.judge, audit_clips) if target in audited else []
                for clips_file in files.clips:
                    if clips_file.with_name(role).absolute() in covered:
                        own = read_generator_clips(clips_file, benchmark.case_type)
                        assignments = required(benchmark.judging).assignments(
                            settings, own, asking.judge, files.features
                        )
                        tasks += tasks_of(asking.judge, own.generator, assignments)
                asking.run(tasks, f"Judging {benchmark.metric_set.name}")


# MERGED: Stops a run before it asks a paid judge for much, unless the config has a cap.
MOST_WITHOUT_CAP = 200
HEADROOM = 1.2  # of the cap that is suggested, for retries and the probe


def require_caps(settings: Settings, inputs: Mapping[str, Inputs], audited: Sequence[str], audit_file: Path) -> None:
    """`inputs` are by target. Only what the run's targets cover is counted."""
    is_audited = audit_file.absolute() in settings.run_state().outputs
    problems = [_problem(settings, "judge", inputs, audited if is_audited else [])]
    if settings.second_judge:
        problems.append(_problem(settings.judged_by("second_judge"), "second_judge", inputs, []))
    if any(problems):
        raise UserError("\n\n".join(filter(None, problems)))


def _problem(settings: Settings, role: Role, inputs: Mapping[str, Inputs], audited: Sequence[str]) -> str:
    from worldgauge.stages.plan import plan_of_run

    covered = settings.run_state().outputs
    owners = {
        target: [
            read_generator_clips(path, BENCHMARKS[target].case_type)
            for path in files.clips
            if path.with_name(role).absolute() in covered
        ]
        for target, files in inputs.items()
        if lacks_cap(settings.judge_of(target))
    }
    features = {target: files.features for target, files in inputs.items()}
    audited = [target for target in audited if lacks_cap(settings.judge_of(target))]
    count, plan = plan_of_run(settings, {target: own for target, own in owners.items() if own}, features, audited)
    if count <= MOST_WITHOUT_CAP:
        return ""
    return (
        f"This run would make {count} new requests to a paid judge. Over {MOST_WITHOUT_CAP} need a cap, so none was "
        f"made.\n{plan}\nTo go ahead, add this line under `{role}:` in the config, or max_cost with both prices:\n"
        f"  max_requests: {math.ceil(count * HEADROOM / 50) * 50}"
    )
