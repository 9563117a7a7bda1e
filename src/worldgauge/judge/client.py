"""The judge that benchmarks talk to.

It buys only the answers that the store does not have. It parses every reply afresh, stored or new, and asks again
when one is unreadable.
"""

import json
import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from worldgauge.errors import ClipError, MachineFault, UserError
from worldgauge.io.store import Store
from worldgauge.judge.attachments import sampled
from worldgauge.judge.budget import CapReached, Usage, estimate
from worldgauge.judge.cache import AnswerCache, StoredAnswer, answer_key
from worldgauge.judge.media_check import MediaProbe, TokenCheck, input_count
from worldgauge.judge.parsing import Unreadable
from worldgauge.judge.prompt_cache import Prefixes
from worldgauge.judge.query import (
    USUAL_TRIES,
    Finish,
    Query,
    Request,
    RequestRecord,
    Sampling,
    StepAnswer,
    Value,
    Verdict,
    Video,
)
from worldgauge.judge.responses import Transient, Unusable, finish_word, tokens_in
from worldgauge.judge.sender import Sender, Stopped
from worldgauge.judge.serve import ServerFailed
from worldgauge.settings.judge import JudgeSettings

# The current models of these providers reject sampling parameters, so a protocol's own are not sent to them.
FIXED_SAMPLING = ("openai-responses", "anthropic")
# If this many items fail before one is readable, the set-up is at fault, and going on would pay for nothing.
MOST_UNREAD_AT_FIRST = 20
CUT_OFF = "it was cut off; raise judge.max_tokens"
REFUSED = "the judge refused"
ONLY_REASONING = (
    "the server returned all of it as reasoning, and no content. Its reasoning parser (--reasoning-parser in vLLM and "
    "SGLang) does not suit this model or its thinking mode"
)


class NoReadableReply(UserError):
    """Going on would pay for nothing."""


class Deferred(Exception):
    """The request waits for a batch. Its task is run again once that is answered."""


@dataclass(frozen=True)
class DeferredRequest:
    request: Request
    item: str
    last_failure: str  # why the try before it was unreadable; empty for a first try


@dataclass
class VerdictSummary:
    """What the verdicts on one generator's videos have in common."""

    # The models that the replies name, by the model that was asked.
    answered_by: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    has_verdict: bool = False
    last_failure: str = ""

    @property
    def why_no_verdict(self) -> str:
        """Empty unless there were replies about the clips, and every one was a refusal or unreadable."""
        return "" if self.has_verdict else self.last_failure


class _CurrentItem(threading.local):
    name = ""


class Judge:
    """Many threads may ask at once. Without a sender it only plans: it lists in `pending` what it would ask.

    `model` stands for the judge's own model in requests and in the keys of answers.
    """

    def __init__(self, settings: JudgeSettings, model: str, store: Store, sender: Sender | None = None) -> None:
        self.settings, self.store, self._model, self._sender = settings, store, model, sender
        self.cache = AnswerCache(settings, store, sender.account.run if sender else "")
        self.token_check = TokenCheck(settings, store)
        self.summaries: defaultdict[str, VerdictSummary] = defaultdict(VerdictSummary)  # by generator
        # These four go by the key of an answer.
        self.pending: dict[str, Usage] = {}
        self.reused: set[str] = set()
        self.deferred: dict[str, DeferredRequest] = {}  # for the next batch
        self.unsendable: dict[str, str] = {}  # why it could not be put into a batch
        self.unread_answers: set[str] = set()  # that an embedded model has just written
        self.defers = settings.uses_batches  # whether a request waits for the next batch

        self._is_stepwise = settings.is_smolvlm
        self._probe = MediaProbe(store, self.token_check)
        self._prefixes = Prefixes()
        self._item = _CurrentItem()
        self._lock = threading.Lock()
        self._request_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        # Sampling tells the kinds of request apart, so that readable gradings do not hide unreadable answers.
        self._unread: Counter[Sampling] = Counter()
        self._readable_kinds: set[Sampling] = set()

    @property
    def is_planning(self) -> bool:
        return self._sender is None

    @property
    def has_read_a_reply(self) -> bool:
        return bool(self._readable_kinds)

    @property
    def sender(self) -> Sender:
        assert self._sender, "a judge that only plans sends nothing"
        return self._sender

    def on_item(self, item: str, task: Callable[[], Value]) -> Value:
        """Runs a task for `<generator>/<id>`, so that errors name the item and `judge.skip` applies to it."""
        self._item.name = item
        try:
            return task()
        except (CapReached, NoReadableReply, ServerFailed, Unusable):
            raise
        except (UserError, Transient) as error:
            remedy = "If no other item fails, list it in judge.skip."
            raise type(error)(f"{error}\nThis was for {item}. {remedy}") from None

    def ask(self, query: Query[Value]) -> Verdict[Value]:
        if self._item.name in self.settings.skip:
            return Verdict(reason="it is listed in judge.skip")
        request = self._request_for(query)
        key = answer_key(self.settings, request, 0)
        with self._lock:
            request_lock = self._request_locks[key]
        with request_lock:  # so that equal requests are paid for once
            try:
                verdict = self._first_readable(query, request)
            except ClipError as error:
                return Verdict(reason=str(error))
        if query.is_verdict and verdict.request.key:
            self._add_to_summary(request, verdict)
        return verdict

    def require_a_readable_batch(self) -> None:
        """Stops the run before a whole batch of unreadable replies is bought again."""
        reasons = [each.last_failure for each in self.deferred.values() if each.last_failure]
        if len(reasons) >= MOST_UNREAD_AT_FIRST and not self.has_read_a_reply:
            raise NoReadableReply(f"None of {len(reasons)} items got a readable reply. For the last, {reasons[-1]}.")

    def _request_for(self, query: Query[Any]) -> Request:
        settings, sampling = self.settings, query.sampling
        if self._is_stepwise:
            steps = query.steps
            return Request(self._model, steps.context, steps.steps, Sampling(max_tokens=0), repeat=query.repeat)
        if settings.temperature == "omit" or settings.provider in FIXED_SAMPLING:
            sampling = Sampling(sampling.max_tokens)
        if isinstance(settings.temperature, float):
            sampling = replace(sampling, temperature=settings.temperature)
        if settings.max_tokens:
            sampling = replace(sampling, max_tokens=settings.max_tokens)
        parts = query.parts
        if settings.is_embedded:
            parts = [sampled(settings, part) if isinstance(part, Video) else part for part in parts]
        return Request(
            model=query.model or self._model,
            parts=parts,
            steps=(),
            sampling=sampling,
            system=query.system,
            repeat=query.repeat,
            json_schema=query.json_schema if settings.provider == "gemini" else None,
            wire_format=query.wire_format,
            shared_parts=0 if settings.uses_batches or settings.is_embedded else query.shared_parts,
        )

    def _first_readable(self, query: Query[Value], request: Request) -> Verdict[Value]:
        """Every stored attempt is read before any is bought."""
        would_repeat_itself = self._is_stepwise or (self.settings.is_embedded and self._is_greedy(request))
        attempts = 1 if would_repeat_itself else self.settings.tries or USUAL_TRIES
        tries = self.settings.tries or query.reply_rules.tries
        failures: dict[int, Verdict[Value]] = {}

        def has_tries_left() -> bool:
            """An attempt that the server ended early, or that missed its media, uses up none of the protocol's."""
            return sum(failure.is_unreadable for failure in failures.values()) < tries

        has_paid = False
        for attempt in range(attempts):
            if has_tries_left() and (answer := self.cache.find(request, attempt, query.sampling.max_tokens)):
                self.reused.add(answer.key)
                verdict = self._read(query, request, answer, attempt)
                if _is_final(verdict):
                    return verdict
                failures[attempt] = verdict
                has_paid = answer.key in self.unread_answers
                self.unread_answers.discard(answer.key)
        for attempt in range(attempts):
            if attempt in failures or not has_tries_left() or self._would_be_cut_off_again(request, failures):
                continue
            key = answer_key(self.settings, request, attempt)
            if self.is_planning:
                with self._prefixes.turn_of(request) as is_cached:
                    self.pending.setdefault(key, estimate(self.settings, request, is_cached))
                return Verdict(reason="not asked yet", is_pending=True, text=key)
            with self._prefixes.turn_of(request):
                last_failure = failures[max(failures)].reason if failures else ""
                answer = self._buy(key, self._seeded(request, attempt), last_failure)
            verdict, has_paid = self._read(query, request, answer, attempt), True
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

    def _seeded(self, request: Request, attempt: int) -> Request:
        """Each try has a seed of its own. The cap is no part of it, since an answer is reused under other caps."""
        if not self.settings.is_embedded:
            return request
        uncapped = replace(request, sampling=replace(request.sampling, max_tokens=0))
        return replace(request, seed=int(answer_key(self.settings, uncapped, attempt)[:15], 16))

    def _buy(self, key: str, request: Request, last_failure: str) -> StoredAnswer:
        sender, is_batched = self.sender, self.defers
        pieces = [] if is_batched else sender.attachments.encode(request.parts)
        # The slot is held until the answer is stored, so that a kill loses no more answers than there are slots.
        with sender.slots:
            self._probe.confirm(sender, request)
            if sender.stopped.is_set():
                raise Stopped
            if is_batched:
                if key in self.unsendable:
                    raise ClipError(self.unsendable[key])
                self.deferred[key] = DeferredRequest(request, self._item.name, last_failure)
                raise Deferred
            reply = sender.send(request, pieces)
            self._probe.confirm(sender, request, reply.model)  # another model may have taken the address
            try:
                return self.cache.put(key, request.sampling.max_tokens, request.frame_times, reply)
            except OSError:
                sender.stopped.set()  # before the slot passes to a request whose answer would be lost too
                raise

    def _read(self, query: Query[Value], request: Request, answer: StoredAnswer, attempt: int) -> Verdict[Value]:
        saved, finish = answer.saved, self._finish_of(request, answer)
        record = RequestRecord.model_validate(saved | {"key": answer.key, "tries": attempt + 1, "finish": finish})
        text = saved["text"]
        if self._is_stepwise:
            text = query.steps.compose(list(map(StepAnswer, json.loads(text), saved["raw"])))
        if finish == "blind":
            reason = f"the judge did not see the media: its reply counts only {record.input_tokens} input tokens"
            return Verdict(reason=reason, request=record)
        if query.reply_rules.appends_reasoning:
            text = f"{text.strip()}\n{_reasoning_content(saved['raw'])}".strip()
        if finish == "refusal":
            return Verdict(reason=REFUSED, text=text, request=record)
        if finish == "interrupted":
            reason = f"the server ended it early, with `{finish_word(saved['raw'])[:40]}`"
            return Verdict(reason=reason, text=text, request=record)
        try:
            if finish == "length" and not query.reply_rules.reads_cut_off:
                raise Unreadable
            if record.reasoning.strip() and not text.strip():
                raise Unreadable("it holds nothing but thinking" if self.settings.is_embedded else ONLY_REASONING)
            value = query.parse(text)
        except Unreadable as error:
            reason = CUT_OFF if finish == "length" else str(error)
            return Verdict(reason=reason, is_unreadable=True, text=text, request=record)
        self._readable_kinds.add(query.sampling)
        return Verdict(value, text=text, request=record)

    def _finish_of(self, request: Request, answer: StoredAnswer) -> Finish:
        """How the reply ended, or `blind` if its count of tokens shows that the media never reached the model."""
        finish = answer.finish
        if finish not in ("stop", "length"):
            return finish
        count = input_count(request, answer.saved["model"], tokens_in(answer.saved["raw"]).input)
        if count is None or self.token_check.accepts(answer.key, count):
            return finish
        if not self.is_planning:
            self.cache.mark_blind(answer)
        return "blind"

    def _would_be_cut_off_again(self, request: Request, failures: dict[int, Verdict[Value]]) -> bool:
        return self._is_greedy(request) and any(each.request.finish == "length" for each in failures.values())

    def _is_greedy(self, request: Request) -> bool:
        return self.settings.extra_body.get("temperature", request.sampling.temperature) == 0

    def _stop_if_hopeless(self, kind: Sampling, reason: str) -> None:
        with self._lock:
            self._unread[kind] += 1
            count = self._unread[kind]
        if count >= MOST_UNREAD_AT_FIRST and kind not in self._readable_kinds:
            raise NoReadableReply(f"None of the first {count} items got a readable reply. For the last, {reason}.")

    def _add_to_summary(self, request: Request, verdict: Verdict[Any]) -> None:
        generator = self._item.name.partition("/")[0]
        with self._lock:
            summary = self.summaries[generator]
            if verdict.request.model and not self.settings.is_embedded:
                summary.answered_by[request.model].add(verdict.request.model)
            if verdict.value is None:
                summary.last_failure = verdict.reason
            elif request.has_media:
                summary.has_verdict = True


def _reasoning_content(raw: Any) -> str:
    """The authors' scripts read the reasoning under this name alone, though newer servers call it `reasoning`."""
    choices = raw.get("choices") if isinstance(raw, dict) else None
    return str(choices[0]["message"].get("reasoning_content") or "").strip() if choices else ""


def _is_final(verdict: Verdict[Any]) -> bool:
    return verdict.value is not None or verdict.request.finish == "refusal"
