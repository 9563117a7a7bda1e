"""Lists the judge's work, video by video, so that each is encoded once for all that is asked about it."""

from collections.abc import Iterator, Sequence
from functools import partial

from worldgauge.benchmarks.judge_records import Assignment
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.worldreasonbench.cases import Case
from worldgauge.benchmarks.worldreasonbench.pairs import PAIRS_OWNER
from worldgauge.benchmarks.worldreasonbench.prompt_levels import is_level_owner
from worldgauge.benchmarks.worldreasonbench.questioning import Examiner
from worldgauge.benchmarks.worldreasonbench.rating import RatedVideo, Rater
from worldgauge.benchmarks.worldreasonbench.records import QaRecord, QuestionRecord
from worldgauge.benchmarks.worldreasonbench.settings import WorldReasonBenchSettings, own_settings
from worldgauge.judge.description import judge_deviations, wording_deviations
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.query import Part
from worldgauge.judge.showing import frame_cap, show
from worldgauge.judge.wrapper import Judge
from worldgauge.media.clip import Clip
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings

PAPER_JUDGE = "Qwen3.5-27B"
PAPER_FPS = 4.0
REFERENCE_CAPS = {"answer_max_tokens": 400, "grade_max_tokens": 1000}


def assignments(settings: Settings, own: GeneratorClips[Case], judge: Judge, prompts: Prompts) -> Iterator[Assignment]:
    section = own_settings(settings)
    rater = Rater(judge, prompts, section.rating_model)
    if own.generator == PAIRS_OWNER:
        for case in own.cases.values():
            yield from _task_assignments(section.protocols, case, own.clips, rater)
        return
    examiner = Examiner(section, judge, prompts)
    is_rated = "pointwise" in section.protocols and not is_level_owner(own.generator)
    for name, clip in own.usable.items():
        case, shown = own.case(name), as_shown(judge.settings, clip)
        if case.questions:
            tasks = [partial(examiner.examine, case, shown, question) for question in case.questions]
            yield Assignment("qa", name, tasks, partial(_qa_record, name, case, clip))
        if is_rated:
            video = RatedVideo(name, f"{name}::{own.generator}", own.generator, shown)
            yield Assignment("pointwise", name, [partial(rater.rate, case, video)])


def deviations(settings: Settings, model: str) -> Iterator[str]:
    own = own_settings(settings)
    yield from judge_deviations(settings.judge_of("worldreasonbench"), model, PAPER_JUDGE, paper_sends_video=True)
    if own.rating_model:
        yield f"Point-wise and pair-wise judging is by {own.rating_model}."
    templates: list[str] = [protocol for protocol in own.protocols if protocol != "qa"]
    if "qa" in own.protocols:
        yield from _qa_deviations(own)
        templates += ["answer_binary"] if own.qa_mode == "binary" else ["answer_open", "grade"]
    yield from wording_deviations(templates, own.prompts)


def _qa_deviations(own: WorldReasonBenchSettings) -> Iterator[str]:
    if own.qa_mode != "open_ended":
        yield f"The questions are the {own.qa_mode} ones, where the paper's are open-ended."
    for step in ["answer"] if own.qa_mode == "binary" else ["answer", "grade"]:
        setting = f"{step}_max_tokens"
        cap, reference_cap = getattr(own, setting), REFERENCE_CAPS[setting]
        if cap != reference_cap:
            yield f"worldreasonbench.{setting} is {cap:,}, where the reference caps at {reference_cap:,} tokens."
        if f"{step}_system" not in own.prompts:
            yield f"worldreasonbench.prompts.{step}_system is unset, where the reference sends a system message."
    if own.unreadable != "reference":
        yield "Unreadable QA replies are left unscored, where the reference scores them (worldreasonbench.unreadable)."


def _task_assignments(
    protocols: Sequence[str], case: Case, clips: dict[str, Clip], rater: Rater
) -> Iterator[Assignment]:
    """For one task of the pairs file. A video that is in several pairs has the human score of its first."""
    videos: dict[str, RatedVideo] = {}
    for pair in case.pairs:
        for name, model, score in zip(pair.video_ids, pair.models, pair.scores, strict=True):
            if clips[name].ok and name not in videos:
                videos[name] = RatedVideo(name, name, model, as_shown(rater.judge.settings, clips[name]), score)
    if "pointwise" in protocols:
        for name in sorted(videos):
            yield Assignment("pointwise", name, [partial(rater.rate, case, videos[name])])
    if "pairwise" in protocols:
        for pair in case.pairs:
            left, right = pair.video_ids
            if left in videos and right in videos:
                task = partial(rater.compare, case, pair, videos[left].shown, videos[right].shown)
                yield Assignment("pairwise", pair.id, [task])


def as_shown(judge: JudgeSettings, clip: Clip) -> Part:
    return show(judge, clip, frame_cap(judge), judge.fps or PAPER_FPS)


def _qa_record(name: str, case: Case, clip: Clip, questions: list[QuestionRecord]) -> QaRecord:
    return QaRecord(
        id=name,
        video_path=clip.path,
        category=case.category,
        sub_category=case.sub_category,
        sub_category_v2=case.sub_category_v2,
        overall_evaluation_focus=case.focus,
        questions=questions,
    )
