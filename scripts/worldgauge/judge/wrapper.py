"""The judge that protocols talk to. It asks only what the store cannot answer, and parses every reply afresh."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

from worldgauge.errors import ClipError, UserError
from worldgauge.judge.budget import CapReached, Usage, estimate
from worldgauge.judge.failures import Transient
from worldgauge.judge.keys import answer_key
from worldgauge.judge.media_probe import confirm_media
from worldgauge.judge.query import Frames, Query, Request, RequestRecord, Said, Sampling, Value, Verdict
from worldgauge.judge.replies import Unreadable
from worldgauge.judge.sender import Sender, Stopped
from worldgauge.settings.judge import JudgeSettings
from worldgauge.store import Store

# Their current models reject sampling parameters, so a protocol's own are not sent to them.
FIXED_SAMPLING = ("openai-responses", "anthropic")
MOST_UNREAD_AT_FIRST = 20  # then the set-up is at fault, and going on would pay for nothing


class Judge:
    """Without a sender it only plans: each request that it would make is counted in `pending`."""

    def __init__(self, settings: JudgeSettings, model: str, store: Store, sender: Sender | None) -> None:
        self.settings, self._model, self._store, self._sender = settings, model, store, sender
        self.pending: dict[str, Usage] = {}
        self.reused: set[str] = set()
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._lock, self._probing = threading.Lock(), threading.Lock()
        self._probed: set[str] = set()
        self._current = threading.local()
        self._unread, self._has_read_one = 0, False

    def ask(self, query: Query[Value]) -> Verdict[Value]:
        if getattr(self._current, "is_skipped", False):
            return Verdict(reason="it is listed in judge.skip")
        request = self._request(query)
        is_embedded = self.settings.provider == "embedded"
        tries = 1 if is_embedded else self.settings.tries  # it would only repeat itself
        for attempt in range(tries):
            key = answer_key(self.settings, request, attempt)
            try:
                answer = self._answer(key, request)
            except ClipError as error:
                return Verdict(reason=str(error))
            if answer is None:
                return Verdict(reason="not asked yet", is_pending=True, text=key)
            record = RequestRecord.model_validate(answer | {"key": key, "tries": attempt + 1})
            text = answer["text"]
            if is_embedded:
                text = query.steps.compose(list(map(Said, json.loads(text), answer["raw"])))
            if answer["finish"] == "refusal":
                return Verdict(reason="the judge refused", text=text, request=record)
            try:
                if answer["finish"] == "length":
                    raise Unreadable("it was cut off; raise judge.max_tokens")
                value, self._has_read_one = query.parse(text), True
                return Verdict(value, text=text, request=record)
            except Unreadable as error:
                reason = f"the judge's reply was unreadable {tries} time(s) (judge.tries): {error}"
        if key not in self.reused:
            self._stop_if_hopeless(reason)
        return Verdict(reason=reason, is_unreadable=True, text=text, request=record)

    def on_item(self, item: str, task: Callable[[], Value]) -> Value:
        """Runs one item's task, so that errors name the item and `skip` applies to it."""
        self._current.is_skipped = item in self.settings.skip
        try:
            return task()
        except CapReached:
            raise
        except (UserError, Transient) as error:
            remedy = "If no other item fails, list it in judge.skip."
            raise type(error)(f"{error}\nThis was for {item}. {remedy}") from None

    def _stop_if_hopeless(self, reason: str) -> None:
        with self._lock:
            self._unread += 1
            if self._unread >= MOST_UNREAD_AT_FIRST and not self._has_read_one:
                raise UserError(f"None of the first {self._unread} items got a readable reply. For the last, {reason}.")

    def _request(self, query: Query[Any]) -> Request:
        settings, sampling = self.settings, query.sampling
        if settings.provider == "embedded":
            return Request(self._model, query.steps.context, query.steps.steps, Sampling(max_tokens=0))
        if settings.temperature == "omit" or settings.provider in FIXED_SAMPLING:
            sampling = Sampling(sampling.max_tokens)
        if isinstance(settings.temperature, float):
            sampling = replace(sampling, temperature=settings.temperature)
        sampling = replace(sampling, max_tokens=settings.max_tokens or sampling.max_tokens)
        return Request(query.model or self._model, query.parts, (), sampling)

    def _answer(self, key: str, request: Request) -> dict[str, Any] | None:
        with self._lock:
            same_request = self._locks[key]
        with same_request:
            if (answer := self._store.get("answers", key)) is not None:
                self.reused.add(key)
                return answer
            if self._sender is None:
                self.pending[key] = estimate(self.settings, request)
                return None
            self._confirm_media(self._sender, request)
            answer = asdict(self._sender.send(request))
            answer["frame_times"] = [part.times for part in request.parts if isinstance(part, Frames)]
            answer["answered_at"] = datetime.now(UTC).isoformat(timespec="seconds")
            self._store.put("answers", key, answer)
            return answer

    def _confirm_media(self, sender: Sender, request: Request) -> None:
        has_media = not all(isinstance(part, str) for part in request.parts)
        with self._probing:
            if sender.stopped.is_set():
                raise Stopped
            is_due = has_media and self.settings.probe and self.settings.provider != "embedded"
            if is_due and request.model not in self._probed:
                try:
                    confirm_media(sender, self._store, request)
                except Exception:
                    sender.stopped.set()  # before the waiting threads each probe again
                    raise
                self._probed.add(request.model)
