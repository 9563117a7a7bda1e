"""Which model a benchmark's judge is: its name, what stands for it in keys, and the embedded judge's weights."""

from dataclasses import replace

from worldgauge.backbones.fetch import fetch
from worldgauge.backbones.weights import Source, source_of
from worldgauge.scoring.provenance import plain_model_name, without_maker
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings


def model_name(settings: Settings, target: str) -> str:
    judge = settings.judge_of(target)
    if judge.provider == "embedded":
        return embedded_source(settings, judge).origin
    return judge.model or ""


def model_key(settings: Settings, target: str) -> str:
    """What stands for the model in the keys of answers. A local folder counts by its content."""
    source = judge_weights(settings, target).get("smolvlm")
    if source is None:
        return model_name(settings, target)
    weights = fetch(source).sha256 if source.path else source.name_in_keys
    return f"{weights} {settings.backbones.precision}"


def is_same_model(named: str, wanted: str) -> bool:
    """Any snapshot will do, unless `wanted` names one."""
    return without_maker(wanted) in (without_maker(named), plain_model_name(named))


def embedded_source(settings: Settings, judge: JudgeSettings) -> Source:
    source = source_of("smolvlm", settings.backbones)
    return source.overridden(judge.model) if judge.provider == "embedded" else source


def judge_weights(settings: Settings, target: str) -> dict[str, Source]:
    """Empty unless the judge is the embedded one."""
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
