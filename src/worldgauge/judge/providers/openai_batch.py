"""The calls of the Batch API. Each raises as a live request would, and none retries."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import openai
from openai.types import Batch

from worldgauge.errors import UserError
from worldgauge.judge.batch import ENDED, NotThere
from worldgauge.judge.providers.connection import connection_failure
from worldgauge.judge.providers.openai_api import openai_client
from worldgauge.judge.responses import Transient, from_error
from worldgauge.settings.judge import JudgeSettings

LARGEST_RESULTS_MB = 4000
CLOCK_SLACK_SECONDS = 24 * 3600
LONGEST_QUEUED_SECONDS = 24 * 3600
NOT_THE_API = "a 200 reply that is not the Batch API's"


class BatchService:
    def __init__(self, judge: JudgeSettings, path: Any) -> None:
        self._client, self._path = openai_client(judge, LARGEST_RESULTS_MB), path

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
            raise NotThere(f"{error.request.url} answers {error.status_code}.") from None
        from_error(error.status_code, error.response.text, error.response.headers)
        raise UserError(f"The Batch API refused: {error.response.text}") from None
    except openai.APIConnectionError as error:
        raise connection_failure(error.__cause__, str(error.request.url)) from None
    except (AttributeError, json.JSONDecodeError):  # the SDK passes a proxy's page on as it is
        raise Transient(NOT_THE_API) from None
