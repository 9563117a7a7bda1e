"""Audits each benchmark's judge, with that benchmark's own way of sending a clip."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.io.outputs import write_csv, write_text
from worldgauge.io.records import write_record
from worldgauge.judge.audit import AuditAnswer, ask_audit_question, audit_questions, grade_audit, render_scenes
from worldgauge.judge.client import Judge
from worldgauge.judge.model_identity import model_name
from worldgauge.judge.runner import JudgeResources, Task, open_judge, run_tasks
from worldgauge.judge.serve import server_for
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.provenance import AUDIT_FORMAT, Audit, AuditResult
from worldgauge.settings.root import Settings


@dataclass(frozen=True)
class AuditFiles:
    record: Path
    answers: Path
    summary: Path
    clips: Path  # a folder
    server_log: Path


def audit(settings: Settings, targets: Sequence[str], files: AuditFiles, threads: int = 1, gpus: int = 0) -> None:
    scenes = render_scenes(files.clips, settings.store())
    answers: dict[str, list[AuditAnswer]] = {}

    def command_of(target: str) -> str:
        return settings.judge_of(target).serve or ""

    for _, group in groupby(sorted(targets, key=command_of), command_of):  # so that each server starts once
        sharing = list(group)
        with server_for(settings.judge_of(sharing[0]), gpus, files.server_log) as server:
            for target in sharing:
                benchmark = BENCHMARKS[target]
                with open_judge(settings, target, JudgeResources(threads, server=server)) as judge:
                    tasks = audit_tasks(settings, benchmark, judge, scenes)
                    answers[target] = run_tasks(judge, tasks, f"Auditing the judge of {benchmark.metric_set.name}")
    results = {target: _worst_result(answers[target]) for target in targets}
    passed = all(result.passed for result in results.values())
    write_record(files.record, Audit(format=AUDIT_FORMAT, passed=passed, benchmarks=results))
    write_csv(files.answers, [_row(target, answer) for target in targets for answer in answers[target]])
    paragraphs = [_in_words(settings, target, result) for target, result in results.items()]
    write_text(files.summary, "\n".join([*paragraphs, f"Files: {files.record} and {files.answers}", ""]))


def audit_tasks(
    settings: Settings, benchmark: AnyBenchmark, judge: Judge, scenes: Mapping[str, ProbedClip]
) -> list[Task]:
    """All of the questions, for each of the benchmark's models in turn."""
    judging = required(benchmark.judging)
    shown = {scene: judging.as_audited(settings, judge.settings, clip) for scene, clip in scenes.items()}
    tasks: list[Task] = []
    for model in judging.models(settings):
        for number, question in enumerate(audit_questions(), start=1):
            ask = partial(ask_audit_question, judge, question, shown, judging.temperature, model)
            tasks.append(partial(judge.on_item, f"audit/{number}", ask))
    return tasks


def _worst_result(answers: Sequence[AuditAnswer]) -> AuditResult:
    """Each of a benchmark's models takes the whole audit, and the worst result stands."""
    count = len(audit_questions())
    results = [grade_audit(answers[start : start + count]) for start in range(0, len(answers), count)]
    worst = min(results, key=lambda result: (result.passed, result.right))
    return worst.model_copy(update={"answered_by": sorted({name for each in results for name in each.answered_by})})


def _row(target: str, answer: AuditAnswer) -> dict[str, object]:
    question = answer.question
    return {
        "benchmark": target,
        "kind": question.kind,
        "clips": " ".join(question.scenes),
        "question": question.text,
        "repeat": question.repeat,
        "key": question.answer,
        "answer": answer.given,
        "reply": answer.reply,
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
