"""The one wrapper around every provider.

It sends a request within the run's caps, retries what may pass, and keeps the key out of all that comes back.
"""

import logging
import random
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from worldgauge.backbones.models import Models
from worldgauge.errors import MachineFault, UserError
from worldgauge.judge.attachments import Attachments, Blob
from worldgauge.judge.budget import Account, CapReached
from worldgauge.judge.credentials import Redactor, proxy_variable
from worldgauge.judge.providers import Provider, load_provider
from worldgauge.judge.query import Reply, Request
from worldgauge.judge.responses import Transient
from worldgauge.judge.serve import JudgeServer, ServerFailed
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import MediaSettings
from worldgauge.settings.secrets import revealed

log = logging.getLogger(__name__)

LONGEST_BACKOFF_SECONDS = 60
LONGEST_RETRY_AFTER_SECONDS = 600
LONGEST_MESSAGE = 800
DYING_SECONDS = 0.5  # a dying server closes its connections a moment before it has ended
Result = TypeVar("Result")


class Stopped(Exception):
    """Another request has ended the job."""


class Sender:
    """`ledger` is the file of the run's account, and `models` are for the embedded judge."""

    def __init__(
        self,
        settings: JudgeSettings,
        ledger: Path,
        limits: MediaSettings,
        models: Models,
        server: JudgeServer | None = None,
    ) -> None:
        self.settings, self.models, self._server = settings, models, server
        self.account = Account(settings, ledger)
        self.attachments = Attachments(limits, 1 if settings.is_embedded_chat else settings.concurrency)
        self.slots = threading.Semaphore(settings.concurrency)  # one for each request in flight
        self.redactor = Redactor(settings)
        self.stopped = threading.Event()  # once it is set, no new request goes out
        self._loading = threading.Lock()
        self._provider: Provider | None = None

    def send(self, request: Request, pieces: list[str | Blob] | None = None) -> Reply:
        """`pieces` are the request's parts, if they are already encoded. The caller holds one of the `slots`."""
        if pieces is None:
            pieces = self.attachments.encode(request.parts)
        return self.with_retries(partial(self._send_once, request, pieces))

    def with_retries(self, call: Callable[[], Result]) -> Result:
        retries = self.settings.retries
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
                backoff = min(self.settings.backoff_seconds * 2**attempt, LONGEST_BACKOFF_SECONDS)
                wait = max(asked, backoff * random.uniform(0.5, 1))
                log.info("Retry %d of %d in %.1f s, after %s", attempt + 1, retries, wait, message[:160])
                self.stopped.wait(wait)
        raise Transient(message)

    @property
    def provider(self) -> Provider:
        """Loaded on first use, so that a job whose answers are all stored needs no SDK, key, server or model."""
        with self._loading:
            if self._provider is None:
                self._provider = load_provider(self._connection_settings(), self.models)
        return self._provider

    def close(self) -> None:
        if self._provider:
            self._provider.close()

    def _send_once(self, request: Request, pieces: list[str | Blob]) -> Reply:
        provider = self.provider
        if self.stopped.is_set():
            raise Stopped
        reservation = self.account.reserve(request)
        if self.stopped.is_set():  # while it waited for room under the caps
            self.account.cancel(reservation)
            raise Stopped
        try:
            reply = self.redactor.reply(provider.send(request, pieces))
        except BaseException as error:
            self.account.settle_failure(reservation, error)
            raise
        self.account.settle(reservation, reply)
        return reply

    def _connection_settings(self) -> JudgeSettings:
        """With the hidden texts of `extra_body`, and the address of a served judge, which this starts."""
        update: dict[str, object] = {"extra_body": revealed(self.settings.extra_body)}
        if self.settings.serve:
            if self._server is None:  # this job has booked no GPU to start it on
                raise MachineFault("it could not be sent while the judge's server was running")
            update["base_url"] = self._server.url(self.stopped)
        return self.settings.model_copy(update=update)

    def _message(self, error: Exception) -> str:
        message = self.redactor.text(str(error))[:LONGEST_MESSAGE]
        has_connected = self._provider and not self.settings.is_embedded
        if has_connected and (variable := proxy_variable(self.settings.url)):
            message += f"\nThe request went through the proxy in {variable}. To go direct, list the host in no_proxy."
        return message
