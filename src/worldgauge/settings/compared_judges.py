"""The judges and reward functions that a benchmark compares with people: its key `judges`."""

from typing import Annotated

from pydantic import AfterValidator, Discriminator, Tag, model_validator

from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.section import PathText, Section


class RewardSettings(Section):
    reward: PathText
    """In place of the keys of `judge`: a Python file with a function under `@worldgauge.reward`."""
    function: str | None = None
    """Its name, if the file has several."""

    @model_validator(mode="before")
    @classmethod
    def _is_no_judge(cls, given: object) -> object:
        mixed = [key for key in given if key in JudgeSettings.model_fields] if isinstance(given, dict) else []
        if mixed:
            raise ValueError(f"a reward function takes none of a judge's keys, such as {mixed[0]}")
        return given


def _kind_of(given: object) -> str:
    is_reward = isinstance(given, RewardSettings) or (isinstance(given, dict) and "reward" in given)
    return (RewardSettings if is_reward else JudgeSettings).__name__


def _workable(judge: JudgeSettings) -> JudgeSettings:
    if judge.provider is None:
        raise ValueError("it needs a `provider`, or a `reward` with a Python file")
    if problem := judge.contradiction():
        raise ValueError(problem)
    return judge


def _printable(name: str) -> str:
    if not name.strip() or name.startswith(".") or not name.isprintable() or len(name) > 60:
        raise ValueError("a judge's name has 1 to 60 printable characters, and does not start with a dot")
    return name


ComparedJudge = JudgeSettings | RewardSettings


def _distinct(judges: dict[str, ComparedJudge]) -> dict[str, ComparedJudge]:
    if len({name.casefold() for name in judges}) < len(judges):
        raise ValueError("two names differ only in case, and would share a folder on some disks")
    return judges


_Judge = Annotated[JudgeSettings, AfterValidator(_workable), Tag("JudgeSettings")]
_Reward = Annotated[RewardSettings, Tag("RewardSettings")]
ComparedJudges = Annotated[
    dict[Annotated[str, AfterValidator(_printable)], Annotated[_Judge | _Reward, Discriminator(_kind_of)]],
    AfterValidator(_distinct),
]
