"""Turns one generator's judge records into an evaluation, the per-metric CSVs and the official result files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from statistics import fmean
from urllib.parse import quote

from worldgauge.backbones.models import read_weights
from worldgauge.benchmarks.abilities import ClipJob
from worldgauge.benchmarks.features import read_features, versions_of
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.shards import CheckReport, GeneratorClips, begin_evaluation, read_generator_clips
from worldgauge.benchmarks.videoscience.data import Experiment, run_of
from worldgauge.benchmarks.videoscience.evidence import chosen_modules
from worldgauge.benchmarks.videoscience.metrics import (
    AVERAGE,
    DIMENSIONS,
    METRIC_SET,
    METRICS,
    RunRating,
    by_field,
    by_metric,
    prompt_samples,
    with_overall,
)
from worldgauge.benchmarks.videoscience.records import RubricRecord
from worldgauge.io.outputs import write_csv, write_json
from worldgauge.io.records import as_json, read_record, write_record
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.settings.root import Settings


@dataclass(frozen=True)
class EvaluationInputs:
    clips: Path
    check: Path
    judge: Path
    weights: Sequence[Path]
    evidence: Sequence[Path]


@dataclass(frozen=True)
class EvaluationOutputs:
    evaluation: Path
    rubric: Path
    by_field: Path
    judge_results: Path
    reports: Path


def evaluate(inputs: EvaluationInputs, outputs: EvaluationOutputs) -> None:
    own = read_generator_clips(inputs.clips, Experiment)
    judge = JudgeFolder(inputs.judge)
    records = judge.records("rubric", RubricRecord)
    rated = [record for record in records if not record.error]

    evaluation = begin_evaluation(read_record(inputs.check, CheckReport), own)
    judge.describe_in(evaluation)
    _count_by_prompt(evaluation, own, records)
    _describe_checklists(evaluation, records)
    _describe_evidence(evaluation, inputs, own.generator, records)
    evaluation.samples = prompt_samples(
        RunRating(each.id, each.run, by_metric(each.rubric), each.field) for each in rated
    )
    field_rows = by_field(evaluation.samples)
    evaluation.details = {"by_field": field_rows, "runs": sorted({record.run for record in rated})}

    write_csv(outputs.rubric, [_rubric_row(record) for record in records], ["id", "run", "field", *METRICS, "error"])
    write_csv(outputs.by_field, field_rows, ["field", "prompts", *METRICS])
    identity = judge.description.judge
    judge_names = {"provider": identity.provider, "model": identity.model}
    _write_reports(outputs.reports, rated, judge_names)
    _write_judge_results(outputs.judge_results, rated, judge_names, evaluation)
    write_record(outputs.evaluation, evaluation, indent=None)


def evaluate_clip(settings: Settings, job: ClipJob) -> Evaluation:
    """All of the benchmark's rules, for one clip."""
    from worldgauge.benchmarks.videoscience.extraction import extract_evidence_with

    evidence = [job.folder / "evidence.json"] if chosen_modules(settings) else []
    for path in evidence:
        extract_evidence_with(settings, job.shard, job.models, path)
    outputs = EvaluationOutputs(*(job.folder / output.name for output in fields(EvaluationOutputs)))
    evaluate(EvaluationInputs(job.clips, job.check, job.ask_judge(evidence).path, [], evidence), outputs)
    return read_record(outputs.evaluation, Evaluation)


def _count_by_prompt(evaluation: Evaluation, own: GeneratorClips[Experiment], records: list[RubricRecord]) -> None:
    """Coverage counts prompts, however many runs each has."""
    broken_clips = evaluation.failed
    evaluation.failed = {}
    evaluation.expected = len(own.cases)
    missing_clips = evaluation.missing
    begun = {own.case_of[name] for name, clip in own.clips.items() if clip.status != "missing"}
    evaluation.missing = [prompt for prompt in own.cases if prompt not in begun]
    for name in missing_clips:
        if (prompt := own.case_of[name]) in begun:
            evaluation.fail(prompt, f"run {run_of(name, prompt)} is missing")
    for name, reason in broken_clips.items():
        evaluation.fail(own.case_of[name], reason if name in own.cases else f"{name}: {reason}")
    for record in records:
        if record.error:
            evaluation.fail(record.id, f"run {record.run}: {record.error}", by_judge=True)


def _describe_checklists(evaluation: Evaluation, records: list[RubricRecord]) -> None:
    for remark, count in Counter(each.checklist_remark for each in records if each.checklist_remark).items():
        evaluation.remark(f"{count} video(s) are judged {remark}.")
    for deviation, count in Counter(each.checklist_deviation for each in records if each.checklist_deviation).items():
        evaluation.deviations.append(f"{count} video(s) are judged {deviation}.")


def _describe_evidence(
    evaluation: Evaluation, inputs: EvaluationInputs, generator: str, records: list[RubricRecord]
) -> None:
    failures: Counter[tuple[str, str]] = Counter()
    for record in records:
        results = record.cv_metrics.results if record.cv_metrics else {}
        failures.update((module, result["error"]) for module, result in results.items() if "error" in result)
    for (module, error), count in failures.items():
        evaluation.remark(f"{count} video(s) are judged without {module} evidence: {error}.")
    evaluation.provenance.weights = read_weights(inputs.weights)
    if inputs.evidence:
        entries = read_features(inputs.evidence, generator)["evidence"].get(generator, {})
        evaluation.provenance.features = {"evidence": versions_of(entries.values())}


def _write_reports(folder: Path, rated: list[RubricRecord], judge_names: dict[str, str]) -> None:
    """A report.json for each video, as the authors' script writes it."""
    folder.mkdir(parents=True, exist_ok=True)
    weights = {dimension.key: dimension.weight for dimension in DIMENSIONS}
    for record in rated:
        overall = _raw_scores(record)[AVERAGE.id]
        run_folder = folder / f"vid_{quote(record.id, safe='').zfill(3)}" / f"run_{record.run}"
        report = {
            **judge_names,
            "scores": {"overall": overall},
            "rubric": {**record.rubric, "overall_weighted": overall, "weights": weights},
            "explanations": record.explanations,
            "evidence": record.evidence,
            "checklist": record.checklist,
            "cv_metrics": as_json(record.cv_metrics) if record.cv_metrics else None,
            "output_text": record.reply,
        }
        write_json(run_folder / "report.json", report)
        if record.cv_metrics:
            write_record(run_folder / "cv_metrics.json", record.cv_metrics)


def _write_judge_results(
    path: Path, rated: list[RubricRecord], judge_names: dict[str, str], evaluation: Evaluation
) -> None:
    """All results in one file, as WorldFoundry writes it."""
    results = [
        {
            "video_id": record.id,
            "run": record.run,
            "field": record.field,
            **judge_names,
            "rubric": {**record.rubric, "overall_weighted": _raw_scores(record)[AVERAGE.id]},
            "metrics": _normalised(_raw_scores(record)),
        }
        for record in rated
    ]
    prompts = [_normalised(with_overall(sample.values)) for sample in evaluation.samples]
    summary = {
        "benchmark": METRIC_SET.id,
        **judge_names,
        "selected_count": evaluation.expected,
        "evaluated_count": len(prompts),
        "missing_count": len(evaluation.missing),
        "missing": evaluation.missing,
        "failed": evaluation.failed,
        "metrics": {name: fmean(prompt[name] for prompt in prompts) for name in METRICS} if prompts else {},
        "results": results,
    }
    write_json(path, summary)


def _raw_scores(record: RubricRecord) -> dict[str, float]:
    return with_overall(by_metric(record.rubric))


def _normalised(raw: Mapping[str, float]) -> dict[str, float]:
    return {name: METRICS[name].normalised(value) for name, value in raw.items()}


def _rubric_row(record: RubricRecord) -> dict[str, object]:
    row = {"id": record.id, "run": record.run, "field": record.field, "error": record.error}
    return row if record.error else {**row, **_raw_scores(record)}
