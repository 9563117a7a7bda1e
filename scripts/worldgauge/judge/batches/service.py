"""The calls of the Batch API. Each raises as a live request would, and none retries."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import openai
from openai.types import Batch

from worldgauge.errors import UserError
from worldgauge.judge.batches.records import SentBatch
from worldgauge.judge.failures import Transient, from_error
from worldgauge.judge.providers.connection import connection_failure
from worldgauge.judge.providers.openai_chat import openai_client
from worldgauge.settings.judge import JudgeSettings

LARGEST_RESULTS_MB = 4000
CLOCK_SLACK_SECONDS = 24 * 3600
NOT_THE_API = "a 200 reply that is not the Batch API's"


class NotThere(UserError):
    """The service has no such batch or file, or no Batch API."""


class BatchService:
    def __init__(self, judge: JudgeSettings, path: Any) -> None:
        self._client, self._path = openai_client(judge, LARGEST_RESULTS_MB), path

    def upload(self, file: Path) -> str:
        with _sorting_errors():
            return self._client.files.create(file=file, purpose="batch").id

    def create(self, batch: SentBatch) -> str:
        with _sorting_errors():
            made = self._client.batches.create(
                input_file_id=batch.file_id, endpoint=self._path, completion_window="24h"
            )
            return made.id

    def find(self, batch: SentBatch) -> str | None:
        """For a batch whose id never arrived. The service lists the newest first."""
        with _sorting_errors():
            for listed in self._client.batches.list(limit=100):
                if listed.input_file_id == batch.file_id:
                    return listed.id
                if listed.created_at < batch.uploaded_at - CLOCK_SLACK_SECONDS:
                    break
        return None

    def status(self, batch: SentBatch) -> Batch:
        with _sorting_errors():
            found = self._client.batches.retrieve(batch.batch_id)
        if not getattr(found, "status", None):
            raise Transient(NOT_THE_API)
        return found

    def results(self, file_id: str) -> list[dict[str, Any]]:
        with _sorting_errors():
            content = self._client.files.content(file_id).content
        try:
            lines = [json.loads(line, parse_constant=str) for line in content.splitlines() if line.strip()]
            return [dict(line, custom_id=line["custom_id"]) for line in lines]
        except (ValueError, LookupError, TypeError):
            raise Transient(f"the batch's file {file_id} did not arrive whole") from None

    def delete(self, file_id: str) -> None:
        """What stays behind costs nothing, and expires by itself."""
        with suppress(openai.OpenAIError):
            self._client.files.delete(file_id)


@contextmanager
def _sorting_errors() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        if error.status_code in (404, 405, 501):
            raise NotThere(f"{error.request.url} answers {error.status_code}.") from None
        from_error(error.status_code, error.response.text, error.response.headers)
        raise UserError(f"The Batch API refused: {error.response.text}") from None
    except openai.APIConnectionError as error:
        raise connection_failure(error.__cause__, str(error.request.url)) from None
    except (AttributeError, json.JSONDecodeError):  # the SDK passes a proxy's page on as it is
        raise Transient(NOT_THE_API) from None
