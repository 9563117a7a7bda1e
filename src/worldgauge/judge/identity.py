"""The weights of a benchmark's judge, if it is the embedded one."""

from dataclasses import replace

from worldgauge.backbones.weights import Source, source_of
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings


def embedded_source(settings: Settings, judge: JudgeSettings) -> Source:
    source = source_of("smolvlm", settings.backbones)
    return source.overridden(judge.model) if judge.provider == "embedded" else source


def judge_weights(settings: Settings, target: str) -> dict[str, Source]:
    judge = settings.judge_of(target)
    if judge.provider != "embedded":
        return {}
    return {"smolvlm": replace(embedded_source(settings, judge), needed_by="the embedded judge")}


def second_judge_weights(settings: Settings) -> dict[str, Source]:
    """Under a name of their own, since the first judge may be another size of the same model."""
    judge = settings.second_judge
    if judge is None or judge.provider != "embedded":
        return {}
    return {"second_judge": replace(embedded_source(settings, judge), needed_by="the second judge")}
