"""Joins one generator's group tables into the reference's per-clip file, and into an evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from worldgauge.backbones.models import read_weights
from worldgauge.backbones.weights import weight_deviations
from worldgauge.benchmarks.features import FeatureEntry, read_features, versions_of
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.memobench.data import Case
from worldgauge.benchmarks.memobench.group import ClipFeatures, Columns, Group, Rows
from worldgauge.benchmarks.memobench.groups import GROUPS, ors, vqa
from worldgauge.benchmarks.memobench.groups.camera import read_poses
from worldgauge.benchmarks.memobench.metrics import clip_values
from worldgauge.benchmarks.memobench.settings import Selection, groups_in
from worldgauge.benchmarks.shards import CheckReport, GeneratorClips, begin_evaluation, read_generator_clips
from worldgauge.errors import ClipError, some_of
from worldgauge.io.outputs import read_csv, write_csv
from worldgauge.io.records import read_record, write_record
from worldgauge.io.rows import Row
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.evaluation import Evaluation, Sample
from worldgauge.scoring.provenance import FeatureVersions
from worldgauge.settings.root import Settings

# MERGED: Applies a group's formula to one generator's features.
KEY_COLUMNS = ("id", "scene", "data_type", "error", "device")


def write_group_table(
    settings: Settings, group: str, clips_file: Path, feature_files: Sequence[Path], table: Path, versions_file: Path
) -> None:
    own = read_generator_clips(clips_file, Case)
    features = read_features(feature_files, own.generator)
    names = [extractor.feature for extractor in Selection(settings).extractors_of(group)]
    entries = {feature: features[feature].get(own.generator, {}) for feature in names}
    rows = []
    for name, clip in own.clips.items():
        case = own.case(name)
        row: Columns = {"id": name, "scene": case.scene, "data_type": case.split, "error": clip.reason}
        if clip.ok:
            row |= _columns(GROUPS[group], own, name, {feature: entries[feature][name] for feature in names})
        rows.append(row)
    write_csv(table, rows, KEY_COLUMNS)
    versions: FeatureVersions = {feature: versions_of(by_clip.values()) for feature, by_clip in entries.items()}
    write_record(versions_file, versions)


def _columns(group: Group, own: GeneratorClips[Case], name: str, entries: dict[str, FeatureEntry]) -> Columns:
    assert group.formula
    if any(entry.values is None for entry in entries.values()):
        return {"error": "; ".join(entry.error for entry in entries.values() if entry.error)}
    truth_phases = own.case(name).phases(own.references[name])
    values = {feature: entry.values for feature, entry in entries.items()}
    features = ClipFeatures(values, truth_phases.scaled_to(own.clips[name].frames), truth_phases)
    first_entry = next(iter(entries.values()))
    return {"device": first_entry.device, **group.formula(features)}


CLIP_COLUMNS = ("id", "scene", "data_type", "num_frames", "h_start", "r_start", "gt_frames", "fx", "fy", "error")
PUBLISHED_MAX_SIDE, PUBLISHED_SAMPLE_STEP = 640, 4


@dataclass(frozen=True)
class Inputs:
    clips: Path
    check: Path
    group_tables: Sequence[Path]  # each named after its group
    feature_versions: Sequence[Path]
    weights: Sequence[Path]
    judge: Path | None


def evaluate(settings: Settings, inputs: Inputs, output: Path, eval_file: Path, ors_file: Path | None) -> None:
    own = read_generator_clips(inputs.clips, Case)
    tables = {path.stem: read_csv(path) for path in inputs.group_tables}
    evaluation = begin_evaluation(read_record(inputs.check, CheckReport), own)
    write_csv(eval_file, _score_clips(own, tables, evaluation), CLIP_COLUMNS)
    if ors_file:
        ors.write_official_file(tables["ors"], ors_file)
    if inputs.judge and tables["vqa"]:
        JudgeFolder(inputs.judge).describe_in(evaluation)
        vqa.add_questions(JudgeFolder(inputs.judge), evaluation)
    for name, rows in tables.items():
        review = GROUPS[name].review
        if review:
            review(rows, evaluation)
    _note_other_frame_counts(own, evaluation)
    _describe_set_up(Selection(settings), evaluation)
    _record_provenance(settings, inputs, tables, evaluation)
    write_record(output, evaluation, indent=None)


def _score_clips(own: GeneratorClips[Case], tables: Mapping[str, Rows], evaluation: Evaluation) -> list[Columns]:
    """Adds a sample for each clip to the evaluation, and returns the rows of the per-clip file."""
    rows_by_id = {group: {row["id"]: row for row in rows} for group, rows in tables.items()}
    eval_rows = []
    for name, clip in own.clips.items():
        case = own.case(name)
        eval_row = _clip_columns(case, clip, own.references[name])
        scores: dict[str, str] = {}
        for group, rows in rows_by_id.items():
            if not clip.ok or name not in rows:
                continue
            cells = {column: cell for column, cell in rows[name].items() if column not in KEY_COLUMNS}
            scores |= cells
            if GROUPS[group].in_eval_file:
                eval_row |= cells
            if rows[name]["error"]:
                evaluation.fail(name, f"{group}: {rows[name]['error']}", by_judge=group == "vqa")
        eval_row["error"] = evaluation.failed.get(name, clip.reason)
        eval_rows.append(eval_row)
        labels = {"scene": case.scene, "split": case.split, "flag": clip.flag}
        evaluation.samples.append(Sample(name, name, clip_values(Row(scores.items(), name)), labels))
    return eval_rows


def _clip_columns(case: Case, clip: ProbedClip, truth: ProbedClip) -> Columns:
    """The columns that no group owns."""
    row: Columns = {"id": case.id, "scene": case.scene, "data_type": case.split}
    if not clip.ok:
        return row
    phases = case.phases(truth).scaled_to(clip.frames)
    row |= {"num_frames": clip.frames, "h_start": phases.hidden, "r_start": phases.reappear, "gt_frames": truth.frames}
    intrinsics = _intrinsics(case)
    if intrinsics:
        fx, fy, _, _ = intrinsics[0]
        row |= {"fx": round(fx, 4), "fy": round(fy, 4)}
    return row


def _intrinsics(case: Case) -> list[list[float]]:
    try:
        intrinsics = read_poses(case).intrinsics
    except ClipError:  # the camera group reports it
        return []
    return [] if intrinsics is None else intrinsics.tolist()


def _note_other_frame_counts(own: GeneratorClips[Case], evaluation: Evaluation) -> None:
    recounted = []
    for name in own.usable:
        case = own.case(name)
        count = case.other_frame_count
        if case.split == "synthetic":
            count = len(_intrinsics(case)) or count
        if count not in (None, own.references[name].frames):
            recounted.append(name)
    if recounted:
        evaluation.remark(
            f"For {some_of(recounted)}, FRAMES/ or the intrinsics count other frames than the ground-truth video. "
            "The video's count is used throughout; the reference's ORS uses theirs."
        )


def _describe_set_up(selection: Selection, evaluation: Evaluation) -> None:
    """How the settings depart from the published protocol, and which metrics they leave out."""
    options, backbones = selection.options, selection.settings.backbones
    evaluation.deviations += [extractor.deviation for extractor in selection.extractors if extractor.deviation]
    if options.max_side != PUBLISHED_MAX_SIDE:
        evaluation.deviations.append(
            f"memobench.max_side is {options.max_side}, where the paper has {PUBLISHED_MAX_SIDE}."
        )
    uses_sample_step = "motion" in selection.groups or "quality" in selection.groups
    if uses_sample_step and options.sample_step != PUBLISHED_SAMPLE_STEP:
        evaluation.deviations.append(
            f"memobench.sample_step is {options.sample_step}, where the paper has {PUBLISHED_SAMPLE_STEP}."
        )
    evaluation.deviations += weight_deviations(selection.weights, backbones)
    for name, group in GROUPS.items():
        if name not in selection.groups:
            lacking = "memobench.metrics" if name in groups_in(backbones.preset) else f"the {backbones.preset} preset"
            for metric in group.metrics:
                evaluation.unavailable[metric.id] = f"the {name} group is not in {lacking}"


def _record_provenance(settings: Settings, inputs: Inputs, tables: Mapping[str, Rows], evaluation: Evaluation) -> None:
    provenance = evaluation.provenance
    devices = {row["device"] for rows in tables.values() for row in rows if row.get("device")}
    provenance.preset = settings.backbones.preset
    provenance.device = ", ".join(sorted(devices))
    provenance.precision = settings.backbones.precision
    provenance.clip_activation = settings.backbones.clip_activation
    provenance.weights = read_weights(inputs.weights)
    for path in inputs.feature_versions:
        provenance.features = provenance.features | read_record(path, FeatureVersions)
