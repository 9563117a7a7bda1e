"""The calls of OpenAI's Batch API. Each raises as a live request would, and none retries."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import openai
from openai.types import Batch

from worldgauge.errors import UserError
from worldgauge.judge.attachments import Blob
from worldgauge.judge.batch import ENDED, BatchNotFound
from worldgauge.judge.providers import Provider
from worldgauge.judge.providers.connection import connection_failure
from worldgauge.judge.providers.openai_api import OpenAIProvider, openai_client
from worldgauge.judge.query import Reply, Request
from worldgauge.judge.responses import Transient, from_error, read_body
from worldgauge.settings.judge import JudgeSettings

LARGEST_RESULTS_MB = 4000
CLOCK_SLACK_SECONDS = 24 * 3600
LONGEST_QUEUED_SECONDS = 24 * 3600
NOT_THE_API = "a 200 reply that is not the Batch API's"


class BatchApi:
    def __init__(self, judge: JudgeSettings, provider: Provider) -> None:
        assert isinstance(provider, OpenAIProvider), "the settings allow batches for no other"
        self._client, self._provider = openai_client(judge, LARGEST_RESULTS_MB), provider
        self._path: Any = f"/v1{provider.path}"

    def line(self, key: str, request: Request, pieces: list[str | Blob]) -> bytes:
        """A request as a line of a batch's file."""
        body = self._provider.body(request, pieces)
        return json.dumps({"custom_id": key, "method": "POST", "url": self._path, "body": body}).encode() + b"\n"

    def reply_in(self, result: dict[str, Any]) -> Reply:
        """Reads one of the `results`."""
        response = result.get("response")
        if not isinstance(response, dict):
            raise Transient(f"it was not run: {json.dumps(result.get('error'))}")
        if response.get("status_code") != 200:
            return from_error(response.get("status_code"), response.get("body"), {})
        return read_body(json.dumps(response.get("body")), {}, self._provider.read)

    def upload(self, file: Path) -> str:
        with _sorting_errors():
            return self._client.files.create(file=file, purpose="batch").id

    def create(self, file_id: str) -> str:
        with _sorting_errors():
            made = self._client.batches.create(input_file_id=file_id, endpoint=self._path, completion_window="24h")
            return made.id

    def find(self, file_id: str, uploaded_at: float) -> str | None:
        """For a batch whose id never arrived. The service lists the newest first."""
        with _sorting_errors():
            for listed in self._client.batches.list(limit=100):
                if listed.input_file_id == file_id:
                    return listed.id
                if listed.created_at < uploaded_at - CLOCK_SLACK_SECONDS:
                    break
        return None

    def queued_beside(self, refused: Batch) -> list[str]:
        """The ids of the batches that still fill its queue, whoever sent them. Each model has a queue of its own."""
        queued = []
        with _sorting_errors():
            for listed in self._client.batches.list(limit=100):
                if listed.created_at < refused.created_at - 2 * LONGEST_QUEUED_SECONDS:
                    break
                is_for_another_model = listed.model and refused.model and listed.model != refused.model
                if listed.status not in ENDED and not is_for_another_model:
                    queued.append(listed.id)
        return queued

    def status(self, batch_id: str) -> Batch:
        with _sorting_errors():
            found = self._client.batches.retrieve(batch_id)
        if not getattr(found, "status", None):
            raise Transient(NOT_THE_API)
        return found

    def results(self, file_id: str) -> list[dict[str, Any]]:
        """The lines that can be read. A broken one must not cost the answers around it."""
        with _sorting_errors():
            content = self._client.files.content(file_id).content
        results = [result for result in map(_result_in, content.splitlines()) if result]
        if not results and content.lstrip().startswith(b"<"):  # a proxy's page: the file itself may be whole
            raise Transient(NOT_THE_API)
        return results

    def delete(self, file_id: str) -> None:
        """What stays behind costs nothing, and expires by itself."""
        with suppress(openai.OpenAIError):
            self._client.files.delete(file_id)


def _result_in(line: bytes) -> dict[str, Any] | None:
    try:
        result = json.loads(line, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    return result if isinstance(result, dict) and isinstance(result.get("custom_id"), str) else None


@contextmanager
def _sorting_errors() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        if error.status_code in (404, 405, 501):
            raise BatchNotFound(f"{error.request.url} answers {error.status_code}.") from None
        from_error(error.status_code, error.response.text, error.response.headers)
        raise UserError(f"The Batch API refused: {error.response.text}") from None
    except openai.APIConnectionError as error:
        raise connection_failure(error.__cause__, str(error.request.url)) from None
    except (AttributeError, json.JSONDecodeError):  # the SDK passes a proxy's page on as it is
        raise Transient(NOT_THE_API) from None
