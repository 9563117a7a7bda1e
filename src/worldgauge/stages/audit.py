"""Audits each benchmark's judge, with that benchmark's own way of sending a clip."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.io.outputs import write_csv, write_text
from worldgauge.io.records import write_record
from worldgauge.judge.audit import Outcome, ask, graded, questions
from worldgauge.judge.audit_scenes import rendered
from worldgauge.judge.client import Judge
from worldgauge.judge.serve import JudgeServer
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.provenance import AUDIT_FORMAT, Audit, AuditResult
from worldgauge.settings.root import Settings
from worldgauge.stages.judging import Means, judge_models, model_name, session_for


@dataclass(frozen=True)
class AuditFiles:
    record: Path
    answers: Path
    summary: Path
    clips: Path  # a folder
    server_log: Path


def audit(settings: Settings, targets: Sequence[str], means: Means, gpus: int, files: AuditFiles) -> None:
    clips = rendered(files.clips, settings.store())
    outcomes: dict[str, list[Outcome]] = {}

    def command_of(target: str) -> str:
        return settings.judge_of(target).serve or ""

    for command, sharing in groupby(sorted(targets, key=command_of), command_of):
        own_targets = list(sharing)
        with closing(JudgeServer(settings.judge_of(own_targets[0]), gpus, files.server_log)) as server:
            for target in own_targets:
                outcomes[target] = _outcomes(
                    settings, target, clips, replace(means, server=server if command else None)
                )
    results = {target: _graded(outcomes[target]) for target in targets}
    passed = all(result.passed for result in results.values())
    write_record(files.record, Audit(format=AUDIT_FORMAT, passed=passed, benchmarks=results))
    write_csv(files.answers, [_row(target, outcome) for target in targets for outcome in outcomes[target]])
    paragraphs = [_in_words(settings, target, result) for target, result in results.items()]
    write_text(files.summary, "\n".join([*paragraphs, f"Files: {files.record} and {files.answers}", ""]))


def audit_tasks(
    settings: Settings, benchmark: AnyBenchmark, judge: Judge, clips: Mapping[str, ProbedClip]
) -> list[Callable[[], Any]]:
    shown = {
        scene: required(benchmark.judging).as_audited(settings, settings.judge_of(benchmark.target), clip)
        for scene, clip in clips.items()
    }
    temperature = required(benchmark.judging).temperature
    return [
        partial(judge.on_item, f"audit/{number}", partial(ask, judge, question, shown, temperature, model))
        for model in required(benchmark.judging).models(settings)
        for number, question in enumerate(questions(), start=1)
    ]


def _graded(outcomes: Sequence[Outcome]) -> AuditResult:
    """Each of a benchmark's models takes the whole audit, and the worst result stands."""
    count = len(questions())
    results = [graded(outcomes[start : start + count]) for start in range(0, len(outcomes), count)]
    worst = min(results, key=lambda result: (result.passed, result.right))
    return worst.model_copy(update={"answered_by": sorted({name for each in results for name in each.answered_by})})


def _outcomes(settings: Settings, target: str, clips: Mapping[str, ProbedClip], means: Means) -> list[Outcome]:
    benchmark = BENCHMARKS[target]
    with session_for(settings, target, means, judge_models(settings, target, means)) as asking:
        tasks = audit_tasks(settings, benchmark, asking.judge, clips)
        return asking.run(tasks, f"Auditing the judge of {benchmark.metric_set.name}")


def _row(target: str, outcome: Outcome) -> dict[str, object]:
    question = outcome.question
    return {
        "benchmark": target,
        "kind": question.kind,
        "clips": " ".join(question.scenes),
        "question": question.text,
        "repeat": question.repeat,
        "key": question.answer,
        "answer": outcome.given,
        "reply": outcome.reply,
    }


def _in_words(settings: Settings, target: str, result: AuditResult) -> str:
    kinds = ", ".join(f"{kind} {_percent(share)}" for kind, share in result.by_kind.items())
    lines = [
        f"Audit of {model_name(settings, target)}, as {BENCHMARKS[target].metric_set.name} asks it",
        result.in_words,
        f"Right: {_percent(result.accuracy)}, against 50% by chance ({kinds})",
        f"Says yes: {_percent(result.yes_share)}; picks the first video: {_percent(result.first_video_share)}; "
        f"repeats its answer: {_percent(result.repeatability)}",
    ]
    if not result.takes_two_videos:
        lines.append("It rejects requests with two videos, so it cannot judge pairs, and that bias is not measured.")
    if not result.passed:
        lines.append("Its scores get no ranks. If you mend the server itself, also set a new judge.server_name,")
        lines.append("so that the audit and every video are asked afresh: the stored answers are the faulty server's.")
    return "\n  ".join(lines)


def _percent(share: float | None) -> str:
    return "not measured" if share is None else f"{share:.0%}"
