"""Which judge a benchmark has, and how that departs from its paper's."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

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


def wording_deviations(in_use: Iterable[str], replaced: Mapping[Any, str]) -> Iterator[str]:
    """`in_use` names the templates that this run's requests are made from."""
    built_in = [name for name in in_use if name not in replaced]
    if built_in:
        yield f"The built-in judge prompts ({', '.join(built_in)}) are worldgauge's own wording of the protocol."


def judge_deviations(judge: JudgeSettings, model: str, paper_model: str, paper_sends_video: bool) -> Iterator[str]:
    if judge.provider == "embedded":
        yield f"The judge is the embedded {model}, a weak model asked plain questions, not the paper's {paper_model}."
    elif model.rpartition("/")[2].casefold() != paper_model.casefold():
        yield f"The judge is {model}, not the paper's {paper_model}."
    if judge.sends_video != paper_sends_video:
        kinds = {True: "the video", False: "frames"}
        yield f"The judge is sent {kinds[judge.sends_video]}, where the paper sends {kinds[paper_sends_video]}."
    for name in ("temperature", "max_tokens", "fps", "max_frames", "extra_body"):
        if (value := getattr(judge, name)) not in (None, {}):
            yield f"judge.{name} is set to {value}, in place of the protocol's own."
