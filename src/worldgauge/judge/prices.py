"""What a request is likely to cost, and the most that it can: from its size, and then from replies to its like."""

import math
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from worldgauge.judge.query import Frames, Link, Part, Picture, Request
from worldgauge.judge.showing import USUAL_SIDE
from worldgauge.media.images import capped_size
from worldgauge.settings.judge import JudgeSettings

# Rough on purpose: services count images differently, and thinking can multiply a reply's length.
CHARACTERS_PER_TOKEN = 4
PIXELS_PER_TOKEN = 750
TOKENS_PER_IMAGE = {"embedded": 70, "gemini": 1120}
TOKENS_PER_VIDEO_FRAME = {"gemini": 70}
USUAL_REPLY_TOKENS = 500
LINKED_VIDEO_TOKENS = 30_000  # five minutes, with sound
BATCH_PRICE_SHARE = 0.5
INPUT_MARGIN = 2  # over the most that the input of a like request has been billed
REPLY_CAP_FIELD = re.compile(r"max_?(completion_?|output_?|new_?)?tokens", re.IGNORECASE)


@dataclass
class Usage:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0

    def add(self, other: "Usage") -> None:
        self.requests += other.requests
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.cost += other.cost

    def remove(self, other: "Usage") -> None:
        self.add(Usage(-other.requests, -other.input_tokens, -other.output_tokens, -other.cost))


@dataclass(frozen=True)
class Kind:
    """Equal for requests that a service bills alike."""

    likeness: Hashable
    price_share: float


@dataclass(frozen=True)
class Size:
    """What is known of a request before it is sent."""

    kind: Kind
    input_tokens: int
    output_tokens: int
    text_bytes: int  # no tokenizer makes more tokens of a text
    most_output_tokens: float


@dataclass
class _Billed:
    """The most that any reply to one kind of request was billed."""

    input_tokens: int = 0
    output_tokens: int = 0
    input_per_estimate: float = 0.0


class Prices:
    def __init__(self, judge: JudgeSettings) -> None:
        self._judge = judge
        self._billed: dict[Kind, _Billed] = {}

    def learn(self, size: Size, input_tokens: int, output_tokens: int) -> None:
        billed = self._billed.setdefault(size.kind, _Billed())
        billed.input_tokens = max(billed.input_tokens, input_tokens)
        billed.output_tokens = max(billed.output_tokens, output_tokens)
        billed.input_per_estimate = max(billed.input_per_estimate, input_tokens / max(1, size.input_tokens))

    def likely(self, size: Size) -> Usage:
        output_tokens = 0 if size.kind in self._billed else size.output_tokens
        return self.revised(size.kind, self.priced(size.kind, size.input_tokens, output_tokens))

    def revised(self, kind: Kind, estimated: Usage) -> Usage:
        """Some requests of one kind: each at least as dear as the dearest reply to its like, once there is one."""
        billed, count = self._billed.get(kind), estimated.requests
        if billed is None:
            return estimated
        input_tokens = max(estimated.input_tokens, count * billed.input_tokens)
        output_tokens = max(estimated.output_tokens, count * billed.output_tokens)
        return replace(self.priced(kind, input_tokens, output_tokens), requests=count)

    def if_lost(self, size: Size) -> Usage:
        """The replies that time out are the long ones, so one that never arrived is taken to have run to its cap."""
        likely = self.likely(size)
        if math.isinf(size.most_output_tokens):
            return likely
        return self.priced(size.kind, likely.input_tokens, max(likely.output_tokens, int(size.most_output_tokens)))

    def most(self, size: Size) -> float:
        """Unbounded until a reply has shown how the service bills this kind, since estimates can be far too low."""
        billed = self._billed.get(size.kind)
        if billed is None or math.isinf(size.most_output_tokens):
            return math.inf
        scaled = max(1.0, billed.input_per_estimate) * size.input_tokens
        input_tokens = INPUT_MARGIN * max(billed.input_tokens, scaled)
        output_tokens = max(size.most_output_tokens, billed.output_tokens)
        return self.priced(size.kind, math.ceil(input_tokens) + size.text_bytes, math.ceil(output_tokens)).cost

    def priced(self, kind: Kind, input_tokens: int, output_tokens: int) -> Usage:
        listed = input_tokens * (self._judge.input_price or 0) + output_tokens * (self._judge.output_price or 0)
        return Usage(1, input_tokens, output_tokens, kind.price_share * listed / 1e6)


def estimate(judge: JudgeSettings, request: Request) -> Usage:
    return Prices(judge).likely(size_of(judge, request))


def size_of(judge: JudgeSettings, request: Request) -> Size:
    parts = [request.system, *request.parts, *(step.text for step in request.steps)]
    media = tuple(type(part).__name__ for part in parts if not isinstance(part, str))
    is_batched = judge.uses_batches and request.purpose == "judging"
    cap = request.sampling.max_tokens or len(request.steps) or math.inf
    return Size(
        kind=Kind((request.model, request.purpose, request.sampling, media), BATCH_PRICE_SHARE if is_batched else 1),
        input_tokens=math.ceil(sum(_tokens(judge.provider or "", part) for part in parts)),
        output_tokens=len(request.steps) or int(min(USUAL_REPLY_TOKENS, cap)),
        text_bytes=sum(len(part.encode(errors="replace")) for part in parts if isinstance(part, str)),
        most_output_tokens=max([cap, *_reply_caps(judge.extra_body)]),
    )


def _reply_caps(fields: dict[str, object]) -> Iterator[float]:
    """`extra_body` can raise the cap on a reply, remove it, or ask for several replies."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _reply_caps(value)
        elif REPLY_CAP_FIELD.fullmatch(name):
            yield value if isinstance(value, int) and value > 0 else math.inf
        elif name in ("n", "candidateCount") and value != 1:
            yield math.inf


def _tokens(provider: str, part: Part) -> float:
    if isinstance(part, str):
        return len(part) / CHARACTERS_PER_TOKEN
    if isinstance(part, Link):
        return LINKED_VIDEO_TOKENS
    if isinstance(part, Picture):
        return TOKENS_PER_IMAGE.get(provider, (part.max_side or USUAL_SIDE) ** 2 * 9 / 16 / PIXELS_PER_TOKEN)
    if isinstance(part, Frames):
        pixels = math.prod(capped_size(part.clip.width, part.clip.height, part.max_side))
        return len(part.indices) * TOKENS_PER_IMAGE.get(provider, pixels / PIXELS_PER_TOKEN)
    per_frame = TOKENS_PER_VIDEO_FRAME.get(provider, part.clip.width * part.clip.height / PIXELS_PER_TOKEN / 2)
    return math.ceil(part.clip.duration * (part.fps or 1)) * per_frame
