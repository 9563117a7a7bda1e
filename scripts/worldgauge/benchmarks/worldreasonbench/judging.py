"""Lists the judge's work, video by video, so that each is encoded once for all that is asked about it."""

from collections.abc import Iterator
from functools import partial

from worldgauge.benchmarks.judged import Assignment, Record
from worldgauge.benchmarks.shards import Shard
from worldgauge.benchmarks.worldreasonbench.benchmark import own_video_generators, templates
from worldgauge.benchmarks.worldreasonbench.cases import Case
from worldgauge.benchmarks.worldreasonbench.pairs import PAIRS_OWNER, Pair
from worldgauge.benchmarks.worldreasonbench.questioning import Examiner
from worldgauge.benchmarks.worldreasonbench.rating import Rater
from worldgauge.judge.description import judge_deviations
from worldgauge.judge.query import Part
from worldgauge.judge.showing import frame_cap, show
from worldgauge.judge.wrapper import Judge
from worldgauge.media.clip import Clip
from worldgauge.settings.root import Settings

PAPER_JUDGE = "Qwen3.5-27B"
PAPER_FPS = 4.0


def assignments(settings: Settings, shard: Shard, judge: Judge) -> Iterator[Assignment]:
    own, prompts = settings.worldreasonbench, templates(settings)
    examiner, rater = Examiner(own, judge, prompts), Rater(judge, prompts, own.rating_model)
    for generator in own_video_generators(settings):
        for name, clip in shard.clips[generator].items():
            if not clip.ok:
                continue
            case, video = Case(**shard.cases[name]), _shown(judge, clip)
            if case.questions:
                tasks = [partial(examiner.examine, case, video, question) for question in case.questions]
                yield Assignment(generator, "qa", name, tasks, partial(_qa_record, name, case, clip))
            if "pointwise" in own.protocols:
                names = {"id": name, "video_id": f"{name}::{generator}", "model_name": generator}
                yield Assignment(
                    generator, "pointwise", name, [partial(rater.rate, case, video)], partial(_named, names)
                )
    for saved in shard.cases.values():
        if saved["pairs"]:
            yield from _pair_assignments(settings, Case(**saved), shard.clips[PAIRS_OWNER], rater)


def deviations(settings: Settings, model: str) -> Iterator[str]:
    own = settings.worldreasonbench
    yield from judge_deviations(settings.judge_of("worldreasonbench"), model, PAPER_JUDGE, paper_sends_video=True)
    if own.rating_model:
        yield f"Point-wise and pair-wise judging is by {own.rating_model}."
    if "qa" in own.protocols and own.qa_mode != "open_ended":
        yield f"The questions are the {own.qa_mode} ones, where the paper's are open-ended."


def _pair_assignments(settings: Settings, case: Case, clips: dict[str, Clip], rater: Rater) -> Iterator[Assignment]:
    protocols, pairs = settings.worldreasonbench.protocols, [Pair(**saved) for saved in case.pairs]
    rated = {
        n: (m, s) for pair in reversed(pairs) for n, m, s in zip(pair.video_ids, pair.models, pair.scores, strict=True)
    }
    videos = {name: _shown(rater.judge, clips[name]) for name in sorted(rated) if clips[name].ok}
    for name, video in videos.items() if "pointwise" in protocols else ():
        names = {"id": name, "video_id": name, "model_name": rated[name][0], "human_score": rated[name][1]}
        yield Assignment(PAIRS_OWNER, "pointwise", name, [partial(rater.rate, case, video)], partial(_named, names))
    for pair in pairs if "pairwise" in protocols else ():
        if all(name in videos for name in pair.video_ids):
            task = partial(rater.compare, case, *(videos[name] for name in pair.video_ids))
            names = {"pair_id": pair.id, "expected_verdict": pair.expected_verdict}
            yield Assignment(PAIRS_OWNER, "pairwise", pair.id, [task], partial(_named, names))


def _shown(judge: Judge, clip: Clip) -> Part:
    return show(judge.settings, clip, frame_cap(judge.settings), judge.settings.fps or PAPER_FPS)


def _named(names: Record, results: list[Record]) -> Record:
    return names | results[0]


def _qa_record(name: str, case: Case, clip: Clip, questions: list[Record]) -> Record:
    labels = {"category": case.category, "sub_category": case.sub_category, "sub_category_v2": case.sub_category_v2}
    return {
        "id": name,
        "video_path": clip.path,
        **labels,
        "overall_evaluation_focus": case.focus,
        "questions": questions,
    }
