"""What a protocol asks of a judge, and what it gets back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from worldgauge.media.clip import Clip
from worldgauge.records import Record

Value = TypeVar("Value")
Finish = Literal["stop", "length", "refusal", "interrupted"]


@dataclass(frozen=True)
class Frames:
    """Frames as JPEG images, each followed by its time."""

    clip: Clip
    indices: tuple[int, ...]
    max_side: int
    quality: int = 80

    @property
    def times(self) -> list[float]:
        return [round(self.clip.time_of(index), 2) for index in self.indices]

    @property
    def captions(self) -> list[str]:
        return [f"(frame at {time:.2f} s)" for time in self.times]


@dataclass(frozen=True)
class Video:
    clip: Clip
    fps: float | None


@dataclass(frozen=True)
class Picture:
    path: str
    digest: str
    max_side: int


Part = str | Frames | Video | Picture


@dataclass(frozen=True)
class Step:
    """One plain question for the embedded judge. Without choices, it writes a brief answer."""

    text: str
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Said:
    text: str
    probabilities: dict[str, float]  # of a step's choices


@dataclass(frozen=True)
class Steps:
    """The same query for a model too small to follow a reply format: `context`, then each step on its own."""

    context: Sequence[Part]
    steps: Sequence[Step]
    compose: Callable[[list[Said]], str]  # writes the steps' answers in the protocol's reply format


@dataclass(frozen=True)
class Sampling:
    max_tokens: int
    temperature: float | None = None
    top_p: float | None = None


@dataclass(frozen=True)
class Query(Generic[Value]):
    parts: Sequence[Part]
    steps: Steps
    parse: Callable[[str], Value]  # raises Unreadable
    sampling: Sampling
    model: str | None = None  # in place of the judge's own
    system: str = ""  # the system message
    repeat: int = 0  # above 0, the same question is asked afresh


@dataclass(frozen=True)
class Request:
    """A query as one provider will send it."""

    model: str
    parts: Sequence[Part]
    steps: Sequence[Step]
    sampling: Sampling
    system: str = ""
    purpose: Literal["judging", "probe"] = "judging"
    repeat: int = 0

    @property
    def frame_times(self) -> list[list[float]]:
        return [part.times for part in self.parts if isinstance(part, Frames)]


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Finish = "stop"
    reasoning: str = ""
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    raw: Any = None


class RequestRecord(Record):
    """What results keep about the request behind a verdict. It is empty if none was made."""

    key: str = ""  # of the stored answer
    tries: int = 0
    finish: str = ""
    reasoning: str = ""
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    frame_times: list[list[float]] = []
    answered_at: str = ""


@dataclass(frozen=True)
class Verdict(Generic[Value]):
    value: Value | None = None
    reason: str = ""  # why there is no value
    is_unreadable: bool = False
    is_pending: bool = False  # only while planning; `text` is then a stand-in, unique to the request
    text: str = ""
    request: RequestRecord = field(default_factory=RequestRecord)
