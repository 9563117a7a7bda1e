"""Computes the vision evidence for one shard, taking from the store whatever is already there."""

from pathlib import Path
from typing import Any

from worldgauge.backbones.models import Models, fetched_weights
from worldgauge.benchmarks.contract import REFERENCE
from worldgauge.benchmarks.feature_files import write_features
from worldgauge.benchmarks.shards import Shard
from worldgauge.benchmarks.videoscience.evidence_table import MODULES, chosen_modules, evidence_sources
from worldgauge.benchmarks.videoscience.vision_modules import NETWORKS, SAMPLED_FRAMES, Subject, bytetrack, sample
from worldgauge.code_version import extractor_version
from worldgauge.errors import ClipError
from worldgauge.hashing import digest
from worldgauge.progress import Progress
from worldgauge.settings.root import Settings


def extract_evidence(settings: Settings, shard_file: str, output: Path, threads: int) -> None:
    shard, layout = Shard.read([shard_file]), settings.layout("videoscience")
    models = Models(settings.backbones, fetched_weights(layout, evidence_sources(settings)), threads)
    references = shard.clips.pop(REFERENCE, {})
    usable = [(owner, name, clip) for owner, clips in shard.clips.items() for name, clip in clips.items() if clip.ok]
    progress, entries = Progress(f"Vision evidence, shard {output.stem}", len(usable)), dict[str, Any]()
    for generator, name, clip in usable:
        case = shard.case_of[name]
        subject = Subject(clip, references.get(case), shard.cases[case]["prompt"], settings.media)
        entries.setdefault(generator, {})[name] = _entry(settings, subject, models)
        progress.advance()
    write_features(output, {"evidence": entries})


def _entry(settings: Settings, subject: Subject, models: Models) -> dict[str, Any]:
    clip, results, keys, devices = subject.clip, {}, [], set()
    for name in chosen_modules(settings):
        try:
            stored = _stored(settings, "grounding_dino" if name == "bytetrack" else name, subject, models)
        except ClipError as error:
            results[name] = {"module": name, "error": str(error)}
            continue
        values = bytetrack(stored["values"], clip.fps) if name == "bytetrack" else stored["values"]
        results[name] = {"module": name, **({"video_path": clip.path} if "text_prompt" in values else {}), **values}
        keys.append(stored["key"])
        devices.add(stored["device"])
    cv_metrics = {
        "video": clip.path,
        "ref_video": subject.reference and subject.reference.path,
        "text_prompt": subject.prompt,
        "device": ", ".join(sorted(devices)),
        "modules_requested": list(results),
        "results": results,
        "video_fps": clip.fps,
        "num_frames_sampled": len(sample(clip, SAMPLED_FRAMES)),
    }
    return {"values": cv_metrics, "digest": clip.digest, "parts": keys}


def _stored(settings: Settings, name: str, subject: Subject, models: Models) -> dict[str, Any]:
    given = {"raft": None, "lpips": subject.reference and subject.reference.digest}.get(name, subject.prompt)
    weights = models.identity({MODULES[name].weights} & set(models.weights))
    key = digest(
        [name, extractor_version("benchmarks.videoscience.vision_modules"), weights, subject.clip.digest, given]
    )
    if (entry := settings.store().get("features", key)) is None:
        entry = {"values": NETWORKS[name](subject, models), "device": models.device_used, "key": key}
        for clip in filter(None, (subject.clip, subject.reference)):
            clip.require_unchanged()
        settings.store().put("features", key, entry)
    return entry
