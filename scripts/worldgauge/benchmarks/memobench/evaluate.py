"""Joins the groups' CSVs into the reference's per-clip file, and into an evaluation."""

from dataclasses import asdict
from typing import Any

from worldgauge.backbones.models import fetched_weights
from worldgauge.benchmarks.contract import REFERENCE
from worldgauge.benchmarks.judged import note_judge
from worldgauge.benchmarks.manifest import write_manifest
from worldgauge.benchmarks.memobench.case import Case
from worldgauge.benchmarks.memobench.deviations import setting_deviations
from worldgauge.benchmarks.memobench.group_table import KEY_COLUMNS
from worldgauge.benchmarks.memobench.groups import chosen_groups, groups_in, needed_weights
from worldgauge.benchmarks.memobench.metrics import DIMENSIONS, METRICS
from worldgauge.benchmarks.memobench.per_clip import clip_values
from worldgauge.benchmarks.memobench.poses import read_poses
from worldgauge.benchmarks.shards import Shard, begin_evaluation
from worldgauge.errors import ClipError, some_of
from worldgauge.inputs.rows import Row
from worldgauge.media.clip import Clip
from worldgauge.outputs import read_csv, write_csv
from worldgauge.scoring.evaluation import Evaluation, Sample
from worldgauge.settings.names import is_control
from worldgauge.settings.root import Settings

CLIP_COLUMNS = ("id", "scene", "data_type", "num_frames", "h_start", "r_start", "gt_frames", "fx", "fy", "error")
ORS_COLUMNS = (
    *("clip_id", "data_type", "scene", "n_gen", "r_start", "ors", "detection_rate", "mean_confidence"),
    *("n_r_frames", "n_detected"),
)
OWN_FILE_GROUPS = ("ors", "vqa")  # the reference keeps these out of the per-clip file


def evaluate(settings: Settings, shard: Shard, generator: str) -> Evaluation:
    layout, groups = settings.layout("memobench"), chosen_groups(settings)
    evaluation = begin_evaluation(layout, shard, generator)
    tables = {group: {row["id"]: row for row in read_csv(layout.metrics(generator, group))} for group in groups}
    rows, recounted = [], []
    for name, clip in shard.clips[generator].items():
        case, truth = Case(**shard.cases[name]), shard.clips[REFERENCE][name]
        row, other_count = _clip_row(case, clip, truth)
        if other_count not in (None, truth.frames):
            recounted.append(name)
        scores: dict[str, Any] = {}
        for group, table in tables.items():
            if clip.ok and name in table:
                cells = {column: cell for column, cell in table[name].items() if column not in KEY_COLUMNS}
                scores |= cells
                row |= {} if group in OWN_FILE_GROUPS else cells
                if table[name]["error"]:
                    evaluation.fail(name, f"{group}: {table[name]['error']}")
        rows.append(row | {"error": evaluation.failed.get(name, clip.reason)})
        labels = {"scene": case.scene, "split": case.split, "flag": clip.flag}
        evaluation.samples.append(Sample(name, name, clip_values(Row(scores.items(), name)), labels))
    write_csv(layout.generator(generator) / f"eval_{settings.memobench.mode}.csv", rows, CLIP_COLUMNS)
    if "ors" in tables:
        revisits = [row | {"clip_id": row["id"]} for row in tables["ors"].values() if row.get("ors")]
        write_csv(
            layout.generator(generator) / "ors_scores.csv",
            [{c: row[c] for c in ORS_COLUMNS} for row in revisits],
            ORS_COLUMNS,
        )
    if tables.get("vqa"):
        note_judge(layout, generator, evaluation)
    elif "vqa" in tables:
        evaluation.unavailable |= dict.fromkeys(DIMENSIONS.values(), "no usable clip has a question bank")
    if is_control(generator):
        write_manifest(layout, generator, shard.clips[generator])
        evaluation.deviations.append("This is a control made from the ground truth, not a generator.")
    if stayed := [str(row["id"]) for row in rows if row.get("looked_away") == "0"]:
        evaluation.notes.append(f"In {len(stayed)} clip(s) the subject never leaves the view: {some_of(stayed)}.")
    if recounted:
        evaluation.notes.append(
            f"For {some_of(recounted)}, FRAMES/ or the intrinsics count other frames than the ground-truth video. "
            "The video's count is used throughout; the reference's ORS uses theirs."
        )
    if estimated := sum(row.get("gt_poses") == "estimated" for row in rows):
        evaluation.deviations.append(
            f"{estimated} clip(s) have no true poses, so theirs are estimated from the ground-truth video."
        )
    devices = {row.get("device") for table in tables.values() for row in table.values()}
    _describe_set_up(settings, evaluation, sorted(filter(None, devices)))
    return evaluation


def _clip_row(case: Case, clip: Clip, truth: Clip) -> tuple[dict[str, Any], int | None]:
    """The columns that no group owns, and the frame count by which the reference's ORS would go."""
    row: dict[str, Any] = {"id": case.id, "scene": case.scene, "data_type": case.split}
    if not clip.ok:
        return row, None
    phases = case.phases(truth).scaled_to(clip.frames)
    row |= {
        "num_frames": clip.frames,
        "h_start": phases.hidden,
        "r_start": phases.reappear,
        "gt_frames": truth.frames,
    }
    try:
        intrinsics = read_poses(case).intrinsics
    except ClipError:  # the camera group reports it
        intrinsics = None
    if intrinsics is None:
        return row, case.other_frame_count
    row |= {"fx": round(float(intrinsics[0, 0]), 4), "fy": round(float(intrinsics[0, 1]), 4)}
    return row, case.other_frame_count if case.split == "real" else len(intrinsics)


def _describe_set_up(settings: Settings, evaluation: Evaluation, devices: list[str]) -> None:
    preset, groups = settings.backbones.preset, chosen_groups(settings)
    evaluation.deviations += setting_deviations(settings)
    for metric in METRICS.values():
        if not metric.parts and metric.group not in groups:
            lacking = "memobench.metrics" if metric.group in groups_in(preset) else f"the {preset} preset"
            evaluation.unavailable[metric.id] = f"the {metric.group} group is not in {lacking}"
    if "reward" in groups and not settings.memobench.real_prompts:
        evaluation.unavailable["image_reward_score"] = (
            "no synthetic clip was scored, and memobench.real_prompts is unset"
        )
    weights = fetched_weights(settings.layout("memobench"), needed_weights(settings))
    evaluation.provenance |= {
        "preset": preset,
        "device": ", ".join(devices),
        "precision": settings.backbones.precision,
        "clip_activation": settings.backbones.clip_activation,
        "weights": {name: asdict(found) for name, found in weights.items()},
    }
