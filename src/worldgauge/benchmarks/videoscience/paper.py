"""The paper's protocol: the request for a rating, and the reading of its reply, as the authors' scripts have them.

Their quirks are kept, since official scores depend on them.
"""

from bisect import bisect_left
from typing import Any

from worldgauge.benchmarks.videoscience.data import CHECKLIST_ASPECTS, Checklist, Experiment
from worldgauge.benchmarks.videoscience.evidence import CvMetrics
from worldgauge.benchmarks.videoscience.records import Rubric
from worldgauge.benchmarks.videoscience.settings import VideoScienceSettings
from worldgauge.judge.parsing import Unreadable, any_number, strict_json
from worldgauge.judge.prompts import Wording
from worldgauge.judge.query import Frames, Part, Video
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.judge import JudgeSettings

FRAMES, IMAGES = 24, 20  # 24 are sampled and the first 20 sent, so the end of a clip goes unseen
REPLY_TOKENS = 20_480
# The other keys under which a rating is taken.
SPELLINGS = {
    "prompt_consistency": ["Prompt consistency"],
    "expected_phenomenon": ["Expected phenomenon"],
    "dynamism": ["Correct Dynamism", "dynamism_other_laws"],
    "immutability": ["Immutability"],
    "coherence": ["Spatio-Temporal Continuity", "spatio_temporal_continuity"],
}


def rubric_text(
    authors: Wording, experiment: Experiment, checklist: Checklist | None, evidence: CvMetrics | None
) -> str:
    lines = [authors.text("rubric"), authors.text("reply_format")]
    lines.append(authors.text("expected", experiment.expected_as_written) + authors.text("before_prompt"))
    sections = ["\n".join(lines) + experiment.prompt_as_written]
    if checklist:
        sections.append(_checklist_text(authors, checklist))
    if evidence:
        sections.append(_evidence_text(authors, evidence.results))
    return "\n\n".join(sections)


def video_parts(
    authors: Wording, settings: VideoScienceSettings, judge: JudgeSettings, clip: ProbedClip, is_reference: bool = False
) -> list[Part]:
    """A reference video comes under a heading, and gets half as many frames."""
    fps = settings.fps or judge.fps
    if judge.sends_video:
        return [authors.text("before_reference_video"), Video(clip, fps)] if is_reference else [Video(clip, fps)]
    share = 2 if is_reference else 1
    most = max(1, (settings.max_frames or judge.max_frames or FRAMES) // share)
    moments = _moments(clip, most, fps)[: max(1, (settings.max_images or IMAGES) // share)]
    caption = "reference_caption" if is_reference else "frame_caption"
    frames = Frames(
        clip,
        indices=tuple(index for _, index in moments),
        max_side=judge.max_side or max(clip.width, clip.height),
        own_captions=tuple(authors.text(caption, time) for time, _ in moments),
    )
    return [authors.text("before_reference_frames"), frames] if is_reference else [frames]


def parse_rating(reply: str) -> Rubric:
    """The reply must be JSON and nothing else. A rating of 0 counts as none."""
    found = strict_json(reply)
    scores = (found.get("scores") or found.get("rubric")) if isinstance(found, dict) else None
    if not isinstance(scores, dict):
        raise Unreadable("it holds no `scores`")
    rubric = {}
    for key, others in SPELLINGS.items():
        given = [scores[name] for name in [key, *others] if scores.get(name)]
        rubric[key] = _on_scale(any_number(given[0] if given else scores.get(others[-1])))
    return Rubric(rubric=rubric, explanations=found.get("explanations") or {}, evidence=found.get("evidence") or [])


def _checklist_text(authors: Wording, checklist: Checklist) -> str:
    lines = ["", authors.text("before_checklist")]
    for aspect in CHECKLIST_ASPECTS:
        if checklist.get(aspect):
            lines.append(f"\n{authors.text(aspect)}:")
            lines += [f"- {str(statement).strip()}" for statement in checklist[aspect]]
    return "\n".join([*lines, authors.text("after_checklist")])


def _evidence_text(authors: Wording, results: dict[str, dict[str, Any]]) -> str:
    def phrases(module: str, **passages: str) -> list[str]:
        """For those of its fields that the module has measured."""
        measured = results.get(module, {})
        return [authors.text(name, measured[key]) for name, key in passages.items() if measured.get(key) is not None]

    lines = []
    detected = results.get("grounding_dino", {}).get("frames_with_any_detection_ratio")
    if detected is not None:
        lines.append(authors.text("detections", 100 * detected))
    tracks = phrases(
        "bytetrack", track_coherence="coherence_score", track_count="num_tracks", track_length="avg_track_length_frames"
    )
    if tracks:
        lines.append(f"{authors.text('before_tracks')}{', '.join(tracks)}.")
    for size in phrases("raft", flow_size="mean_flow_magnitude"):
        direction = phrases("raft", flow_direction="mean_flow_direction_degrees") or ["."]
        lines.append(authors.text("before_flow") + size + direction[0])
    lines += phrases("clip4clip", text_similarity="similarity_cosine")
    lines += phrases("lpips", reference_distance="lpips_mean")
    return "\n".join(["", authors.text("before_evidence"), *lines, authors.text("after_evidence")]) if lines else ""


def _moments(clip: ProbedClip, most: int, fps: float | None) -> list[tuple[float, int]]:
    """Each time, with the frame that OpenCV seeks to: the nearest. So a short clip repeats frames, and ends early."""
    if fps:
        times = [i * (1 / fps) for i in range(int(clip.duration // (1 / fps)) + 1)]
    else:
        times = [i * clip.duration / most for i in range(most)]
    numbers = [int(clip.time_of(index) * clip.rate + 0.5) for index in range(clip.frames)]
    # OpenCV takes the time in milliseconds, whose rounding decides between two frames that are equally near.
    sought = [(time, bisect_left(numbers, int(time * 1000 / 1000 * clip.rate + 0.5))) for time in times]
    return [(time, index) for time, index in sought if index < clip.frames][:most]


def _on_scale(rating: float) -> float:
    """One outside 1 to 4 is taken for a percentage, so 5 becomes 1.15."""
    return rating if 1 <= rating <= 4 else 1 + 3 * (min(max(rating, 0), 100) / 100)
