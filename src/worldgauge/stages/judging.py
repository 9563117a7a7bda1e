"""The judging stage, which is the same for every benchmark.

`judge_generator` asks the judge about one generator's videos, and writes its records. Two jobs may go before it:
`require_caps`, which stops a run that would buy many answers without a cap, and `ask_ahead`, which fills the store
for several benchmarks and the audit while a served judge is running.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from worldgauge.backbones.weights import JUDGE_MODEL
from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.judge_records import FORMAT, Assignment, JudgeDescription, JudgeFolder
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import GeneratorClips, read_generator_clips
from worldgauge.errors import UserError
from worldgauge.io.records import write_record
from worldgauge.judge.audit import render_scenes
from worldgauge.judge.client import Judge
from worldgauge.judge.credentials import MOST_WITHOUT_CAP, asking_for_cap, lacks_cap
from worldgauge.judge.model_identity import has_video_input, is_same_model, model_name
from worldgauge.judge.runner import JudgeResources, open_judge, run_tasks
from worldgauge.judge.serve import server_for
from worldgauge.scoring.provenance import JudgeIdentity, plain_model_name
from worldgauge.settings.judge import OPERATIONAL_KEYS, Role
from worldgauge.settings.root import Settings
from worldgauge.stages.audit_judge import audit_tasks
from worldgauge.stages.plan import Plan


def judge_generator(
    settings: Settings,
    benchmark: AnyBenchmark,
    clips_file: Path,
    folder: JudgeFolder,
    feature_files: Sequence[Path],
    resources: JudgeResources,
) -> None:
    settings, judging = settings.judged_by(resources.role), required(benchmark.judging)
    own = read_generator_clips(clips_file, benchmark.case_type)
    with open_judge(settings, benchmark.target, resources) as judge:
        assignments = list(judging.assignments(settings, own, judge, feature_files))
        tasks = [task for each in assignments for task in each.tasks_for(judge, own.generator)]
        again = " again" if resources.role == "second_judge" else ""
        results = iter(run_tasks(judge, tasks, f"Judging {own.generator}{again} on {benchmark.metric_set.name}"))
    for each in assignments:
        folder.write(each.protocol, each.id, each.finish(list(islice(results, len(each.tasks)))))
    write_record(folder.description_file, _description(settings, benchmark, judge, own.generator, assignments))


@dataclass(frozen=True)
class JudgingInputs:
    """All that some benchmarks could ask of their judges. Only what the run's targets cover is asked, or counted."""

    targets: Sequence[str]
    files: Mapping[str, Sequence[Path]]  # the generators' files of clips under `<target>`, and `<target>_features`
    auditable: Sequence[str]  # the targets that `audit_file` is about
    audit_file: Path

    def generators(self, settings: Settings, target: str, role: Role) -> list[GeneratorClips[Any]]:
        covered = settings.run_state().outputs
        paths = [path for path in self.files.get(target, []) if path.with_name(role).absolute() in covered]
        return [read_generator_clips(path, BENCHMARKS[target].case_type) for path in paths]

    def features(self, target: str) -> Sequence[Path]:
        return self.files.get(f"{target}_features", [])

    def has_audit(self, settings: Settings, role: Role) -> bool:
        return role == "judge" and self.audit_file.absolute() in settings.run_state().outputs


def ask_ahead(settings: Settings, role: Role, inputs: JudgingInputs, gpus: int, server_log: Path) -> None:
    """Only fills the store, so that a served judge starts once, and batches go out together instead of in turn."""
    settings = settings.judged_by(role)
    config = settings.judge_of(inputs.targets[0])
    audited: Sequence[str] = []
    if inputs.has_audit(settings, role):
        same_server = [each for each in inputs.auditable if settings.judge_of(each).serve == config.serve]
        audited = same_server if config.serve and same_server else inputs.targets
    with server_for(config, gpus, server_log) as server, TemporaryDirectory() as scratch:
        scenes = render_scenes(Path(scratch), settings.store()) if audited else {}
        for target in dict.fromkeys([*inputs.targets, *audited]):
            benchmark, features = BENCHMARKS[target], inputs.features(target)
            with open_judge(settings, target, JudgeResources(role=role, server=server)) as judge:
                tasks = audit_tasks(settings, benchmark, judge, scenes) if target in audited else []
                for own in inputs.generators(settings, target, role):
                    for assignment in required(benchmark.judging).assignments(settings, own, judge, features):
                        tasks += assignment.tasks_for(judge, own.generator)
                run_tasks(judge, tasks, f"Judging {benchmark.metric_set.name}")


def require_caps(settings: Settings, inputs: JudgingInputs) -> None:
    """Stops a run before it asks a paid judge for much, unless the config has a cap."""
    roles: list[Role] = ["judge", "second_judge"] if settings.second_judge else ["judge"]
    problems = []
    for role in roles:
        plan = _plan_without_cap(settings.judged_by(role), role, inputs)
        count = plan.usage.requests
        if count > MOST_WITHOUT_CAP:
            problems.append(asking_for_cap(role, count, f"This run would make {count}", plan.in_words()))
    if problems:
        raise UserError("\n\n".join(problems))


def _plan_without_cap(settings: Settings, role: Role, inputs: JudgingInputs) -> Plan:
    plan = Plan(counts_missing=False)
    for target in inputs.targets:
        if lacks_cap(settings.judge_of(target)) and (owners := inputs.generators(settings, target, role)):
            plan.add_benchmark(settings, BENCHMARKS[target], owners, inputs.features(target))
    audited = [target for target in inputs.auditable if lacks_cap(settings.judge_of(target))]
    if audited and inputs.has_audit(settings, role):
        plan.add_audit(settings, audited)
    return plan


def _description(
    settings: Settings, benchmark: AnyBenchmark, judge: Judge, generator: str, assignments: list[Assignment]
) -> JudgeDescription:
    judging, summary = required(benchmark.judging), judge.summaries[generator]
    model, prompts = model_name(settings, benchmark.target), judging.prompts(settings)
    deviations = list(judging.deviations(settings, model))
    if prompts.replaced:
        deviations.append(f"The prompt(s) {', '.join(prompts.replaced)} are the user's own files.")
    named = {each or model: sorted(summary.answered_by[each or model]) for each in judging.models(settings)}
    for asked, names in named.items():
        if others := [name for name in names if not is_same_model(name, asked)]:
            deviations.append(f"The replies name {', '.join(others)} as their model, where {asked} was asked.")
    identity = judge.settings.model_dump(exclude={"skip", *OPERATIONAL_KEYS}, exclude_none=True)
    identity |= {"model": model, **_who_answered(model, named)}
    if judge.settings.is_embedded_chat:
        weights = judge.sender.models.weights[JUDGE_MODEL]
        identity |= {"revision": weights.revision, "weights": weights.sha256}
        if judge.settings.sends_video and not has_video_input(weights):
            deviations.append(
                "The judge has no video input, so it is shown a video's frames as images, with their times."
            )
    elif weights_of_smolvlm := judge.sender.models.weights.get("smolvlm"):
        identity["revision"] = weights_of_smolvlm.revision
    items: dict[str, list[str]] = {}
    for assignment in assignments:
        items.setdefault(assignment.protocol, []).append(assignment.id)
    return JudgeDescription(
        format=FORMAT,
        judge=JudgeIdentity(**identity),
        protocol=settings.protocol_of(benchmark.target),
        prompts=prompts.hashes,
        deviations=deviations,
        why_no_verdict=summary.why_no_verdict,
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
