"""Turns one generator's features and judge's answers into per-clip scores.

Each group gets a CSV with one row per clip. These are then joined into the per-clip files that the authors' scripts
write, and into the evaluation from which the scorecard is made.
"""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

from worldgauge.backbones.models import read_weights
from worldgauge.backbones.weights import weight_deviations
from worldgauge.benchmarks.abilities import ClipJob
from worldgauge.benchmarks.features import Entries, FeatureEntry, read_features, versions_of
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.listing import checksum_of
from worldgauge.benchmarks.memobench.data import MemoCase
from worldgauge.benchmarks.memobench.extraction import extract_with
from worldgauge.benchmarks.memobench.group import ClipFeatures, Columns, Group, Rows
from worldgauge.benchmarks.memobench.groups import GROUPS, judged_memory, ors, vqa
from worldgauge.benchmarks.memobench.groups.camera import read_poses
from worldgauge.benchmarks.memobench.memory_truths import add_trial_truths
from worldgauge.benchmarks.memobench.metrics import clip_values
from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.benchmarks.memobench.scenes import OPTIONAL_COLUMNS
from worldgauge.benchmarks.memobench.settings import Selection, groups_in, own_settings
from worldgauge.benchmarks.shards import CheckReport, GeneratorClips, begin_evaluation, read_generator_clips
from worldgauge.errors import ClipError, some_of
from worldgauge.io.outputs import read_csv, write_csv
from worldgauge.io.records import read_record, write_record
from worldgauge.io.rows import Row
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.evaluation import Evaluation, Sample
from worldgauge.scoring.provenance import Provenance
from worldgauge.settings.root import Settings

KEY_COLUMNS = ("id", "scene", "data_type", "error", "device")  # of a group's CSV
CLIP_COLUMNS = ("id", "scene", "data_type", "num_frames", "h_start", "r_start", "gt_frames", "fx", "fy", "error")
PUBLISHED_MAX_SIDE, PUBLISHED_SAMPLE_STEP = 640, 4


@dataclass(frozen=True)
class Inputs:
    clips: Path
    check: Path
    group_tables: Sequence[Path]  # each named after its group
    features: Sequence[Path]  # for the versions that made them
    weights: Sequence[Path]
    judge: Path | None  # the folder of answers, if a judged group is chosen


@dataclass(frozen=True)
class Outputs:
    evaluation: Path
    per_clip: Path
    ors: Path | None  # if that group is chosen


def evaluate(settings: Settings, inputs: Inputs, outputs: Outputs) -> None:
    selection = Selection(settings)
    own = read_generator_clips(inputs.clips, MemoCase)
    features = read_features(inputs.features, own.generator)
    judge = JudgeFolder(inputs.judge) if inputs.judge else None
    tables = {path.stem: read_csv(path) for path in inputs.group_tables}

    evaluation = begin_evaluation(read_record(inputs.check, CheckReport), own)
    write_csv(outputs.per_clip, _score_clips(own, tables, evaluation), CLIP_COLUMNS)
    if outputs.ors:
        ors.write_official_file(tables["ors"], outputs.ors)
    if judge and judge.description.items:
        judge.describe_in(evaluation)
        vqa.add_questions(judge, evaluation)
        judged_memory.describe(judge, evaluation)
    for name, rows in tables.items():
        review = GROUPS[name].review
        if review:
            review(rows, evaluation)
    _note_other_frame_counts(own, evaluation)
    if own_settings(settings).clips:
        _describe_own_scenes(own, evaluation)
    _describe_set_up(selection, evaluation)
    _record_provenance(settings, inputs, tables, evaluation.provenance)
    for extractor in selection.extractors:
        entries = features[extractor.feature].get(own.generator, {})
        evaluation.provenance.features |= {extractor.feature: versions_of(entries.values())}
    write_record(outputs.evaluation, evaluation, indent=None)


def evaluate_clip(settings: Settings, job: ClipJob) -> Evaluation:
    """All of the benchmark's rules, for one clip."""
    selection = Selection(settings)
    features = {each.backbone: job.folder / f"{each.backbone}.json" for each in selection.extractors}
    for backbone, path in features.items():
        extract_with(settings, backbone, [job.shard], job.models, job.recent, path)
    tables, judge = {group: job.folder / f"{group}.csv" for group in selection.groups}, None
    if judged_memory.NAME in tables:
        judge = job.ask_judge([features[judged_memory.SUBJECT.backbone], *add_trial_truths(settings, job)])
    elif "vqa" in tables:
        judge = job.ask_judge([])
    for group, table in tables.items():
        if judge and group == "vqa":
            vqa.write_vqa_tables(judge, table, job.folder / "vqa")
        elif judge and group == judged_memory.NAME:
            judged_memory.write_table(judge, table)
        else:
            own_features = [features[backbone] for backbone in selection.backbones_of(group)]
            write_group_tables(settings, group, own_features, {job.clips: table})
    inputs = Inputs(job.clips, job.check, [*tables.values()], [*features.values()], [], judge.path if judge else None)
    outputs = Outputs(job.folder / "evaluation.json", job.folder / "per_clip.csv", ors=None)
    evaluate(settings, inputs, outputs)
    evaluation = read_record(outputs.evaluation, Evaluation)
    for group, table in tables.items():
        for row in read_csv(table):
            for metric in GROUPS[group].metrics:
                evaluation.unavailable.setdefault(metric.id, row["error"] or "it does not apply to this clip")
    return evaluation


def write_group_tables(
    settings: Settings, group: str, feature_files: Sequence[Path], tables: Mapping[Path, Path]
) -> None:
    """Applies a group's formula to each clip's features. `tables` maps each generator's file of clips to its CSV."""
    selection, features = Selection(settings), read_features(feature_files)
    for clips_file, table in tables.items():
        write_group_table(selection, group, read_generator_clips(clips_file, MemoCase), features, table)


def write_group_table(
    selection: Selection, group: str, own: GeneratorClips[MemoCase], features: Entries, path: Path
) -> None:
    needed = [extractor.feature for extractor in selection.extractors_of(group)]
    rows = []
    for name, clip in own.clips.items():
        case = own.case(name)
        row: Columns = {"id": name, "scene": case.scene, "data_type": case.split, "error": clip.reason}
        if clip.ok:
            entries = {feature: features[feature][own.generator][name] for feature in needed}
            row |= _group_columns(GROUPS[group], entries, case.phases(own.references[name]), clip)
        rows.append(row)
    write_csv(path, rows, KEY_COLUMNS)


def _group_columns(group: Group, entries: dict[str, FeatureEntry], truth_phases: Phases, clip: ProbedClip) -> Columns:
    assert group.formula
    if any(entry.values is None for entry in entries.values()):
        return {"error": "; ".join(entry.error for entry in entries.values() if entry.error)}
    values = {feature: entry.values for feature, entry in entries.items()}
    features = ClipFeatures(values, truth_phases.scaled_to(clip.frames), truth_phases)
    first_entry = next(iter(entries.values()))
    return {"device": first_entry.device, **group.formula(features)}


def _score_clips(own: GeneratorClips[MemoCase], tables: Mapping[str, Rows], evaluation: Evaluation) -> list[Columns]:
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
                evaluation.fail(name, f"{group}: {rows[name]['error']}", by_judge=GROUPS[group].is_judged)
        eval_row["error"] = evaluation.failed.get(name, clip.reason)
        eval_rows.append(eval_row)
        labels = {"scene": case.scene, "split": case.split, "flag": clip.flag}
        evaluation.samples.append(Sample(name, name, clip_values(Row(scores.items(), name)), labels))
    return eval_rows


def _clip_columns(case: MemoCase, clip: ProbedClip, truth: ProbedClip) -> Columns:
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


def _intrinsics(case: MemoCase) -> list[list[float]]:
    try:
        intrinsics = read_poses(case).intrinsics
    except ClipError:  # the camera group reports it
        return []
    return [] if intrinsics is None else intrinsics.tolist()


def _note_other_frame_counts(own: GeneratorClips[MemoCase], evaluation: Evaluation) -> None:
    """A ground truth's files can disagree on how many frames it has."""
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


def _describe_own_scenes(own: GeneratorClips[MemoCase], evaluation: Evaluation) -> None:
    """Their digest keeps these scores from being ranked with any on other scenes."""
    scenes = []
    for name, case in own.cases.items():
        questions = [astuple(each) for each in case.bank.questions] if case.bank else []
        truth = own.references[name].digest
        scenes.append([name, truth, case.exit, case.reenter, case.prompt, case.subject, questions])
    evaluation.provenance.own_cases = checksum_of(scenes)
    for group, column in OPTIONAL_COLUMNS.items():
        if not any(getattr(case, column) for case in own.cases.values()):
            for metric in GROUPS[group].metrics:
                evaluation.unavailable[metric.id] = f"no scene of memobench.clips has a `{column}`"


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


def _record_provenance(settings: Settings, inputs: Inputs, tables: Mapping[str, Rows], provenance: Provenance) -> None:
    devices = {row["device"] for rows in tables.values() for row in rows if row.get("device")}
    provenance.preset = settings.backbones.preset
    provenance.device = ", ".join(sorted(devices))
    provenance.precision = settings.backbones.precision
    provenance.clip_activation = settings.backbones.clip_activation
    provenance.weights = read_weights(inputs.weights)
