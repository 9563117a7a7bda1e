"""What a plugin file sees of worldgauge: the decorators, and the clip that a decorated function is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeVar, overload

if TYPE_CHECKING:
    import numpy as np

DECLARATION = "_worldgauge_metric"  # the attribute that marks a function as a metric
REWARD_MARK = "_worldgauge_reward"


class Clip(Protocol):
    @property
    def prompt(self) -> str:
        """Empty where the benchmark has none."""

    @property
    def fps(self) -> float:
        """A folder of frames plays at 16, or at 24 if it has more than 100."""

    @property
    def truth(self) -> "Clip | None":
        """The ground truth or reference video, where the benchmark has one."""

    def frames(self) -> "Iterator[np.ndarray]":
        """Every frame in order, at full size: RGB, uint8, of shape (height, width, 3). Each call starts afresh."""


class RewardClip(Clip, Protocol):
    @property
    def image(self) -> "np.ndarray | None":
        """The picture that the generator started from, in the form of a frame. None if it was not found."""


MetricFunction = TypeVar("MetricFunction", bound=Callable[[Clip], float | None])
RewardFunction = TypeVar("RewardFunction", bound=Callable[[RewardClip], float | None])


@dataclass(frozen=True)
class Declaration:
    higher_is_better: bool
    digits: int


@overload
def metric(function: MetricFunction, /) -> MetricFunction: ...


@overload
def metric(*, higher_is_better: bool = True, digits: int = 3) -> Callable[[MetricFunction], MetricFunction]: ...


def metric(
    function: MetricFunction | None = None, /, *, higher_is_better: bool = True, digits: int = 3
) -> MetricFunction | Callable[[MetricFunction], MetricFunction]:
    """Marks a function of a plugin file as a per-clip metric. The function's name is the metric's id.

    The function returns a number, or None for a clip that it does not apply to. Tables print `digits` decimals.
    """
    if function is not None and not callable(function):
        raise TypeError("metric() takes its options by name, as in metric(higher_is_better=False)")
    if not isinstance(higher_is_better, bool):
        raise TypeError("higher_is_better must be True or False")
    if not isinstance(digits, int) or not 0 <= digits <= 10:
        raise ValueError("digits must be a whole number from 0 to 10")

    def declare(function: MetricFunction) -> MetricFunction:
        setattr(function, DECLARATION, Declaration(higher_is_better, digits))
        return function

    return declare if function is None else declare(function)


def reward(function: RewardFunction, /) -> RewardFunction:
    """Marks a function as a reward model, which a benchmark's `judges` compares with people.

    The function returns a number on any scale, higher for a better video, or None to leave the clip unscored.
    """
    if not callable(function):
        raise TypeError("reward takes no options; write @worldgauge.reward above the function")
    setattr(function, REWARD_MARK, True)
    return function
