"""Gemini's native API, which takes video."""

import hashlib
import io
import logging
import re
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2
from google import genai
from google.genai import errors, types

from worldgauge.errors import ClipError
from worldgauge.judge.attachments import Blob
from worldgauge.judge.credentials import api_key
from worldgauge.judge.providers import Provider
from worldgauge.judge.providers.connection import connection_failure, http_client, without_nulls
from worldgauge.judge.query import Reply, Request
from worldgauge.judge.responses import Transient, finish_of, finish_word, from_error, read_body
from worldgauge.settings.judge import JudgeSettings

log = logging.getLogger(__name__)

INLINE_BYTES = 6 * 2**20  # two videos of this size stay under 20 MB in base64
LIFE_SECONDS = 40 * 3600  # the service keeps a file for 48 hours
MOST_IDLE = 8  # uploads that are kept for the next question about them


class GeminiProvider(Provider):
    def __init__(self, judge: JudgeSettings) -> None:
        options = types.HttpOptions(
            base_url=re.sub(r"/v1beta$", "", judge.url),
            timeout=int(judge.timeout_seconds * 1000),
            httpx_client=http_client(judge),
            httpx_async_client=httpx2.AsyncClient(trust_env=False),  # unused, but the SDK's own would read the proxies
        )
        self._judge, self._client = judge, genai.Client(api_key=api_key(judge), vertexai=False, http_options=options)
        self._uploads = _Uploads(self._client, judge.timeout_seconds)

    def send(self, request: Request, pieces: list[str | Blob]) -> Reply:
        config = types.GenerateContentConfig(
            max_output_tokens=request.sampling.max_tokens or None,
            response_mime_type=None if request.json_schema is None else "application/json",
            response_json_schema=request.json_schema or None,
            temperature=request.sampling.temperature,
            system_instruction=request.system or None,
            top_p=request.sampling.top_p,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            http_options=types.HttpOptions(extra_body=without_nulls(self._judge.extra_body) or None),
            should_return_http_response=True,
        )
        try:
            with ExitStack() as in_use:
                content = types.Content(role="user", parts=[self._part(piece, in_use) for piece in pieces])
                response = self._client.models.generate_content(model=request.model, contents=content, config=config)
        except errors.APIError as error:
            return from_error(error.code, error.details, getattr(error.response, "headers", {}))
        except (httpx2.HTTPError, errors.UnknownApiResponseError) as error:
            raise connection_failure(error, self._judge.url) from None
        assert response.sdk_http_response
        return read_body(response.sdk_http_response.body or "", response.sdk_http_response.headers or {}, _read)

    def close(self) -> None:
        self._uploads.delete_idle()

    def _part(self, piece: str | Blob, in_use: ExitStack) -> types.Part:
        if isinstance(piece, str):
            return types.Part(text=piece)
        if piece.url:
            return types.Part(file_data=types.FileData(file_uri=piece.url))
        rate = types.VideoMetadata(fps=piece.fps) if piece.fps else None
        if piece.is_video and len(piece.data) > INLINE_BYTES:
            uri = in_use.enter_context(self._uploads.uri_of(piece))
            return types.Part(file_data=types.FileData(file_uri=uri, mime_type=piece.mime), video_metadata=rate)
        return types.Part(inline_data=types.Blob(data=piece.data, mime_type=piece.mime), video_metadata=rate)


def _read(body: Any) -> Reply:
    is_blocked = (body.get("promptFeedback") or {}).get("blockReason")
    candidate = {} if is_blocked else body["candidates"][0]
    parts = (candidate.get("content") or {}).get("parts") or []
    return Reply(
        text="".join(part.get("text", "") for part in parts if not part.get("thought")),
        finish="refusal" if is_blocked else finish_of(finish_word(body)),
        reasoning="\n".join(part.get("text", "") for part in parts if part.get("thought")),
        model=body.get("modelVersion") or "",
        raw=body,
    )


@dataclass
class _Upload:
    lock: threading.Lock = field(default_factory=threading.Lock)
    users: int = 0
    file: types.File | None = None
    expires: float = 0.0


class _Uploads:
    """Videos that are too large to send inline. Each is uploaded once for the questions about it, then deleted."""

    def __init__(self, client: genai.Client, timeout_seconds: float) -> None:
        self._client, self._timeout_seconds = client, timeout_seconds
        self._uploads: OrderedDict[str, _Upload] = OrderedDict()  # the last used comes last
        self._lock = threading.Lock()

    @contextmanager
    def uri_of(self, blob: Blob) -> Iterator[str]:
        key = hashlib.sha256(blob.data).hexdigest()
        with self._lock:
            upload = self._uploads.setdefault(key, _Upload())
            upload.users += 1
        try:
            with upload.lock:
                if upload.file is None or upload.expires < time.time():
                    self._delete(upload.file)
                    upload.file = None
                    upload.file, upload.expires = self._upload(blob), time.time() + LIFE_SECONDS
            yield upload.file.uri or ""
        finally:
            with self._lock:
                upload.users -= 1
                self._uploads.move_to_end(key)
            self.delete_idle(keep=MOST_IDLE)

    def delete_idle(self, keep: int = 0) -> None:
        with self._lock:
            idle = [key for key, upload in self._uploads.items() if not upload.users]
            oldest = [self._uploads.pop(key) for key in idle[: max(0, len(idle) - keep)]]
        for upload in oldest:
            self._delete(upload.file)

    def _upload(self, blob: Blob) -> types.File:
        file = self._client.files.upload(file=io.BytesIO(blob.data), config={"mime_type": blob.mime})
        try:
            return self._once_processed(file)
        except Exception:
            self._delete(file)
            raise

    def _once_processed(self, file: types.File) -> types.File:
        deadline = time.monotonic() + self._timeout_seconds
        while file.state == types.FileState.PROCESSING:
            if time.monotonic() > deadline:
                raise Transient("an uploaded video is still being processed")
            time.sleep(1)
            file = self._client.files.get(name=file.name or "")
        if file.state != types.FileState.ACTIVE or not file.uri:
            raise ClipError(f"Gemini could not process the video: {file.error}")
        return file

    def _delete(self, file: types.File | None) -> None:
        if file is None or not file.name:
            return
        try:
            self._client.files.delete(name=file.name)
        except (errors.APIError, errors.UnknownApiResponseError, httpx2.HTTPError) as error:
            log.warning("Gemini did not delete %s (%s). It expires in 48 hours.", file.name, type(error).__name__)
