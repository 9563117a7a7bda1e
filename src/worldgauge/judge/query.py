"""What a benchmark asks of a judge, and what it gets back.

A benchmark builds a `Query` and gets a `Verdict`. In between, the query becomes a `Request` for one provider, which
returns a `Reply`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, Protocol, TypeVar

import numpy as np

from worldgauge.io.records import Record
from worldgauge.media.clip import ProbedClip

USUAL_TRIES = 3
Value = TypeVar("Value")
# How a reply ended. A blind one is a reply whose media never reached the model.
Finish = Literal["stop", "length", "refusal", "interrupted", "blind"]


class Retouch(Protocol):
    """Changes frames before a judge is shown them."""

    @property
    def key(self) -> str:
        """Stands for the change in the keys of answers."""

    def apply(self, frames: list[np.ndarray]) -> list[np.ndarray]:
        """RGB frames, one for each index. They keep their size."""


@dataclass(frozen=True)
class Frames:
    """Frames as JPEG images, each followed by its time."""

    clip: ProbedClip
    indices: tuple[int, ...]
    max_side: int
    quality: int = 80
    own_captions: tuple[str, ...] = ()  # a protocol's, one for each index
    retouch: Retouch | None = None
    is_video: bool = False  # a model with video input takes them through that, in place of images and captions

    @property
    def times(self) -> list[float]:
        return [round(self.clip.time_of(index), 2) for index in self.indices]

    @property
    def captions(self) -> list[str]:
        return list(self.own_captions) or [f"(frame at {time:.2f} s)" for time in self.times]


@dataclass(frozen=True)
class Video:
    """A whole clip, which the service samples at `fps`."""

    clip: ProbedClip
    fps: float | None
    is_usual_rate: bool = False  # the protocol's own, which a compatible server is started with


@dataclass(frozen=True)
class Picture:
    """An image file."""

    path: str
    digest: str
    max_side: int | None  # None for the file as it is


@dataclass(frozen=True)
class Link:
    """A video that the service fetches itself. Only Gemini does."""

    url: str


Part = str | Frames | Video | Picture | Link


@dataclass(frozen=True)
class Step:
    """One plain question for SmolVLM. Without choices, it writes a brief answer."""

    text: str
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class StepAnswer:
    text: str
    probabilities: dict[str, float]  # of a step's choices


@dataclass(frozen=True)
class Steps:
    """The same query for a model too small to follow a reply format: `context`, then each step on its own."""

    context: Sequence[Part]
    steps: Sequence[Step]
    compose: Callable[[list[StepAnswer]], str]  # writes the steps' answers in the protocol's reply format


@dataclass(frozen=True)
class Sampling:
    max_tokens: int  # 0 for no cap
    temperature: float | None = None
    top_p: float | None = None


@dataclass(frozen=True)
class WireFormat:
    """Where an API takes one request in two forms, the one to write. It changes no answer."""

    text_as_parts: bool = False  # also where a message holds nothing else
    system_as_parts: bool = False
    states_image_detail: bool = True


@dataclass(frozen=True)
class ReplyRules:
    """Which replies a protocol reads."""

    tries: int = USUAL_TRIES
    reads_cut_off: bool = False
    appends_reasoning: bool = False  # a chat server's `reasoning_content`, after the answer


@dataclass(frozen=True)
class Query(Generic[Value]):
    """One message to the judge, as texts and media in order, and how to read a value from its reply."""

    parts: Sequence[Part]
    steps: Steps  # in place of the parts, for SmolVLM
    parse: Callable[[str], Value]  # raises Unreadable
    sampling: Sampling
    model: str | None = None  # in place of the judge's own
    system: str = ""  # the system message
    repeat: int = 0  # above 0, the same question is asked afresh
    json_schema: dict[str, Any] | None = None  # has Gemini reply in JSON; {} allows any
    wire_format: WireFormat = WireFormat()
    reply_rules: ReplyRules = ReplyRules()
    is_verdict: bool = True  # and not a preparation for one, such as a checklist
    shared_parts: int = 0  # how many of the first parts other queries start with too, for a prompt cache


@dataclass(frozen=True)
class Request:
    """A query as one provider will send it."""

    model: str
    parts: Sequence[Part]
    steps: Sequence[Step]
    sampling: Sampling
    system: str = ""
    purpose: Literal["judging", "probe"] = "judging"
    seed: int = 0  # for an embedded model's sampling
    repeat: int = 0
    json_schema: dict[str, Any] | None = None
    wire_format: WireFormat = WireFormat()
    shared_parts: int = 0

    @property
    def has_media(self) -> bool:
        """Whether any are sent with it, as opposed to linked."""
        return not all(isinstance(part, str | Link) for part in self.parts)

    @property
    def frame_times(self) -> list[list[float]]:
        return [part.times for part in self.parts if isinstance(part, Frames)]


@dataclass(frozen=True)
class Tokens:
    """As a reply reports them. None where it does not."""

    input: int | None = None
    output: int | None = None


NO_TOKENS = Tokens()


@dataclass(frozen=True)
class Reply:
    """Its fields are those of a stored answer. `raw` is the service's own document."""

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
    """What a query's `parse` read from the reply. Without a value, the item is unscored."""

    value: Value | None = None
    reason: str = ""  # why there is no value
    is_unreadable: bool = False
    is_pending: bool = False  # only while planning; `text` is then a stand-in, unique to the request
    text: str = ""
    request: RequestRecord = field(default_factory=RequestRecord)
