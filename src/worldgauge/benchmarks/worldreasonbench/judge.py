"""What the judge is asked about each video, how that departs from the paper, and how its records are read back.

The requests themselves are built in `qa.py` and `rating.py`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from worldgauge.benchmarks.abilities import Judging, SpotCheck
from worldgauge.benchmarks.judge_records import Assignment, JudgedValue, JudgeFolder, SpotQuestion
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.views import JudgeComment
from worldgauge.benchmarks.worldreasonbench import qa, rating
from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER, ReasonCase
from worldgauge.benchmarks.worldreasonbench.listing import is_level_owner
from worldgauge.benchmarks.worldreasonbench.metrics import METRIC_OF_QUESTION_TYPE, METRICS
from worldgauge.benchmarks.worldreasonbench.qa import PAPER_RULES, QuestionAsker, qa_rules
from worldgauge.benchmarks.worldreasonbench.rating import RatedVideo, VideoRater
from worldgauge.benchmarks.worldreasonbench.records import PointwiseRecord, QaRecord, QuestionRecord
from worldgauge.benchmarks.worldreasonbench.settings import WorldReasonBenchSettings, own_settings
from worldgauge.judge.attachments import clip_part, frame_cap
from worldgauge.judge.model_identity import is_same_model
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.protocol import PaperJudge, authors_wording, judge_deviations
from worldgauge.judge.query import Part, Video
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from worldgauge.judge.client import Judge

PAPER_JUDGE = PaperJudge("Qwen3.5-27B", fps=WorldReasonBenchSettings.paper_fps)


class WorldReasonJudging(Judging[ReasonCase]):
    temperature = 0

    def prompts(self, settings: Settings) -> Prompts:
        folder = Path(__file__).parent / "prompts"
        return Prompts(folder, own_settings(settings).prompts, authors_wording(settings, "worldreasonbench"))

    def assignments(
        self, settings: Settings, own: GeneratorClips[ReasonCase], judge: "Judge", feature_files: Sequence[Path]
    ) -> Iterator[Assignment]:
        """Video by video, so that each is encoded once for all that is asked about it."""
        section, prompts = own_settings(settings), self.prompts(settings)
        rater = VideoRater(judge, prompts, section.rating_model)
        if own.generator == PAIRS_OWNER:
            for case in own.cases.values():
                yield from task_assignments(section.protocols, case, own.clips, rater)
            return
        asker = QuestionAsker(section, judge, prompts)
        is_rated = "pointwise" in section.protocols and not is_level_owner(own.generator)
        for name, clip in own.usable.items():
            case, shown = own.case(name), video_part(judge.settings, clip)
            if case.questions:
                tasks = [partial(asker.ask, case, shown, question) for question in case.questions]
                yield Assignment("qa", name, tasks, partial(_qa_record, name, case, clip))
            if is_rated:
                video = RatedVideo(name, f"{name}::{own.generator}", own.generator, shown)
                yield Assignment("pointwise", name, [partial(rater.rate, case, video)])

    def other_items(self, case: ReasonCase) -> list[str]:
        return [pair.id for pair in case.pairs]

    def deviations(self, settings: Settings, model: str) -> Iterator[str]:
        own = own_settings(settings)
        tries = {(qa if protocol == "qa" else rating).PAPER_REPLY_RULES.tries for protocol in own.protocols}
        yield from judge_deviations(settings, "worldreasonbench", model, PAPER_JUDGE, tries)
        if own.rating_model and not is_same_model(own.rating_model, PAPER_JUDGE.model):
            yield f"Point-wise and pair-wise judging is by {own.rating_model}."
        if "qa" in own.protocols:
            yield from _qa_deviations(own)

    def models(self, settings: Settings) -> list[str | None]:
        own = own_settings(settings)
        models = {None if protocol == "qa" else own.rating_model for protocol in own.protocols}
        return sorted(models, key=bool)

    def as_audited(self, settings: Settings, judge: JudgeSettings, clip: ProbedClip) -> Part:
        return video_part(judge, clip)

    def judged_values(self, judge: JudgeFolder) -> list[JudgedValue]:
        values = []
        for video in judge.records("qa", QaRecord):
            for asked in video.questions:
                if asked.score is not None:
                    metrics = ("qa_accuracy", METRIC_OF_QUESTION_TYPE[asked.question_type])
                    text, said = asked.question, asked.predicted_answer or ""
                    values.append(JudgedValue(video.id, video.id, asked.id, text, metrics, asked.score, said))
        for rated in judge.records("pointwise", PointwiseRecord):
            for metric, score in rated.metric_values().items():
                values.append(JudgedValue(rated.id, rated.id, metric, METRICS[metric].name, (metric,), score))
        return values

    def comments(self, judge: JudgeFolder, clip_id: str) -> list[JudgeComment]:
        found = []
        rated = judge.record("pointwise", clip_id, PointwiseRecord)
        if rated and rated.parsed_scores:
            scores = "Reasoning: {}\nContent: {}\nLooks: {}".format(*rated.parsed_scores)
            found.append(JudgeComment("Ratings from 1 to 5", scores, "", rated.reasoning or ""))
        elif rated:
            found.append(JudgeComment("The point-wise rating", rated.reply, "unscored", rated.error))
        video = judge.record("qa", clip_id, QaRecord)
        if video:
            found += [_question_comment(question) for question in video.questions]
        return found


class WorldReasonSpotCheck(SpotCheck[ReasonCase]):
    def is_enabled(self, settings: Settings) -> bool:
        return "qa" in own_settings(settings).protocols

    def questions(self, case: ReasonCase) -> list[SpotQuestion]:
        return [SpotQuestion(each.id, each.question, each.ground_truth, "qa_accuracy") for each in case.questions]


def video_part(judge: JudgeSettings, clip: ProbedClip) -> Part:
    """A clip as the judge is sent it: at the paper's frame rate, unless the user has set another."""
    if judge.sends_video and not judge.fps:
        return Video(clip, PAPER_JUDGE.fps, is_usual_rate=True)
    return clip_part(judge, clip, frame_cap(judge), judge.fps or PAPER_JUDGE.fps)


def task_assignments(
    protocols: Sequence[str], case: ReasonCase, clips: dict[str, ProbedClip], rater: VideoRater
) -> Iterator[Assignment]:
    """For one task of the pairs file. The protocol `swapped` is `pairwise` with each pair's second video first."""
    videos = {
        name: RatedVideo(name, name, model, video_part(rater.judge.settings, clips[name]), score)
        for name, (model, score) in case.rated_videos.items()
        if clips[name].ok
    }
    if "pointwise" in protocols:
        for name in sorted(videos):
            yield Assignment("pointwise", name, [partial(rater.rate, case, videos[name])])
    for pair in case.pairs:
        for protocol, shown in {"pairwise": pair, "swapped": pair.swapped()}.items():
            left, right = shown.video_ids
            if protocol in protocols and left in videos and right in videos:
                task = partial(rater.compare, case, shown, videos[left].shown, videos[right].shown)
                yield Assignment(protocol, pair.id, [task])


def _qa_record(name: str, case: ReasonCase, clip: ProbedClip, questions: list[QuestionRecord]) -> QaRecord:
    return QaRecord(
        id=name,
        video_path=clip.path,
        category=case.category,
        sub_category=case.sub_category,
        sub_category_v2=case.sub_category_v2,
        overall_evaluation_focus=case.focus,
        questions=questions,
    )


def _qa_deviations(own: WorldReasonBenchSettings) -> Iterator[str]:
    if own.qa_mode != "open_ended":
        yield f"The questions are the {own.qa_mode} ones, where the paper's are open-ended."
    for key, value in asdict(qa_rules(own, is_paper=True)).items():
        if value != (papers := getattr(PAPER_RULES, key)):
            yield f"worldreasonbench.{key} is set to {value}, where the paper's protocol has {papers}."


def _question_comment(asked: QuestionRecord) -> JudgeComment:
    outcome: Literal["right", "wrong", "unscored"] = "unscored"
    if asked.score is not None:
        outcome = "right" if asked.score else "wrong"
    answer, reasoning = asked.predicted_answer or "", asked.error or asked.judge_reason
    return JudgeComment(
        asked.question,
        answer,
        outcome,
        reasoning,
        asked.ground_truth,
        asked.question_type,
        asked.difficulty,
        str(asked.question_index),
    )
