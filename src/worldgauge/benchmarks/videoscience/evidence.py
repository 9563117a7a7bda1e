"""Computes the vision evidence for one shard, taking from the store whatever is already there."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from worldgauge.backbones.models import Models, read_weights
from worldgauge.benchmarks.features import FeatureEntry, Versions, store_entry, stored_entry, write_features
from worldgauge.benchmarks.shards import Shard, read_shards
from worldgauge.benchmarks.videoscience.data import Experiment
from worldgauge.benchmarks.videoscience.evidence_table import MODULES, CvMetrics, chosen_modules
from worldgauge.benchmarks.videoscience.vision_modules import NETWORKS, SAMPLED_FRAMES, Subject, bytetrack, sample
from worldgauge.errors import ClipError, MachineFault, UserError
from worldgauge.io.hashing import digest
from worldgauge.io.records import as_json
from worldgauge.io.store import Store
from worldgauge.progress import Progress
from worldgauge.settings.root import Settings
from worldgauge.versions.computation import MadeWith, made_with


def extract_evidence(
    settings: Settings, shard_file: Path, weight_files: Sequence[Path], output: Path, threads: int
) -> None:
    shard = read_shards([shard_file], Experiment)
    models = Models(settings.backbones, read_weights(weight_files), threads)
    generators = [shard.of_generator(name) for name in shard.generators]
    progress = Progress(f"Vision evidence, shard {output.stem}", sum(len(own.usable) for own in generators))
    entries: dict[str, dict[str, FeatureEntry]] = {}
    for own in generators:
        for name, clip in own.usable.items():
            subject = Subject(clip, own.reference(name), own.case(name).prompt, settings.media)
            entries.setdefault(own.generator, {})[name] = _entry(settings, subject, models)
            progress.advance()
    write_features(output, {"evidence": entries})


def evidence_keys(settings: Settings, shard: Shard[Experiment], models: Models, versions: Versions) -> Iterator[str]:
    """Of the entries that `extract_evidence` would look for."""
    for own in map(shard.of_generator, shard.generators):
        for name, clip in own.usable.items():
            subject = Subject(clip, own.reference(name), own.case(name).prompt, settings.media)
            for network in map(_network_of, chosen_modules(settings)):
                yield from (_key(network, each, subject, models) for each in versions(made_with(NETWORKS[network])))


def _entry(settings: Settings, subject: Subject, models: Models) -> FeatureEntry:
    clip = subject.clip
    results: dict[str, dict[str, Any]] = {}
    parts = []
    for name in chosen_modules(settings):
        results[name] = {"module": name}
        try:
            part = _stored(settings.store(), _network_of(name), subject, models)
        except MachineFault as fault:
            # Going on would pay the judge for a verdict on part of the evidence.
            raise UserError(f"{clip.path}: its {name} evidence is missing through {fault}.") from None
        except ClipError as error:
            results[name]["error"] = str(error)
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


def _stored(store: Store, network: str, subject: Subject, models: Models) -> FeatureEntry:
    version = made_with(NETWORKS[network])
    key = _key(network, version, subject, models)
    entry = stored_entry(store, key)
    if entry is None:
        values = NETWORKS[network](subject, models)
        entry = FeatureEntry(values=values, device=models.device_used, made_with=version, key=key)
        subject.clip.require_unchanged()
        if subject.reference:
            subject.reference.require_unchanged()
        store_entry(store, entry)
    return entry


def _key(network: str, version: MadeWith, subject: Subject, models: Models) -> str:
    weights = models.identity({MODULES[network].weights} & set(models.weights))
    return digest([network, asdict(version), weights, subject.clip.digest, _other_input(network, subject)])


def _other_input(network: str, subject: Subject) -> str | None:
    """What a network is given besides the clip."""
    if network == "raft":
        return None
    if network == "lpips":
        return subject.reference.digest if subject.reference else None
    return subject.prompt
