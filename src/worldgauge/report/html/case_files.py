"""All that the report shows of one case. Each is a file of its own, which is loaded only when it is opened."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from worldgauge.benchmarks.contract import required
from worldgauge.benchmarks.features import Entries, read_features
from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.shards import GeneratorClips, read_generator_clips
from worldgauge.benchmarks.views import Curve, JudgeComment, Phase, Preview, ShardPreviews
from worldgauge.io.records import read_record
from worldgauge.media.clip import ProbedClip
from worldgauge.report.contents import BenchmarkResults
from worldgauge.report.hidden_paths import PathHider

LONGEST_TEXT = 4_000
NO_PREVIEWS = "Previews are turned off (report.previews)."


@dataclass(frozen=True)
class CaseVideo:
    generator: str  # empty for the reference
    id: str
    frames: int
    preview: Preview
    warnings: list[str]
    curves: list[Curve] = field(default_factory=list)
    comments: list[JudgeComment] = field(default_factory=list)


@dataclass
class CaseFile:
    prompt: str = ""
    expected: str = ""
    image: Preview | None = None
    reference: CaseVideo | None = None
    phases: list[Phase] = field(default_factory=list)
    videos: list[CaseVideo] = field(default_factory=list)


class CaseFiles:
    """Reads every case of one benchmark into `by_case`."""

    def __init__(self, results: BenchmarkResults, hider: PathHider) -> None:
        self._benchmark, self._shown = results.benchmark, hider.in_text
        shards = [read_record(path, ShardPreviews) for path in results.previews]
        self._videos = {key: preview for shard in shards for key, preview in shard.videos.items()}
        self._images = {key: preview for shard in shards for key, preview in shard.images.items()}
        self.owners = [read_generator_clips(path, results.benchmark.case_type) for path in results.clips]
        self.by_case: dict[str, CaseFile] = {}
        features = read_features(results.features)
        for position, own in enumerate(self.owners):
            self._add(own, JudgeFolder(results.judges[position]) if results.judges else None, features)

    def _add(self, own: GeneratorClips[Any], judge: JudgeFolder | None, features: Entries) -> None:
        for name, clip in own.clips.items():
            case, reference = own.case(name), own.reference(name)
            video = self._video(own.generator, name, clip)
            if clip.ok:
                entries = {feature: by_owner.get(own.generator, {}).get(name) for feature, by_owner in features.items()}
                values = {feature: entry.values for feature, entry in entries.items() if entry and entry.values}
                curves = [_rounded(each) for each in self._benchmark.report.curves(case, clip, reference, values)]
                comments = required(self._benchmark.judging).comments(judge, name) if judge else []
                video = replace(video, curves=curves, comments=[self._shortened_comment(each) for each in comments])
            if own.case_of[name] not in self.by_case:
                self.by_case[own.case_of[name]] = self._case_file(case, reference)
            self.by_case[own.case_of[name]].videos.append(video)

    def _case_file(self, case: Any, reference: ProbedClip | None) -> CaseFile:
        image = case.input_image
        return CaseFile(
            prompt=case.generator_prompt,
            expected=case.expected_result,
            image=self._preview(self._images, image) if image else None,
            reference=self._video("", case.id, reference) if reference else None,
            phases=self._benchmark.report.phases(case, reference) if reference and reference.ok else [],
        )

    def _video(self, generator: str, name: str, clip: ProbedClip) -> CaseVideo:
        if not clip.ok:
            state = "The clip is missing." if clip.status == "missing" else f"The clip is unusable: {clip.reason}."
            return CaseVideo(generator, name, 0, Preview(error=self._shown(state)), [])
        warnings = [*([f"It is {clip.flag}."] if clip.flag else []), *map(self._shown, clip.warnings)]
        return CaseVideo(generator, name, clip.frames, self._preview(self._videos, clip.digest), warnings)

    def _preview(self, previews: Mapping[str, Preview], key: str) -> Preview:
        preview = previews.get(key) or Preview(error=NO_PREVIEWS)
        return replace(preview, error=self._shown(preview.error))

    def _shortened_comment(self, comment: JudgeComment) -> JudgeComment:
        """Only an unscored item's reason is ours, and so may hold a path."""
        reasoning = self._shown(comment.reasoning) if comment.outcome == "unscored" else comment.reasoning
        return replace(comment, answer=_shortened(comment.answer), reasoning=_shortened(reasoning))


def _rounded(curve: Curve) -> Curve:
    return replace(curve, values=[round(value, 3) for value in curve.values])


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]} … (the rest is in the judge's records)"
