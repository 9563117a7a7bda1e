"""Which model a benchmark's judge is: its name, what stands for it in keys, and the embedded judge's weights."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from worldgauge.backbones.fetch import Weights, fetch, revision_on_disk
from worldgauge.backbones.weights import JUDGE_MODEL, Source, judge_source, source_of
from worldgauge.scoring.provenance import plain_model_name, without_maker
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings

VIDEO_INPUT = re.compile(r'"video_(token_id|token_index|processor_type)":\s*["\d]')


def model_name(settings: Settings, target: str) -> str:
    judge = settings.judge_of(target)
    return _source(settings, judge).origin if judge.is_embedded else judge.model or ""


def model_key(settings: Settings, target: str, fetched: Mapping[str, Weights] | None = None) -> str:
    """What stands for the model in the keys of answers. A local folder counts by its content.

    `fetched` are the weights that a job is to load. Without them, those on the disk count, and nothing is downloaded.
    """
    judge = settings.judge_of(target)
    if not judge.is_embedded:
        return model_name(settings, target)
    source = _source(settings, judge)
    if judge.is_smolvlm:
        return f"{fetch(source).sha256 if source.path else source.name_in_keys} {settings.backbones.precision}"
    weights = (fetched or {}).get(JUDGE_MODEL)
    if source.path:
        return (weights or fetch(source)).sha256
    return f"{source.hub}@{weights.revision if weights else revision_on_disk(source)}"


def is_same_model(named: str, wanted: str) -> bool:
    """Any snapshot will do, unless `wanted` names one."""
    return without_maker(wanted) in (without_maker(named), plain_model_name(named))


def smolvlm_source(settings: Settings, judge: JudgeSettings) -> Source:
    """The judge's own, if it is a SmolVLM, so that a run needs only one."""
    source = source_of("smolvlm", settings.backbones)
    return source.overridden(judge.model) if judge.is_smolvlm else source


def judge_weights(settings: Settings, target: str) -> dict[str, Source]:
    """Empty unless the judge is an embedded one."""
    judge = settings.judge_of(target)
    if not judge.is_embedded:
        return {}
    name = "smolvlm" if judge.is_smolvlm else JUDGE_MODEL
    return {name: replace(_source(settings, judge), needed_by="the embedded judge")}


def second_judge_weights(settings: Settings) -> dict[str, Source]:
    """Under a name of their own, since the first judge may be another embedded model."""
    judge = settings.second_judge
    if judge is None or not judge.is_embedded:
        return {}
    return {"second_judge": replace(_source(settings, judge), needed_by="the second judge")}


def has_video_input(weights: Weights) -> bool:
    """Whether the model's files name a token or a processor for videos."""
    folder = Path(weights.path)
    files = [folder / "config.json", *folder.glob("*processor_config.json")]
    texts = (file.read_text(errors="replace") for file in files if file.is_file())
    return any(VIDEO_INPUT.search(text) for text in texts)


def _source(settings: Settings, judge: JudgeSettings) -> Source:
    return smolvlm_source(settings, judge) if judge.is_smolvlm else judge_source(judge.model or "")
