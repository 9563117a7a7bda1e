"""A run's one account of what is spent, reserved and unknown, which holds all of its jobs to the caps.

A request in flight reserves the most that it can cost. If that is unbounded, or more than is left, it may still go at
its likely cost, but only one such request at a time. So a run passes its cap by one reply at most.

Costs are estimated from a request's size at first, and then from the replies to requests like it.
"""

import json
import math
import os
import re
import threading
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from worldgauge.errors import ClipError, UserError
from worldgauge.io.records import read_record
from worldgauge.judge.attachments import USUAL_SIDE
from worldgauge.judge.query import NO_TOKENS, Frames, Link, Part, Picture, Reply, Request, Tokens
from worldgauge.judge.responses import Transient, cache_tokens_in
from worldgauge.media.images import capped_size
from worldgauge.settings.judge import JudgeSettings

# Rough on purpose: services count images differently, and thinking can multiply a reply's length.
CHARACTERS_PER_TOKEN = 4
PIXELS_PER_TOKEN = 750
TOKENS_PER_IMAGE = {"smolvlm": 70, "gemini": 1120}
TOKENS_PER_VIDEO_FRAME = {"gemini": 70}
USUAL_REPLY_TOKENS = 500
LINKED_VIDEO_TOKENS = 30_000  # five minutes, with sound
BATCH_PRICE_SHARE = 0.5
CACHE_WRITE_SURCHARGE = 0.25  # of the input price, at the services that report writes to their prompt cache
INPUT_MARGIN = 2  # over the most that the input of a like request has been billed
REPLY_CAP_FIELD = re.compile(r"max_?(completion_?|output_?|new_?)?tokens", re.IGNORECASE)
LEDGER_BYTES = 1024  # more than any balance takes


class CapReached(UserError):
    """Nothing is wrong: the next run goes on from here."""


@dataclass
class Usage:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    saving: float = 0.0  # of an estimate: what the prompt cache would take off the cost

    def add(self, other: "Usage") -> None:
        self.requests += other.requests
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.cost += other.cost
        self.saving += other.saving

    def remove(self, other: "Usage") -> None:
        self.add(Usage(-other.requests, -other.input_tokens, -other.output_tokens, -other.cost, -other.saving))


@dataclass
class Balance:
    spent: Usage = field(default_factory=Usage)  # as the service reported it; a request that it turned away is free
    unknown: Usage = field(default_factory=Usage)  # perhaps billed, but not reported: at the estimate
    reserved: Usage = field(default_factory=Usage)  # in flight: at the estimate

    @property
    def requests(self) -> int:
        return self.spent.requests + self.unknown.requests + self.reserved.requests

    @property
    def cost_in_words(self) -> str:
        words = f"{self.spent.cost:.4f}"
        if self.unknown.requests:
            words += f", and perhaps {self.unknown.cost:.4f} for {self.unknown.requests} request(s) that gave no count"
        return words


@dataclass(frozen=True)
class _Kind:
    """Equal for requests that a service bills alike."""

    likeness: Hashable
    price_share: float


@dataclass(frozen=True)
class _Size:
    """What is known of a request before it is sent."""

    kind: _Kind
    input_tokens: int
    output_tokens: int
    text_bytes: int  # no tokenizer makes more tokens of a text
    most_output_tokens: float


@dataclass(eq=False)
class Reservation:
    size: _Size
    likely: Usage
    amount: float
    is_covered: bool  # whether `amount` is the most that it can cost


class Account:
    """Judge jobs take turns, so a file, the ledger, carries the balance from each to the next, on any node."""

    def __init__(self, judge: JudgeSettings, ledger: Path) -> None:
        self._judge, self._ledger, self._prices = judge, ledger, _Prices(judge)
        ledger.parent.mkdir(parents=True, exist_ok=True)
        earlier = read_record(ledger, Balance) if ledger.exists() and ledger.stat().st_size else Balance()
        earlier.unknown.add(earlier.reserved)  # a job was killed with these in flight
        self._spent, self._unknown_earlier = earlier.spent, earlier.unknown
        # Counted by kind, so that their estimate improves as replies show the real prices.
        self._unknown: dict[_Kind, Usage] = {}
        self._in_flight = _InFlight()
        self._changed = threading.Condition()

    @property
    def run(self) -> str:
        """The same for all jobs of a run, and for no other."""
        return self._ledger.stem

    @property
    def balance(self) -> Balance:
        with self._changed:
            balance = Balance(replace(self._spent), replace(self._unknown_earlier), replace(self._in_flight.likely))
            for kind, estimated in self._unknown.items():
                balance.unknown.add(self._prices.revised(kind, estimated))
            return balance

    def reserve(self, request: Request) -> Reservation:
        """Waits until the request fits under the caps, and raises if it never will."""
        with self._changed:
            while not (reservation := self.reserve_now(request)):
                self._changed.wait()
            return reservation

    def reserve_now(self, request: Request) -> Reservation | None:
        """None if it may fit once those in flight are settled."""
        with self._changed:
            reservation = self._try_to_reserve(_size_of(self._judge, request))
            if reservation is None:
                return None
            self._in_flight.add(reservation)
            try:
                self._save()
            except OSError:
                self.cancel(reservation)
                raise
            return reservation

    def settle(self, reservation: Reservation, reply: Reply) -> None:
        if not reply.input_tokens or reply.output_tokens is None:
            self._settle_unknown(reservation, reservation.likely, Tokens(reply.input_tokens, reply.output_tokens))
            return
        with self._changed:
            self._prices.learn(reservation.size, reply.input_tokens, reply.output_tokens)
            kind, (read, written) = reservation.size.kind, cache_tokens_in(reply.raw)
            usage = self._prices.priced(kind, reply.input_tokens, reply.output_tokens)
            usage.cost -= self._prices.saving(kind, min(read, reply.input_tokens), min(written, reply.input_tokens))
            self._spent.add(usage)
            self._release(reservation)

    def settle_failure(self, reservation: Reservation, error: BaseException) -> None:
        """A request that the service turned away is free. Any other may have been billed."""
        if isinstance(error, UserError | ClipError) or (isinstance(error, Transient) and not error.may_be_billed):
            with self._changed:
                self._spent.add(Usage(requests=1))
                self._release(reservation)
        else:
            reported = error.tokens if isinstance(error, Transient) else NO_TOKENS
            self._settle_unknown(reservation, self._prices.if_lost(reservation.size), reported)

    def cancel(self, reservation: Reservation) -> None:
        """The request was never sent."""
        with self._changed:
            self._release(reservation)

    def _settle_unknown(self, reservation: Reservation, estimate: Usage, reported: Tokens) -> None:
        """At the estimate, but never below what a partial usage reports."""
        kind = reservation.size.kind
        read = max(estimate.input_tokens, reported.input or 0)
        written = max(estimate.output_tokens, reported.output or 0)
        with self._changed:
            self._unknown.setdefault(kind, Usage()).add(self._prices.priced(kind, read, written))
            self._release(reservation)

    def _release(self, reservation: Reservation) -> None:
        self._in_flight.remove(reservation)
        self._changed.notify_all()
        with suppress(OSError):  # a paid reply is on its way to the store; the next reservation reports the fault
            self._save()

    def _save(self) -> None:
        """Overwrites the ledger in one write of a fixed size, which a kill cannot cut short.

        Every request does this twice while the others wait, and a new file and a rename would take far longer.
        """
        text = json.dumps({name: vars(usage) for name, usage in vars(self.balance).items()})
        file = os.open(self._ledger, os.O_WRONLY | os.O_CREAT, 0o666)
        try:
            os.write(file, text.ljust(LEDGER_BYTES).encode())
        except OSError as error:
            error.filename = str(self._ledger)
            raise
        finally:
            os.close(file)

    def _try_to_reserve(self, size: _Size) -> Reservation | None:
        most_requests, cap = self._judge.max_requests, self._judge.max_cost
        balance, likely = self.balance, self._prices.likely(size)
        if most_requests is not None and balance.requests >= most_requests:
            raise CapReached(f"Reached the cap of {most_requests} request(s) (judge.max_requests).")
        if cap is None:
            return Reservation(size, likely, 0.0, is_covered=True)
        left = cap - balance.spent.cost - balance.unknown.cost - self._in_flight.amount
        most = self._prices.most(size)
        if most <= left:
            return Reservation(size, likely, most, is_covered=True)
        if likely.cost <= left and not self._in_flight.uncovered:
            return Reservation(size, likely, likely.cost, is_covered=False)
        if self._in_flight.likely.requests:
            return None
        raise CapReached(
            f"Spent {balance.cost_in_words}. The next request, at about {likely.cost:.4f}, "
            f"would pass the cap of {cap:g} (judge.max_cost)."
        )


def estimate(judge: JudgeSettings, request: Request, is_cached: bool = False) -> Usage:
    """From the request's size alone. `is_cached` says that an earlier request has the same shared start."""
    prices, size, read, written = _Prices(judge), _size_of(judge, request), 0, 0
    if request.shared_parts:
        shared = _size_of(judge, replace(request, parts=request.parts[: request.shared_parts])).input_tokens
        read = shared if is_cached else 0
        written = shared if not is_cached and judge.marks_cache_prefixes else 0
    return replace(prices.likely(size), saving=prices.saving(size.kind, read, written))


@dataclass
class Bill:
    """The tokens that some stored replies report."""

    input_tokens: int = 0
    output_tokens: int = 0
    read_from_cache: int = 0
    written_to_cache: int = 0
    uncounted: int = 0  # replies that report none

    def add(self, saved: dict[str, Any]) -> None:
        input_tokens, (read, written) = saved["input_tokens"] or 0, cache_tokens_in(saved["raw"])
        self.input_tokens += input_tokens
        self.output_tokens += saved["output_tokens"] or 0
        self.read_from_cache += min(read, input_tokens)
        self.written_to_cache += min(written, input_tokens)
        self.uncounted += not input_tokens or saved["output_tokens"] is None

    def cost(self, judge: JudgeSettings) -> float | None:
        """At the judge's present prices. None if it is not known."""
        if judge.input_price is None or judge.output_price is None or self.uncounted:
            return 0.0 if judge.is_embedded or judge.serve else None
        prices, kind = _Prices(judge), _Kind(None, BATCH_PRICE_SHARE if judge.uses_batches else 1)
        full = prices.priced(kind, self.input_tokens, self.output_tokens).cost
        return full - prices.saving(kind, self.read_from_cache, self.written_to_cache)


@dataclass
class _InFlight:
    """Running totals, since a batch has tens of thousands of reservations."""

    likely: Usage = field(default_factory=Usage)
    amount: float = 0.0
    uncovered: int = 0

    def add(self, reservation: Reservation) -> None:
        self.likely.add(reservation.likely)
        self.amount += reservation.amount
        self.uncovered += not reservation.is_covered

    def remove(self, reservation: Reservation) -> None:
        self.likely.remove(reservation.likely)
        self.amount -= reservation.amount
        self.uncovered -= not reservation.is_covered
        if not self.likely.requests:  # no rounding error stays behind
            self.likely, self.amount = Usage(), 0.0


@dataclass
class _Billed:
    """The most that any reply to one kind of request was billed."""

    input_tokens: int = 0
    output_tokens: int = 0
    input_per_estimate: float = 0.0


class _Prices:
    """What a request is likely to cost, and the most that it can."""

    def __init__(self, judge: JudgeSettings) -> None:
        self._judge = judge
        self._billed: dict[_Kind, _Billed] = {}

    def learn(self, size: _Size, input_tokens: int, output_tokens: int) -> None:
        billed = self._billed.setdefault(size.kind, _Billed())
        billed.input_tokens = max(billed.input_tokens, input_tokens)
        billed.output_tokens = max(billed.output_tokens, output_tokens)
        billed.input_per_estimate = max(billed.input_per_estimate, input_tokens / max(1, size.input_tokens))

    def likely(self, size: _Size) -> Usage:
        output_tokens = 0 if size.kind in self._billed else size.output_tokens
        return self.revised(size.kind, self.priced(size.kind, size.input_tokens, output_tokens))

    def revised(self, kind: _Kind, estimated: Usage) -> Usage:
        """Some requests of one kind: each at least as dear as the dearest reply to its like, once there is one."""
        billed, count = self._billed.get(kind), estimated.requests
        if billed is None:
            return estimated
        input_tokens = max(estimated.input_tokens, count * billed.input_tokens)
        output_tokens = max(estimated.output_tokens, count * billed.output_tokens)
        return replace(self.priced(kind, input_tokens, output_tokens), requests=count)

    def if_lost(self, size: _Size) -> Usage:
        """The replies that time out are the long ones, so one that never arrived is taken to have run to its cap."""
        likely = self.likely(size)
        if math.isinf(size.most_output_tokens):
            return likely
        return self.priced(size.kind, likely.input_tokens, max(likely.output_tokens, int(size.most_output_tokens)))

    def most(self, size: _Size) -> float:
        """Unbounded until a reply has shown how the service bills this kind, since estimates can be far too low."""
        billed = self._billed.get(size.kind)
        if billed is None or math.isinf(size.most_output_tokens):
            return math.inf
        scaled = max(1.0, billed.input_per_estimate) * size.input_tokens
        input_tokens = INPUT_MARGIN * max(billed.input_tokens, scaled)
        output_tokens = max(size.most_output_tokens, billed.output_tokens)
        return self.priced(size.kind, math.ceil(input_tokens) + size.text_bytes, math.ceil(output_tokens)).cost

    def saving(self, kind: _Kind, read: int, written: int) -> float:
        """Against the full price, for tokens that are read from the prompt cache and written to it."""
        full, cached = self._judge.input_price or 0, self._judge.cached_input_price
        discount = 0 if cached is None else full - cached
        return kind.price_share * (read * discount - written * CACHE_WRITE_SURCHARGE * full) / 1e6

    def priced(self, kind: _Kind, input_tokens: int, output_tokens: int) -> Usage:
        listed = input_tokens * (self._judge.input_price or 0) + output_tokens * (self._judge.output_price or 0)
        return Usage(1, input_tokens, output_tokens, kind.price_share * listed / 1e6)


def _size_of(judge: JudgeSettings, request: Request) -> _Size:
    parts = [request.system, *request.parts, *(step.text for step in request.steps)]
    media = tuple(type(part).__name__ for part in parts if not isinstance(part, str))
    is_batched = judge.uses_batches and request.purpose == "judging"
    cap = request.sampling.max_tokens or len(request.steps) or math.inf
    return _Size(
        kind=_Kind((request.model, request.purpose, request.sampling, media), BATCH_PRICE_SHARE if is_batched else 1),
        input_tokens=math.ceil(
            sum(_tokens("smolvlm" if judge.is_smolvlm else judge.provider or "", part) for part in parts)
        ),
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
