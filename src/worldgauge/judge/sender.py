"""Sends one request: within the caps, with bounded retries, and with the key kept out of all that comes back."""

import importlib
import json
import logging
import os
import random
import threading
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any, TypeVar

from worldgauge.backbones.models import Models
from worldgauge.errors import ClipError, MachineFault, UserError
from worldgauge.judge.attachments import Attachments
from worldgauge.judge.budget import Account, CapReached
from worldgauge.judge.credentials import key_variable, proxy_variable
from worldgauge.judge.providers import PROVIDER_MODULES
from worldgauge.judge.query import NO_TOKENS, Reply, Request
from worldgauge.judge.responses import Transient
from worldgauge.judge.serve import JudgeServer, ServerFailed
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import MediaSettings
from worldgauge.settings.secrets import SECRET_NAME, hidden_texts, revealed

log = logging.getLogger(__name__)

LONGEST_BACKOFF_SECONDS = 60
LONGEST_RETRY_AFTER_SECONDS = 600
SHORTEST_SECRET = 8  # anything shorter is a placeholder, and might be an ordinary word in a reply
LONGEST_MESSAGE = 800
DYING_SECONDS = 0.5
ANSWER_FIELDS = ("choices", "output", "candidates", "content")  # of the services' documents
Result = TypeVar("Result")


class Stopped(Exception):
    """Another request has ended the job."""


class Sender:
    def __init__(
        self,
        judge: JudgeSettings,
        limits: MediaSettings,
        account: Account,
        models: Models,
        server: JudgeServer | None = None,
    ) -> None:
        self.judge, self.account, self._models, self._server = judge, account, models, server
        self.stopped = threading.Event()
        self.attachments = Attachments(limits, capacity=2 * judge.concurrency + 4)
        self._starting = threading.Lock()
        self._provider: Any = None

    def send(self, request: Request) -> Reply:
        return self.with_retries(lambda: self._once(request))

    def with_retries(self, call: Callable[[], Result]) -> Result:
        retries = self.judge.retries
        for attempt in range(retries + 1):
            try:
                return call()
            except (CapReached, ServerFailed):
                raise
            except UserError as error:
                raise type(error)(self._message(error)) from None
            except Transient as error:
                message, asked = self._message(error), error.wait
            if self._server:
                self._server.require_running(DYING_SECONDS)
            if asked > LONGEST_RETRY_AFTER_SECONDS:
                raise UserError(f"The judge asks for a wait of {asked / 60:.0f} minutes. Rerun after that.\n{message}")
            if attempt < retries:
                backoff = min(self.judge.backoff_seconds * 2**attempt, LONGEST_BACKOFF_SECONDS)
                wait = max(asked, backoff * random.uniform(0.5, 1))
                log.info("Retry %d of %d in %.1f s, after %s", attempt + 1, retries, wait, message[:160])
                self.stopped.wait(wait)
        raise Transient(message)

    def close(self) -> None:
        """Lets a provider remove what it left with the service."""
        if hasattr(self._provider, "close"):
            self._provider.close()

    def _once(self, request: Request) -> Reply:
        pieces, provider = self.attachments.flatten(request.parts), self.provider()
        if self.stopped.is_set():
            raise Stopped
        reservation = self.account.reserve(request)
        try:
            if self.stopped.is_set():
                raise Stopped
            reply = self.without_key(provider.send(request, pieces))
        except Stopped:
            self.account.cancel(reservation)
            raise
        except BaseException as error:
            if _may_be_billed(error):
                self.account.settle_lost(reservation, error.tokens if isinstance(error, Transient) else NO_TOKENS)
            else:
                self.account.settle_free(reservation)
            raise
        self.account.settle(reservation, reply)
        return reply

    def without_key(self, reply: Reply) -> Reply:
        """Any text of `extra_body` may be a secret, and be echoed. But one in the answer itself is just a word."""
        answer = {}
        if isinstance(reply.raw, dict):
            answer = {name: value for name, value in reply.raw.items() if name in ANSWER_FIELDS}
        raw = _without(self._secrets() + [text for _, text in hidden_texts(self.judge.extra_body)], reply.raw)
        return Reply(**_without(self._secrets(), asdict(replace(reply, raw=raw | answer if answer else raw))))

    def provider(self) -> Any:
        with self._starting:
            if self._provider is None:
                module = importlib.import_module(f"worldgauge.{PROVIDER_MODULES[str(self.judge.provider)]}")
                provider = module.ResponsesProvider if self.judge.provider == "openai-responses" else module.Provider
                self._provider = provider(self._models if self.judge.provider == "embedded" else self._reachable())
        return self._provider

    def _reachable(self) -> JudgeSettings:
        judge = self.judge.model_copy(update={"extra_body": revealed(self.judge.extra_body)})
        if not judge.serve:
            return judge
        if self._server is None:  # this job has booked no GPU to start it on
            raise MachineFault("it could not be sent while the judge's server was running")
        return judge.model_copy(update={"base_url": self._server.url(self.stopped)})

    def _message(self, error: Exception) -> str:
        message = self.scrubbed(str(error))[:LONGEST_MESSAGE]
        variable = proxy_variable(self.judge.url) if self._provider and self.judge.provider != "embedded" else None
        if variable:
            message += f"\nThe request went through the proxy in {variable}. To go direct, list the host in no_proxy."
        return message

    def scrubbed(self, text: str) -> str:
        """Servers echo keys in their errors, and proxies in their replies."""
        return str(_without(self._secrets() + [each for _, each in hidden_texts(self.judge.extra_body)], text))

    def _secrets(self) -> list[str]:
        named_so = [text for name, text in hidden_texts(self.judge.extra_body) if SECRET_NAME.search(name)]
        return [os.environ.get(key_variable(self.judge) or "", "").strip(), *named_so]


def _without(secrets: list[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without(secrets, inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_without(secrets, inner) for inner in value]
    for secret in secrets:
        if isinstance(value, str) and len(secret) >= SHORTEST_SECRET:
            value = value.replace(secret, "[key]").replace(json.dumps(secret)[1:-1], "[key]")
    return value


def _may_be_billed(error: BaseException) -> bool:
    if isinstance(error, Transient):
        return error.may_be_billed
    return not isinstance(error, UserError | ClipError)
