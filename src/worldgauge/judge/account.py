"""A run's one account of what is spent, reserved and unknown, which holds all of its jobs to the caps.

A request in flight reserves the most that it can cost. If that is unbounded, or more than is left, it may still go at
its likely cost, but only one such request at a time. So a run passes its cap by one reply at most.
"""

import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from worldgauge.errors import UserError
from worldgauge.io.records import read_record, write_record
from worldgauge.judge.prices import Kind, Prices, Size, Usage, size_of
from worldgauge.judge.query import NO_TOKENS, Reply, Request, Tokens
from worldgauge.settings.judge import JudgeSettings


class CapReached(UserError):
    """Nothing is wrong: the next run goes on from here."""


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


@dataclass(eq=False)
class Reservation:
    size: Size
    likely: Usage
    amount: float
    is_covered: bool  # whether `amount` is the most that it can cost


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


class Account:
    """Judge jobs take turns, so a file carries the balance from each to the next, on any node."""

    def __init__(self, judge: JudgeSettings, ledger: Path) -> None:
        self._judge, self._ledger, self._prices = judge, ledger, Prices(judge)
        earlier = read_record(ledger, Balance) if ledger.exists() else Balance()
        earlier.unknown.add(earlier.reserved)  # a job was killed with these in flight
        self._spent, self._unknown_earlier = earlier.spent, earlier.unknown
        # Counted by kind, so that their estimate improves as replies show the real prices.
        self._unknown: dict[Kind, Usage] = {}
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
            reservation = self._try_to_reserve(size_of(self._judge, request))
            if reservation is None:
                return None
            self._in_flight.add(reservation)
            try:
                write_record(self._ledger, self.balance)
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
            self._spent.add(self._prices.priced(reservation.size.kind, reply.input_tokens, reply.output_tokens))
            self._release(reservation)

    def settle_lost(self, reservation: Reservation, reported: Tokens = NO_TOKENS) -> None:
        self._settle_unknown(reservation, self._prices.if_lost(reservation.size), reported)

    def _settle_unknown(self, reservation: Reservation, estimate: Usage, reported: Tokens) -> None:
        """At the estimate, but never below what a partial usage reports."""
        kind = reservation.size.kind
        read = max(estimate.input_tokens, reported.input or 0)
        written = max(estimate.output_tokens, reported.output or 0)
        with self._changed:
            self._unknown.setdefault(kind, Usage()).add(self._prices.priced(kind, read, written))
            self._release(reservation)

    def settle_free(self, reservation: Reservation) -> None:
        with self._changed:
            self._spent.add(Usage(requests=1))
            self._release(reservation)

    def cancel(self, reservation: Reservation) -> None:
        """The request was never sent."""
        with self._changed:
            self._release(reservation)

    def _release(self, reservation: Reservation) -> None:
        self._in_flight.remove(reservation)
        self._changed.notify_all()
        with suppress(OSError):  # a paid reply is on its way to the store; the next reservation reports the fault
            write_record(self._ledger, self.balance)

    def _try_to_reserve(self, size: Size) -> Reservation | None:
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
