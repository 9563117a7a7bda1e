"""Reads MemoBench's result files. A value's scale comes from its format and column, never from its size."""

from collections.abc import Iterator

from worldgauge.benchmarks.memobench.data import DIMENSIONS, real_id, synthetic_parts
from worldgauge.benchmarks.memobench.metrics import AVERAGE, METRIC_SET, METRICS, SHARE_COLUMNS, clip_values
from worldgauge.io.documents import as_row, parse_json
from worldgauge.io.rows import Row, column_key
from worldgauge.scoring.evaluation import Evaluation, Sample
from worldgauge.scoring.importing import raw_values, read_summaries, summary_formats
from worldgauge.scoring.result_formats import Format, Found, Once

_STEP_ONE_COLUMNS = tuple(m.column for m in METRICS.values() if m.column and m.id not in SHARE_COLUMNS)
STEP_ONE = Format("eval_<mode>.csv", "eval_.*", ("id", _STEP_ONE_COLUMNS))
ORS = Format("ors_scores.csv", "ors_scores", ("clip_id", "ors"))
VQA_CLIP = Format("vqa/<scene>-<video_id>.csv", r".+-[0-9]+", ("scene", "video_id", "score"))
VQA_OVERALL = Format("vqa/overall.csv", "overall", ("scene", "video_id", tuple(DIMENSIONS)))
BY_METRIC_ID = Format("a table whose columns are metric ids", "", (tuple(METRICS),))
FORMATS = [ORS, VQA_CLIP, VQA_OVERALL, STEP_ONE, *summary_formats(METRIC_SET), BY_METRIC_ID]
STAGES = ((STEP_ONE,), (ORS,), (VQA_CLIP, VQA_OVERALL), (BY_METRIC_ID,))
ID = ("id", "clip_id", "sample_id", "folder")


def read_results(mode: str, found: Found, model: str | None) -> Iterator[Evaluation]:
    """Per-clip files first, so that a summary beside them adds only what they lack."""
    for stage in STAGES:
        once, evaluation = Once[tuple[Sample, str]](), Evaluation()
        for kind, file in [(each, item) for each in stage for item in found.get(each, [])]:
            for row in file.rows:
                sample = _sample(kind, row)
                if mode == "both" or sample.labels["split"] in (mode, ""):
                    once.add(column_key(sample.id), (sample, row.text("error")), sample.values, row)
                    evaluation.imported |= dict.fromkeys(
                        sample.values, str(file.path.parent if kind is VQA_CLIP else file.path)
                    )
        for sample, error in once.items.values():
            evaluation.samples.append(sample)
            if error or not sample.values:
                evaluation.fail(sample.id, error or "its row holds no score")
        yield evaluation
    for summary in read_summaries(METRIC_SET, found, model, _summary_values):
        if mode != "both":
            summary.deviations.append(f"A summary cannot be narrowed to the {mode} clips; it is taken whole.")
        yield summary


def _sample(kind: Format, row: Row) -> Sample:
    if kind in (VQA_CLIP, VQA_OVERALL):
        name = row.text("folder") or f"{row.required('scene')}_{row.count('video_id'):03d}"
    else:
        name = row.where if kind is BY_METRIC_ID and not row.has(*ID) else row.id(*ID)
    is_real, parts = name.isdecimal(), synthetic_parts(name)
    split = row.text("data_type").casefold() or ("real" if is_real else "synthetic" if parts else "")
    labels = {"scene": row.text("scene"), "split": split}
    if kind is VQA_CLIP:
        where = f"{row.where}, `score`"
        row = as_row(parse_json(row.text("score") or "{}", where), where)
    values = _summary_values(row) if _has_metric_ids(row) else clip_values(row)
    values.pop(AVERAGE.id, None)  # it is of a generator's means, never of one clip
    name = real_id(name) if is_real else name
    return Sample(name, name, values, labels)


def _has_metric_ids(row: Row) -> bool:
    """WorldFoundry's table. Only spelling tells its `instruction_following` from the leaderboard's column."""
    own_ids = {name for name, metric in METRICS.items() if metric.column and metric.column.casefold() != name}
    is_vqa_file = row.has("video_id", "Object and Background")
    return not is_vqa_file and not row.has("MotSmooth", "ObjIdentityConsistency") and not own_ids.isdisjoint(row.names)


def _summary_values(row: Row) -> dict[str, float]:
    values = raw_values(METRIC_SET, row)
    if _has_metric_ids(row):
        values |= {
            name: 100 * row.required_number(name, "ORS", low=0, high=1) for name in SHARE_COLUMNS if name in values
        }
    return values
