"""The judge's memory score: whether what came back is the same subject, and whether its state has moved on.

It is worldgauge's own, and computed only if `memobench.metrics` lists it. The `memory` group's feature says whether a
clip left and came back, and in which frames. `memory_judge.py` asks the judge, and this file scores its records.
"""

from pathlib import Path
from typing import TypedDict

import numpy as np

from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.memobench.group import Context, Extractor, Group, Task, in_both_presets, one_by_one
from worldgauge.benchmarks.memobench.groups import memory
from worldgauge.errors import some_of
from worldgauge.io.outputs import write_csv
from worldgauge.io.records import Record
from worldgauge.judge.query import RequestRecord
from worldgauge.notes import Note
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.metrics import Metric

NAME = "judged_memory"
CLIPS, CONTROLS = "memory", "memory_controls"  # the folders of its records, among the judge's
MARGIN_PATCHES = 1.5  # around the subject's region, which leaves out its rim


class TruthSubject(TypedDict):
    """The subject in a ground truth, once it is back."""

    frame: int
    box: list[float]  # left, top, right and bottom, as shares of the frame
    looks: list[float]  # the mean of its DINOv2 patches, at unit length
    digests: list[str]  # of the clip and its ground truth, since `plan` may meet a feature of an earlier run


class Recall(Record):
    """The judge's two answers."""

    same_subject: bool
    state_moved_on: bool
    reasoning: str = ""

    @property
    def score(self) -> float:
        """The state of something else earns nothing."""
        return (1.0 if self.state_moved_on else 0.5) if self.same_subject else 0.0


class MemoryRecord(Record):
    """One clip's outcome. It has a `recall`, a reason `why_zero`, or an `error`."""

    id: str
    recall: Recall | None = None
    why_zero: str = ""
    error: str = ""
    frames: list[int] = []  # that the judge was shown
    reply: str = ""
    request: RequestRecord = RequestRecord()

    @property
    def scores(self) -> dict[str, float]:
        """By metric. Empty if it is unscored."""
        if self.why_zero:
            return {metric.id: 0.0 for metric in GROUP.metrics}
        if self.recall is None:
            return {}
        return {
            "judged_memory": self.recall.score,
            "came_back_rate": 1.0,
            "same_subject": float(self.recall.same_subject),
            "state_moved_on": float(self.recall.same_subject and self.recall.state_moved_on),
        }


class ControlAnswer(Record):
    kind: str
    case: str
    is_right: bool
    is_readable: bool = True
    reply: str  # or why there is none
    request: RequestRecord


class TrialRecord(Record):
    """How the judge did on the controls."""

    id: str
    passed: bool
    in_words: str
    answers: list[ControlAnswer]


@one_by_one
def extract(task: Task, context: Context) -> TruthSubject:
    expected = memory.expectation(task, context)
    region = expected.at_return.region
    corners = np.argwhere(region)[:, ::-1]
    edges = np.array([corners.min(axis=0) - MARGIN_PATCHES, corners.max(axis=0) + 1 + MARGIN_PATCHES])
    looks = expected.at_return.patches.astype(float).mean(axis=0)
    return TruthSubject(
        frame=memory.in_clip(task.truth, expected.back_at),
        box=(edges / region.shape[::-1]).clip(0, 1).round(3).ravel().tolist(),
        looks=(looks / np.linalg.norm(looks)).round(3).tolist(),
        digests=[task.clip.digest, task.truth.digest],
    )


def trial_in(judge: JudgeFolder) -> TrialRecord | None:
    """None if the generator has no usable clip."""
    return next(iter(judge.records(CONTROLS, TrialRecord)), None)


def write_table(judge: JudgeFolder, table: Path) -> None:
    """The group's CSV. It has no rows if the judge failed its controls, which is no fault of any clip."""
    rows = [
        {"id": record.id, "error": record.error, **record.scores, "why_zero": record.why_zero}
        for record in judge.records(CLIPS, MemoryRecord)
    ]
    trial = trial_in(judge)
    columns = ["id", "error", *(metric.id for metric in GROUP.metrics), "why_zero"]
    write_csv(table, rows if trial and trial.passed else [], columns)


def describe(judge: JudgeFolder, evaluation: Evaluation) -> None:
    """Says how the judge did on the controls, and names the clips that score 0 without being shown to it."""
    trial = trial_in(judge)
    if trial is None:
        return
    if not trial.passed:
        evaluation.notes.append(Note(f"No memory score: {trial.in_words}.", "judge"))
        evaluation.unavailable |= {metric.id: trial.in_words for metric in GROUP.metrics}
        return
    evaluation.remark(f"For the memory score, {trial.in_words}.")
    by_reason: dict[str, list[str]] = {}
    for record in judge.records(CLIPS, MemoryRecord):
        if record.why_zero:
            by_reason.setdefault(record.why_zero, []).append(record.id)
    for reason, names in by_reason.items():
        evaluation.remark(f"{len(names)} clip(s) have a memory score of 0, since {reason}: {some_of(names)}.")


def _share(metric: str, name: str) -> Metric:
    return Metric(metric, name, NAME, column=metric, digits=2)


SUBJECT = Extractor("truth_subject", "dinov2", memory.request, extract, ("dinov2",))
GROUP = Group(
    NAME,
    [
        _share("judged_memory", "Judged memory"),
        _share("came_back_rate", "Came back"),
        _share("same_subject", "Same subject"),
        _share("state_moved_on", "State moved on"),
    ],
    in_both_presets(memory.EXTRACTOR, SUBJECT),
    formula=None,
    in_eval_file=False,
    is_default=False,
)
