"""One generator's plugin metrics: its CSV, and their way into the scorecard."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.features import read_features, versions_of
from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.io.outputs import write_csv
from worldgauge.io.records import read_record, write_record
from worldgauge.scoring.evaluation import Evaluation, Sample
from worldgauge.scoring.metrics import PluginMetric
from worldgauge.scoring.provenance import FeatureVersions


@dataclass(frozen=True)
class PluginScores:
    metrics: list[PluginMetric]
    by_case: dict[str, dict[str, float]]  # by metric id: the mean over the case's clips
    without_value: dict[str, int]  # by metric id: how many usable clips have none
    versions: FeatureVersions

    def add_to(self, evaluation: Evaluation) -> None:
        """Coverage and deviations stay as they are, since they describe the official scores."""
        samples = {sample.id: sample for sample in evaluation.samples}
        for case, values in self.by_case.items():
            if case in samples:
                samples[case].values |= values
            else:
                evaluation.samples.append(Sample(case, case, values))
        for name, count in self.without_value.items():
            if count:
                evaluation.remark(f"The plugin metric {name} has no value for {count} clip(s).")
                evaluation.unavailable[name] = "the plugin gave no value for any clip"
        evaluation.provenance.plugins = self.metrics
        evaluation.provenance.features = evaluation.provenance.features | self.versions


def write_plugin_scores(
    benchmark: AnyBenchmark, declared: Path, clips_file: Path, feature_files: Sequence[Path], table: Path, output: Path
) -> None:
    metrics = read_record(declared, list[PluginMetric])
    own = read_generator_clips(clips_file, benchmark.case_type)
    features = read_features(feature_files, own.generator)
    entries = {metric.id: features[metric.id].get(own.generator, {}) for metric in metrics}
    rows = []
    values_by_case: dict[str, dict[str, list[float]]] = {}
    for name, clip in own.clips.items():
        # An unfinished clip has values, since only all shards together show that it is one.
        found = {metric: by_clip[name] for metric, by_clip in entries.items() if clip.ok and name in by_clip}
        values = {metric: entry.values for metric, entry in found.items() if entry.values is not None}
        errors = [f"{metric}: {entry.error}" for metric, entry in found.items() if entry.error]
        rows.append({"id": name, **values, "error": clip.reason or "; ".join(errors)})
        for metric, value in values.items():
            values_by_case.setdefault(own.case_of[name], {}).setdefault(metric, []).append(value)
    write_csv(table, rows, ["id", *entries, "error"])
    scores = PluginScores(
        metrics,
        {case: {metric: fmean(runs) for metric, runs in values.items()} for case, values in values_by_case.items()},
        {metric: sum(entry.values is None for entry in by_clip.values()) for metric, by_clip in entries.items()},
        {metric: versions_of(by_clip.values()) for metric, by_clip in entries.items()},
    )
    write_record(output, scores, indent=None)
