"""The embedded judge's probability that the subject is visible, in a few frames of the reappearance."""

from typing import Any

from worldgauge.benchmarks.memobench.phases import spread
from worldgauge.benchmarks.memobench.task import Context, Feature, Task, one_by_one
from worldgauge.benchmarks.memobench.templates import templates
from worldgauge.settings.root import Settings


def request(task: Task, settings: Settings) -> dict[str, Any]:
    count, (first, last) = settings.memobench.ors_frames, task.phases.span("R")
    frames = sorted(set(spread(first, last, count))) if count > 1 else [last]
    subject = task.case.required_subject().replace("(subject)", "")
    return {"frames": frames, "question": templates(settings).text("visible", subject=" ".join(subject.split()))}


@one_by_one
def extract(task: Task, context: Context) -> Feature:
    from worldgauge.backbones.smolvlm import SmolVlm

    asked, model, confidences = request(task, context.settings), context.models.get(SmolVlm), []
    for frame in context.full_frames(task.clip, asked["frames"]):
        model.look([frame])
        confidences.append(model.choose(asked["question"], ("Yes", "No"))["Yes"])
    return {"frames": asked["frames"], "confidence": confidences}
