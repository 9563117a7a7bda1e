"""Sends one request: within the budget, with bounded retries, and with the key kept out of all that comes back."""

import importlib
import json
import logging
import os
import random
import threading
from dataclasses import asdict
from functools import cached_property
from typing import Any

from worldgauge.backbones.models import Models
from worldgauge.errors import UserError
from worldgauge.judge.attachments import Attachments
from worldgauge.judge.budget import Budget, estimate
from worldgauge.judge.failures import Transient
from worldgauge.judge.providers import PROVIDER_MODULES
from worldgauge.judge.providers.service import key_variable
from worldgauge.judge.query import Reply, Request
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import MediaSettings

log = logging.getLogger(__name__)

LONGEST_BACKOFF_SECONDS = 60
LONGEST_RETRY_AFTER_SECONDS = 600
SHORTEST_SECRET = 8  # anything shorter is a placeholder, and might be an ordinary word in a reply
LONGEST_MESSAGE = 800


class Stopped(Exception):
    """Another request has ended the job."""


class Sender:
    def __init__(self, judge: JudgeSettings, limits: MediaSettings, budget: Budget, models: Models) -> None:
        self.judge, self.budget, self._models = judge, budget, models
        self.stopped = threading.Event()
        self._attachments = Attachments(limits, capacity=2 * judge.concurrency + 4)
        self._starting = threading.Lock()

    def send(self, request: Request) -> Reply:
        retries = self.judge.retries
        for attempt in range(retries + 1):
            try:
                return self._once(request)
            except UserError as error:
                raise type(error)(self._scrubbed(str(error))[:LONGEST_MESSAGE]) from None
            except Transient as error:
                message, asked = self._scrubbed(str(error))[:LONGEST_MESSAGE], error.wait
            if asked > LONGEST_RETRY_AFTER_SECONDS:
                raise UserError(f"The judge asks for a wait of {asked / 60:.0f} minutes. Rerun after that.\n{message}")
            if attempt < retries:
                backoff = min(self.judge.backoff_seconds * 2**attempt, LONGEST_BACKOFF_SECONDS)
                wait = max(asked, backoff * random.uniform(0.5, 1))
                log.info("Retry %d of %d in %.1f s, after %s", attempt + 1, retries, wait, message[:160])
                self.stopped.wait(wait)
        raise Transient(message)

    def _once(self, request: Request) -> Reply:
        pieces, expected, reply = self._attachments.flatten(request.parts), estimate(self.judge, request), None
        with self._starting:
            provider = self._provider
        if self.stopped.is_set():
            raise Stopped
        self.budget.reserve(expected)
        try:
            if self.stopped.is_set():
                raise Stopped
            reply = Reply(**json.loads(self._scrubbed(json.dumps(asdict(provider.send(request, pieces))))))
            return reply
        finally:
            self.budget.settle(expected, reply)

    @cached_property
    def _provider(self) -> Any:
        module = importlib.import_module(f"worldgauge.{PROVIDER_MODULES[self.judge.provider]}")
        return module.Provider(self._models if self.judge.provider == "embedded" else self.judge)

    def _scrubbed(self, text: str) -> str:
        """Servers echo keys in their errors, and proxies in their replies."""
        key = os.environ.get(key_variable(self.judge), "").strip()
        return text.replace(key, "[key]") if len(key) >= SHORTEST_SECRET else text
