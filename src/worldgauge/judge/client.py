"""The judge that protocols talk to. It asks only what the store cannot answer, and parses every reply afresh."""

import json
import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from worldgauge.errors import ClipError, MachineFault, UserError
from worldgauge.io.store import Store
from worldgauge.judge.budget import CapReached, Usage, estimate
from worldgauge.judge.cache import Answer, Answers
from worldgauge.judge.media_check import Sight, confirm_media, count_of
from worldgauge.judge.parsing import Unreadable
from worldgauge.judge.query import (
    USUAL_TRIES,
    Finish,
    Link,
    Query,
    Request,
    RequestRecord,
    Said,
    Sampling,
    Value,
    Verdict,
)
from worldgauge.judge.responses import Rejected, Transient, Unusable, finish_word, tokens_in
from worldgauge.judge.sender import Sender, Stopped
from worldgauge.judge.serve import ServerFailed
from worldgauge.scoring.provenance import plain_model_name
from worldgauge.settings.judge import JudgeSettings

# Their current models reject sampling parameters, so a protocol's own are not sent to them.
FIXED_SAMPLING = ("openai-responses", "anthropic")
MOST_UNREAD_AT_FIRST = 20  # then the set-up is at fault, and going on would pay for nothing
CUT_OFF = "it was cut off; raise judge.max_tokens"
REFUSED = "the judge refused"
ONLY_REASONING = (
    "the server returned all of it as reasoning, and no content. Its reasoning parser (--reasoning-parser in vLLM and "
    "SGLang) does not suit this model or its thinking mode"
)


class Deferred(Exception):
    """The request waits for a batch. Its task is run again once that is answered."""


@dataclass(frozen=True)
class Waiting:
    request: Request
    item: str


class Judge:
    """Without a sender it only plans: each request that it would make is counted in `pending`."""

    def __init__(self, settings: JudgeSettings, model: str, store: Store, sender: Sender | None) -> None:
        self.settings, self._model, self._store, self._sender = settings, model, store, sender
        self.pending: dict[str, Usage] = {}
        self.reused: set[str] = set()
        self.waiting: dict[str, Waiting] = {}  # for the next batch, by key
        self.unsendable: dict[str, str] = {}  # by key: why it could not be put into one
        self.answers = Answers(settings, store, sender.account.run if sender else "")
        self.sight = Sight(settings, store)
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._lock, self._probing = threading.Lock(), threading.Lock()
        self._probed: set[tuple[str, str]] = set()  # the model that was asked, and the one that answered
        self._current = threading.local()
        self._unread_in_batches: dict[str, str] = {}
        # By sampling, which tells the kinds of request apart: readable gradings must not hide unreadable answers.
        self._unread: Counter[Sampling] = Counter()
        self._read_kinds: set[Sampling] = set()
        self.answered_by: defaultdict[str, set[str]] = defaultdict(set)  # the models that verdicts name, by that asked
        self._has_verdict, self._last_failure = False, ""

    @property
    def is_planning(self) -> bool:
        return self._sender is None

    @property
    def why_no_verdict(self) -> str:
        """Empty unless there were replies about the clips, and every one was a refusal or unreadable."""
        return "" if self._has_verdict else self._last_failure

    def ask(self, query: Query[Value]) -> Verdict[Value]:
        if getattr(self._current, "is_skipped", False):
            return Verdict(reason="it is listed in judge.skip")
        request = self._request(query)
        with self._lock:
            same_request = self._locks[self.answers.key(request, 0)]
        with same_request:
            try:
                verdict = self._first_readable(query, request)
            except ClipError as error:
                return Verdict(reason=str(error))
        if query.is_verdict and verdict.request.key:
            self._note(request, verdict)
        return verdict

    def _note(self, request: Request, verdict: Verdict[Any]) -> None:
        with self._lock:
            if verdict.request.model and self.settings.provider != "embedded":
                self.answered_by[request.model].add(verdict.request.model)
            if verdict.value is None:
                self._last_failure = verdict.reason
            elif _has_media(request):
                self._has_verdict = True

    def on_item(self, item: str, task: Callable[[], Value]) -> Value:
        """Runs one item's task, so that errors name the item and `skip` applies to it."""
        self._current.item, self._current.is_skipped = item, item in self.settings.skip
        try:
            return task()
        except (CapReached, ServerFailed, Unusable):
            raise
        except (UserError, Transient) as error:
            remedy = "If no other item fails, list it in judge.skip."
            raise type(error)(f"{error}\nThis was for {item}. {remedy}") from None

    def _first_readable(self, query: Query[Value], request: Request) -> Verdict[Value]:
        """Every stored try is read before any is bought."""
        # The embedded judge would only repeat itself. A reply that the server ended early is no try of the protocol's.
        attempts = 1 if self.settings.provider == "embedded" else self.settings.tries or USUAL_TRIES
        tries = self.settings.tries or query.reading.tries
        failures: dict[int, Verdict[Value]] = {}

        def has_no_tries_left() -> bool:
            return sum(failure.is_unreadable for failure in failures.values()) >= tries

        for attempt in range(attempts):
            if has_no_tries_left():
                break
            answer = self.answers.find(request, attempt, query.sampling.max_tokens)
            if answer is not None:
                self.reused.add(answer.key)
                verdict = self._read(query, request, answer, attempt)
                if _is_final(verdict):
                    return verdict
                failures[attempt] = verdict
        has_paid = False
        for attempt in range(attempts):
            if attempt in failures or has_no_tries_left() or self._would_be_cut_off_again(request, failures):
                continue
            if self._sender is None:
                key = self.answers.key(request, attempt)
                self.pending[key] = estimate(self.settings, request)
                return Verdict(reason="not asked yet", is_pending=True, text=key)
            self._confirm_media(self._sender, request)
            if self._sender.stopped.is_set():
                raise Stopped
            if self.settings.uses_batches:
                self._defer(request, attempt, failures)
            reply, has_paid = self._sender.send(request), True
            self._confirm_media(self._sender, request, reply.model)
            verdict = self._read(query, request, self.answers.put(request, attempt, reply), attempt)
            if verdict.request.finish == "refusal":
                self._stop_if_hopeless(query.sampling, REFUSED)
            if _is_final(verdict):
                return verdict
            failures[attempt] = verdict
        last = failures[max(failures)]
        reason = f"the judge's reply was unreadable {len(failures)} time(s) (judge.tries): {last.reason}"
        blind = [each.reason for each in failures.values() if each.request.finish == "blind"]
        if has_paid:
            self._stop_if_hopeless(query.sampling, blind[-1] if blind else reason)
        if blind:
            raise MachineFault(blind[-1])
        return replace(last, reason=reason)

    def _defer(self, request: Request, attempt: int, failures: dict[int, Verdict[Value]]) -> None:
        key = self.answers.key(request, attempt)
        if key in self.unsendable:
            raise ClipError(self.unsendable[key])
        self.waiting[key] = Waiting(request, getattr(self._current, "item", ""))
        if failures:
            self._unread_in_batches[key] = failures[max(failures)].reason
        raise Deferred

    def require_a_readable_batch(self) -> None:
        """Before a whole batch of unreadable replies is bought again."""
        reasons = list(self._unread_in_batches.values())
        if len(reasons) >= MOST_UNREAD_AT_FIRST and not self._read_kinds:
            raise UserError(f"None of {len(reasons)} items got a readable reply. For the last, {reasons[-1]}.")

    def _read(self, query: Query[Value], request: Request, answer: Answer, attempt: int) -> Verdict[Value]:
        saved, finish = answer.saved, self._finish(request, answer)
        record = RequestRecord.model_validate(saved | {"key": answer.key, "tries": attempt + 1, "finish": finish})
        text = saved["text"]
        if self.settings.provider == "embedded":
            text = query.steps.compose(list(map(Said, json.loads(text), saved["raw"])))
        if finish == "blind":
            reason = f"the judge did not see the media: its reply counts only {record.input_tokens} input tokens"
            return Verdict(reason=reason, request=record)
        if query.reading.appends_reasoning:
            text = f"{text.strip()}\n{_reasoning_content(saved['raw'])}".strip()
        if finish == "refusal":
            return Verdict(reason=REFUSED, text=text, request=record)
        if finish == "interrupted":
            reason = f"the server ended it early, with `{finish_word(saved['raw'])[:40]}`"
            return Verdict(reason=reason, text=text, request=record)
        try:
            if finish == "length" and not query.reading.reads_cut_off:
                raise Unreadable
            if record.reasoning.strip() and not text.strip():
                raise Unreadable(ONLY_REASONING)
            value = query.parse(text)
        except Unreadable as error:
            reason = CUT_OFF if finish == "length" else str(error)
            return Verdict(reason=reason, is_unreadable=True, text=text, request=record)
        self._read_kinds.add(query.sampling)
        return Verdict(value, text=text, request=record)

    def _finish(self, request: Request, answer: Answer) -> Finish:
        if answer.finish not in ("stop", "length"):
            return answer.finish
        count = count_of(request, plain_model_name(answer.saved["model"]), tokens_in(answer.saved["raw"]).input)
        if count is None or self.sight.trusts(answer.key, count):
            return answer.finish
        if not self.is_planning:
            self.answers.mark_blind(answer)
        return "blind"

    def _would_be_cut_off_again(self, request: Request, failures: dict[int, Verdict[Value]]) -> bool:
        temperature = self.settings.extra_body.get("temperature", request.sampling.temperature)
        return temperature == 0 and any(each.request.finish == "length" for each in failures.values())

    def _stop_if_hopeless(self, kind: Sampling, reason: str) -> None:
        with self._lock:
            self._unread[kind] += 1
            count = self._unread[kind]
        if count >= MOST_UNREAD_AT_FIRST and kind not in self._read_kinds:
            raise UserError(f"None of the first {count} items got a readable reply. For the last, {reason}.")

    def _request(self, query: Query[Any]) -> Request:
        settings, sampling = self.settings, query.sampling
        if settings.provider == "embedded":
            return Request(
                self._model, query.steps.context, query.steps.steps, Sampling(max_tokens=0), repeat=query.repeat
            )
        if settings.temperature == "omit" or settings.provider in FIXED_SAMPLING:
            sampling = Sampling(sampling.max_tokens)
        if isinstance(settings.temperature, float):
            sampling = replace(sampling, temperature=settings.temperature)
        sampling = replace(sampling, max_tokens=settings.max_tokens or sampling.max_tokens)
        return Request(
            model=query.model or self._model,
            parts=query.parts,
            steps=(),
            sampling=sampling,
            system=query.system,
            repeat=query.repeat,
            json_schema=query.json_schema if settings.provider == "gemini" else None,
            spelling=query.spelling,
        )

    def _confirm_media(self, sender: Sender, request: Request, answering: str = "") -> None:
        """Before a request, and again before its reply is kept, in case another model has taken the address."""
        is_due = _has_media(request) and self.settings.probe and self.settings.provider != "embedded"
        with self._probing:
            if is_due and (request.model, answering) not in self._probed:
                try:
                    confirm_media(sender, self._store, self.sight, request, answering)
                except Exception as error:
                    if isinstance(error, MachineFault) and self.settings.serve:
                        raise
                    sender.stopped.set()  # before the waiting threads each probe again
                    if isinstance(error, ClipError | Rejected):  # which would pass for a fault of this item alone
                        raise Unusable(f"The judge's probe failed: {error}") from None
                    raise
                self._probed.add((request.model, answering))


def _has_media(request: Request) -> bool:
    return not all(isinstance(part, str | Link) for part in request.parts)


def _reasoning_content(raw: Any) -> str:
    """Under this name alone. Newer servers call it `reasoning`."""
    choices = raw.get("choices") if isinstance(raw, dict) else None
    return str(choices[0]["message"].get("reasoning_content") or "").strip() if choices else ""


def _is_final(verdict: Verdict[Any]) -> bool:
    return verdict.value is not None or verdict.request.finish == "refusal"
