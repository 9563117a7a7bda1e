"""Estimates what requests cost, and holds a run to its caps."""

import math
import threading
from dataclasses import asdict, dataclass
from pathlib import Path

from worldgauge.errors import UserError
from worldgauge.judge.query import Frames, Part, Picture, Reply, Request
from worldgauge.media.resize import capped_size
from worldgauge.outputs import read_json, write_json
from worldgauge.settings.judge import JudgeSettings

# Rough on purpose: services count images differently, and thinking can multiply a reply's length.
CHARACTERS_PER_TOKEN = 4
PIXELS_PER_TOKEN = 750
TOKENS_PER_IMAGE = {"embedded": 70, "gemini": 1120}
TOKENS_PER_VIDEO_FRAME = {"gemini": 70}
USUAL_REPLY_TOKENS = 500


@dataclass
class Usage:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0

    def add(self, other: "Usage", times: int = 1) -> None:
        for name, amount in asdict(other).items():
            setattr(self, name, getattr(self, name) + times * amount)


def priced(judge: JudgeSettings, input_tokens: int, output_tokens: int) -> Usage:
    cost = (input_tokens * (judge.input_price or 0) + output_tokens * (judge.output_price or 0)) / 1e6
    return Usage(1, input_tokens, output_tokens, cost)


def estimate(judge: JudgeSettings, request: Request) -> Usage:
    tokens = sum(_tokens(judge.provider, part) for part in [*request.parts, *(step.text for step in request.steps)])
    return priced(judge, math.ceil(tokens), len(request.steps) or min(USUAL_REPLY_TOKENS, request.sampling.max_tokens))


def _tokens(provider: str, part: Part) -> float:
    if isinstance(part, str):
        return len(part) / CHARACTERS_PER_TOKEN
    if isinstance(part, Picture):
        return TOKENS_PER_IMAGE.get(provider, part.max_side**2 * 9 / 16 / PIXELS_PER_TOKEN)
    if isinstance(part, Frames):
        pixels = math.prod(capped_size(part.clip.width, part.clip.height, part.max_side))
        return len(part.indices) * TOKENS_PER_IMAGE.get(provider, pixels / PIXELS_PER_TOKEN)
    per_frame = TOKENS_PER_VIDEO_FRAME.get(provider, part.clip.width * part.clip.height / PIXELS_PER_TOKEN / 2)
    return math.ceil(part.clip.duration * (part.fps or 1)) * per_frame


class CapReached(UserError):
    """Nothing is wrong: the next run goes on from here."""


class Budget:
    """Judge jobs run one after another, so a file carries the run's total from each to the next, on any node."""

    def __init__(self, judge: JudgeSettings, ledger: Path) -> None:
        self._judge, self._ledger = judge, ledger
        self.spent = Usage(**read_json(ledger)) if ledger.exists() else Usage()
        self._in_flight = Usage()
        self._dearest = 0.0  # the most that a reply has cost so far
        self._changed = threading.Condition()

    def reserve(self, expected: Usage) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._in_flight.requests or self._has_room(expected))
            requests, money = self._judge.max_requests, self._judge.max_cost
            if requests is not None and self.spent.requests + self._in_flight.requests >= requests:
                raise CapReached(f"Reached the cap of {requests} request(s) (judge.max_requests).")
            if not self._has_room(expected):
                raise CapReached(
                    f"Spent {self.spent.cost:.4f}, and the next, at about {max(expected.cost, self._dearest):.4f}, "
                    f"would pass the cap of {money:g} (judge.max_cost)."
                )
            self._in_flight.add(expected)

    def settle(self, expected: Usage, reply: Reply | None) -> None:
        """A request that brought no reply counts as a request, but costs nothing."""
        actual = Usage(requests=1)
        if reply:
            actual = priced(
                self._judge,
                expected.input_tokens if reply.input_tokens is None else reply.input_tokens,
                expected.output_tokens if reply.output_tokens is None else reply.output_tokens,
            )
        with self._changed:
            self._in_flight.add(expected, -1)
            self.spent.add(actual)
            self._dearest = max(self._dearest, actual.cost)
            self._changed.notify_all()
            if self._judge.max_cost is not None or self._judge.max_requests is not None:
                self.save()

    def save(self) -> None:
        write_json(self._ledger, asdict(self.spent))

    def _has_room(self, expected: Usage) -> bool:
        if self._judge.max_cost is None:
            return True
        flying = self._in_flight
        # Estimates can be far too low, so requests go one by one until real replies have shown their price.
        if flying.requests > self.spent.requests:
            return False
        worst = max(flying.cost + expected.cost, (flying.requests + 1) * self._dearest)
        return self.spent.cost + worst <= self._judge.max_cost
