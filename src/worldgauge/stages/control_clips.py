"""Makes the controls' videos for one shard, and probes them, so that they are scored like a generator's."""

from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.shards import Shard, read_shards
from worldgauge.errors import ClipError
from worldgauge.media.clip import ProbedClip
from worldgauge.media.encode import write_video
from worldgauge.media.probe import probe
from worldgauge.settings.generators import CONTROL_PREFIX, is_control
from worldgauge.settings.root import Settings

QUALITY = 10  # near lossless, and still an H.264 file that any judge can read


def make_controls(
    settings: Settings, benchmark: AnyBenchmark, shard_file: Path, output: Path, video_folder: Path
) -> None:
    source = read_shards([shard_file], benchmark.case_type)
    controls = Shard[Any]()
    video_folder.mkdir(parents=True, exist_ok=True)
    for owner in filter(is_control, benchmark.clip_owners(settings)):
        kind = owner.removeprefix(CONTROL_PREFIX)
        clips = controls.clips[owner] = {}
        for name, case in source.cases.items():
            if not case.is_generated:
                continue
            reference = source.references.get(name)
            path = video_folder / kind / f"{quote(name, safe='')}.mp4"
            clip = _control_clip(settings, benchmark, kind, case, reference, path)
            reason = case.why_unusable(clip, reference)
            clips[name] = replace(clip, status="failed", reason=reason) if reason else clip
            controls.case_of[name] = name
    controls.write(output)


def _control_clip(
    settings: Settings, benchmark: AnyBenchmark, kind: str, case: Any, reference: ProbedClip | None, path: Path
) -> ProbedClip:
    try:
        video = required(benchmark.controls).video(settings, kind, case, reference)
        if isinstance(video, ProbedClip):
            return video
        if video.shared_name:
            path = path.with_stem(video.shared_name)
        if not (video.shared_name and path.exists()):
            write_video(path, video.frames, video.rate, QUALITY, settings.media.timeout_seconds)
    except ClipError as error:
        return ProbedClip(str(path), "failed", str(error))
    return probe(str(path), settings.media, settings.store())
