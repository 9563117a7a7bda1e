"""One compared judge's or reward function's verdicts on the pairs: our record of them, and the authors' files."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from worldgauge.benchmarks.features import FeatureEntry
from worldgauge.benchmarks.judge_records import JudgeAnswers
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.worldreasonbench.data import ReasonCase
from worldgauge.benchmarks.worldreasonbench.preferences import PairVerdict, VideoRating, induced_verdicts
from worldgauge.benchmarks.worldreasonbench.records import PairwiseRecord, PointwiseRecord
from worldgauge.io.outputs import write_jsonl
from worldgauge.io.records import write_record
from worldgauge.judge.budget import Bill

Outputs = Mapping[str, Path]  # by the names that the rules give them


@dataclass(frozen=True)
class JudgeVerdicts:
    """On every video and pair that could be shown. One without a score or a verdict is unscored."""

    described: str  # who judged, and how
    ratings: list[VideoRating]
    induced: list[PairVerdict]
    pairwise: list[PairVerdict]  # in the order of the pairs file, as in the paper
    swapped: list[PairVerdict] = field(default_factory=list)  # the same pairs, each with its second video first
    bill: Bill = field(default_factory=Bill)
    why_given_up: str = ""  # if it was not asked about the rest


def write_judge_verdicts(own: GeneratorClips[ReasonCase], answers: JudgeAnswers, outputs: Outputs) -> None:
    rated: list[PointwiseRecord] = answers.records.get("pointwise", [])
    ratings = [record.rating for record in rated]
    remarks = {"pointwise": [{"reasoning": record.reasoning, "error": record.error} for record in rated]}
    verdicts = {}
    for order in ("pairwise", "swapped"):
        records: list[PairwiseRecord] = answers.records.get(order, [])
        verdicts[order] = [_verdict_in(record) for record in records]
        remarks[order] = [{"reply": record.reply, "error": record.error} for record in records]
    # Both orders of a pair go by the id that it has in the pairs file.
    both_orders = zip(verdicts["pairwise"], verdicts["swapped"], strict=True)
    verdicts["swapped"] = [replace(swapped, pair_id=first.pair_id) for first, swapped in both_orders]
    induced = _induced(own, {rating.video_id: rating.score_weighted for rating in ratings})
    described = f"{Path(answers.model).name}, under the protocol {answers.protocol}"
    whole = JudgeVerdicts(described, ratings, induced, **verdicts, bill=answers.bill, why_given_up=answers.why_given_up)
    _write(whole, remarks, outputs)


def write_reward_verdicts(
    own: GeneratorClips[ReasonCase], rewards: Mapping[str, FeatureEntry], file: str, outputs: Outputs
) -> None:
    """A reward function sees one video at a time, so its verdict on a pair is the one that its values induce."""
    ratings, errors = [], []
    for case in own.cases.values():
        for name, (model, human_score) in case.rated_videos.items():
            if name in rewards:
                value = rewards[name].values
                # The authors' script skips a line without three ratings.
                three = None if value is None else [value] * 3
                ratings.append(VideoRating(name, case.id, model, case.category, three, value, human_score))
                errors.append({"error": rewards[name].error or ("it gave no value" if value is None else "")})
    induced = _induced(own, on_peoples_scale(ratings))
    verdicts = JudgeVerdicts(f"a reward function in {Path(file).name}", ratings, induced, induced)
    _write(verdicts, {"pointwise": errors}, outputs)


def on_peoples_scale(ratings: Sequence[VideoRating]) -> dict[str, float]:
    """By video: the score that people gave the video of the same rank.

    A tie is a gap of at most 0.1 on their scale of 1 to 5, which means nothing on a reward's own. This way only the
    order of the rewards counts. Videos with equal rewards get the median of their ranks' scores.
    """
    scored = [rating for rating in ratings if rating.score_weighted is not None]
    rewards = np.array([rating.score_weighted for rating in scored], float)
    peoples = np.sort(np.array([rating.human_score for rating in scored], float))
    in_order = np.sort(rewards)
    return {
        rating.video_id: float(np.median(peoples[in_order == reward]))
        for rating, reward in zip(scored, rewards, strict=True)
    }


def _induced(own: GeneratorClips[ReasonCase], scores: Mapping[str, float | None]) -> list[PairVerdict]:
    usable = own.usable.keys()
    tasks = [
        replace(case, pairs=[pair for pair in case.pairs if usable >= set(pair.video_ids)])
        for case in own.cases.values()
    ]
    return induced_verdicts(tasks, scores)


def _verdict_in(record: PairwiseRecord) -> PairVerdict:
    """The authors' script would count a refusal as a wrong verdict, if it stood in the place of one."""
    verdict = record.verdict
    return replace(verdict, parsed_verdict=None) if verdict.is_correct is None else verdict


def _write(verdicts: JudgeVerdicts, remarks: Mapping[str, Sequence[Mapping[str, object]]], outputs: Outputs) -> None:
    """`remarks` has, for some of the files, more keys for each line."""
    lines = {"pointwise": [asdict(rating) for rating in verdicts.ratings]}
    for name in ("induced", "pairwise", "swapped"):
        lines[name] = [asdict(each) | {"is_correct": each.is_correct} for each in getattr(verdicts, name)]
    for name, more in remarks.items():
        lines[name] = [line | dict(extra) for line, extra in zip(lines[name], more, strict=True)]
    for name in lines.keys() & outputs.keys():
        write_jsonl(outputs[name], lines[name])
    write_record(outputs["verdicts"], verdicts, indent=None)
