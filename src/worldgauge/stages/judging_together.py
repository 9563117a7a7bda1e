"""Fills the store with the answers for many generators in one job.

A served judge then starts once, and batches go out together instead of waiting for each other. Each generator's own
job finds its answers stored.
"""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.judge.audit.scenes import rendered
from worldgauge.judge.server import JudgeServer
from worldgauge.settings.judge import Role
from worldgauge.settings.root import Settings
from worldgauge.stages.audit import audit_tasks
from worldgauge.stages.judging import Means, judge_models, session_for, tasks_of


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
                        assignments = benchmark.assignments(settings, own, asking.judge, files.features)
                        tasks += tasks_of(asking.judge, own.generator, assignments)
                asking.run(tasks, f"Judging {benchmark.scheme.name}")
