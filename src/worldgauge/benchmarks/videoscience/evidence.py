"""Computes the vision evidence for one shard: what the chosen modules measure on each clip, for the judge to read.

Each network's result is stored by itself, so that choosing one more module computes only that one.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from worldgauge.backbones.models import Models, read_weights
from worldgauge.benchmarks.features import FeatureEntry, FeatureJob, FeatureSpec
from worldgauge.benchmarks.shards import Shard, read_shards
from worldgauge.benchmarks.videoscience.data import Experiment
from worldgauge.benchmarks.videoscience.evidence_table import MODULES, CvMetrics, chosen_modules
from worldgauge.benchmarks.videoscience.vision_modules import NETWORKS, SAMPLED_FRAMES, Subject, bytetrack, sample
from worldgauge.errors import MachineFault, UserError
from worldgauge.io.records import as_json
from worldgauge.settings.root import Settings
from worldgauge.versions.computation import made_with


def extract_evidence(
    settings: Settings, shard_file: Path, weight_files: Sequence[Path], output: Path, threads: int
) -> None:
    shard = read_shards([shard_file], Experiment)
    models = Models(settings.backbones, read_weights(weight_files), threads)
    subjects = _subjects(settings, shard)
    job = FeatureJob(f"Vision evidence, shard {output.stem}", ["evidence"], len(subjects), settings.store(), models)
    for (generator, name), subject in subjects.items():
        job.add("evidence", generator, name, _entry(job, chosen_modules(settings), subject, models))
    job.write(output)


def evidence_specs(settings: Settings, shard: Shard[Experiment], models: Models) -> Iterator[FeatureSpec]:
    """All that `extract_evidence` would look for in the store."""
    for subject in _subjects(settings, shard).values():
        for module in chosen_modules(settings):
            yield _spec(module, subject, models)


def _subjects(settings: Settings, shard: Shard[Experiment]) -> dict[tuple[str, str], Subject]:
    """By generator and clip id."""
    return {
        (own.generator, name): Subject(clip, own.reference(name), own.case(name).prompt, settings.media)
        for own in map(shard.of_generator, shard.generators)
        for name, clip in own.usable.items()
    }


def _entry(job: FeatureJob, modules: list[str], subject: Subject, models: Models) -> FeatureEntry:
    """Puts the modules' results together as the authors' cv_metrics.json."""
    clip = subject.clip
    results: dict[str, dict[str, Any]] = {}
    parts = []
    for name in modules:
        results[name] = {"module": name}
        part = job.get(_spec(name, subject, models), partial(_run_network, name, subject, models))
        if part.values is None:
            results[name]["error"] = part.error
            continue
        values = bytetrack(part.values, clip.fps) if name == "bytetrack" else part.values
        if "text_prompt" in values:
            results[name]["video_path"] = clip.path
        results[name] |= values
        parts.append(part)
    cv_metrics = CvMetrics(
        video=clip.path,
        ref_video=subject.reference.path if subject.reference else None,
        text_prompt=subject.prompt,
        device=", ".join(sorted({part.device for part in parts})),
        modules_requested=list(results),
        results=results,
        video_fps=clip.fps,
        num_frames_sampled=len(sample(clip, SAMPLED_FRAMES)),
    )
    functions = [bytetrack if name == "bytetrack" else NETWORKS[name] for name in results]
    return FeatureEntry(
        values=as_json(cv_metrics),
        made_with=made_with(*functions),
        digest=clip.digest,
        parts=[part.key for part in parts],
    )


def _network_of(module: str) -> str:
    """The tracker has no network: it follows the detector's boxes."""
    return "grounding_dino" if module == "bytetrack" else module


def _spec(module: str, subject: Subject, models: Models) -> FeatureSpec:
    network = _network_of(module)
    weights = models.identity({MODULES[network].weights} & set(models.weights))
    other_input: str | None = subject.prompt
    if network == "raft":
        other_input = None
    elif network == "lpips":
        other_input = subject.reference.digest if subject.reference else None
    depends_on = [weights, subject.clip.digest, other_input]
    return FeatureSpec((network,), made_with(NETWORKS[network]), depends_on, subject.clip, subject.reference)


def _run_network(module: str, subject: Subject, models: Models) -> dict[str, Any]:
    try:
        return NETWORKS[_network_of(module)](subject, models)
    except MachineFault as fault:
        # Going on would pay the judge for a verdict on part of the evidence.
        raise UserError(f"{subject.clip.path}: its {module} evidence is missing through {fault}.") from None
