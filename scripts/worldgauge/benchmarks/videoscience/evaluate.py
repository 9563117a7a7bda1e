"""From the judge's records to an evaluation, the per-metric CSVs and the official result files."""

from collections import Counter
from statistics import fmean
from typing import Any
from urllib.parse import quote

from worldgauge.benchmarks.judged import Record, note_judge, read_judged
from worldgauge.benchmarks.shards import Shard, begin_evaluation
from worldgauge.benchmarks.videoscience.means import Rating, by_field, prompt_samples, with_overall
from worldgauge.benchmarks.videoscience.metrics import AVERAGE, DIMENSIONS, METRICS, SCHEME, by_metric
from worldgauge.layout import Layout
from worldgauge.outputs import write_csv, write_json
from worldgauge.scoring.evaluation import Evaluation


def evaluate(layout: Layout, shard: Shard, generator: str) -> Evaluation:
    evaluation = begin_evaluation(layout, shard, generator)
    note_judge(layout, generator, evaluation)
    # Coverage counts prompts, however many runs each has.
    broken, evaluation.failed, evaluation.expected = evaluation.failed, {}, len(shard.cases)
    for name, reason in broken.items():
        evaluation.fail(shard.case_of[name], reason if name in shard.cases else f"{name}: {reason}")
    records = list(read_judged(layout, generator, "rubric"))
    for record in records:
        if record["error"]:
            evaluation.fail(record["id"], f"run {record['run']}: {record['error']}")
    results = [result for r in records if r["cv_metrics"] for result in r["cv_metrics"]["results"].values()]
    for (module, error), count in Counter((r["module"], r["error"]) for r in results if "error" in r).items():
        evaluation.notes.append(f"{count} video(s) are judged without {module} evidence: {error}.")
    rated = [record for record in records if not record["error"]]
    evaluation.samples = prompt_samples(Rating(r["id"], r["run"], by_metric(r["rubric"]), r["field"]) for r in rated)
    evaluation.details = {"by_field": by_field(evaluation.samples), "runs": sorted({r["run"] for r in rated})}
    rows = [
        {"id": r["id"], "run": r["run"], "field": r["field"], "error": r["error"]} | ({} if r["error"] else _raw(r))
        for r in records
    ]
    write_csv(layout.metrics(generator, "rubric"), rows, ["id", "run", "field", *METRICS, "error"])
    write_csv(layout.metrics(generator, "by_field"), evaluation.details["by_field"], ["field", "prompts", *METRICS])
    _write_official(layout, generator, rated, evaluation)
    return evaluation


def _raw(record: Record) -> dict[str, float]:
    return with_overall(by_metric(record["rubric"]))


def _normalised(raw: dict[str, float]) -> dict[str, float]:
    return {name: METRICS[name].normalised(value) for name, value in raw.items()}


def _write_official(layout: Layout, generator: str, rated: list[Record], evaluation: Evaluation) -> None:
    folder, judge = (
        layout.generator(generator),
        {key: evaluation.provenance["judge"][key] for key in ("provider", "model")},
    )
    (folder / "reports").mkdir(exist_ok=True)
    results: list[dict[str, Any]] = []
    for record in rated:
        overall = _raw(record)[AVERAGE.id]
        rubric = record["rubric"] | {"overall_weighted": overall}
        names = {"video_id": record["id"], "run": record["run"], "field": record["field"]}
        results.append(names | judge | {"rubric": rubric, "metrics": _normalised(_raw(record))})
        report = judge | {
            "scores": {"overall": overall},
            "rubric": rubric | {"weights": {d.key: d.weight for d in DIMENSIONS}},
        }
        report |= {key: record.get(key) for key in ("explanations", "evidence", "checklist", "cv_metrics")}
        run_folder = folder / "reports" / f"vid_{quote(record['id'], safe='').zfill(3)}" / f"run_{record['run']}"
        if record["cv_metrics"]:
            write_json(run_folder / "cv_metrics.json", record["cv_metrics"])
        write_json(run_folder / "report.json", report | {"output_text": record["reply"]})
    prompts = [_normalised(with_overall(sample.values)) for sample in evaluation.samples]
    summary = {"benchmark": SCHEME.id, **judge, "selected_count": evaluation.expected, "evaluated_count": len(prompts)}
    summary |= {"missing_count": len(evaluation.missing), "missing": evaluation.missing, "failed": evaluation.failed}
    summary["metrics"] = {name: fmean(prompt[name] for prompt in prompts) for name in METRICS if prompts}
    write_json(folder / "videoscience_judge_results.json", summary | {"results": results})
