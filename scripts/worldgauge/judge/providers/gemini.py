"""Gemini's native API, which takes video."""

import hashlib
import io
import re
import threading
import time
from typing import Any

import httpx2
from google import genai
from google.genai import errors, types

from worldgauge.errors import ClipError
from worldgauge.judge.attachments import Blob
from worldgauge.judge.failures import Transient, from_error
from worldgauge.judge.providers.service import api_key, finish_of, read_body, without_nulls
from worldgauge.judge.query import Reply, Request
from worldgauge.settings.judge import JudgeSettings

INLINE_BYTES = 6 * 2**20  # two videos of this size stay under 20 MB in base64
UPLOAD_LIFE_SECONDS = 40 * 3600  # the service keeps a file for 48 hours
BLOCKS = {"SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY", "MODEL_ARMOR"}


class Provider:
    def __init__(self, judge: JudgeSettings) -> None:
        options = types.HttpOptions(
            base_url=re.sub(r"/v1beta$", "", judge.url),
            timeout=int(judge.timeout_seconds * 1000),
            httpx_client=httpx2.Client(),
        )
        self._judge, self._client = judge, genai.Client(api_key=api_key(judge), vertexai=False, http_options=options)
        self._uploads: dict[str, tuple[float, str]] = {}
        self._uploading = threading.Lock()

    def send(self, request: Request, pieces: list[str | Blob]) -> Reply:
        config = types.GenerateContentConfig(
            max_output_tokens=request.sampling.max_tokens,
            temperature=request.sampling.temperature,
            top_p=request.sampling.top_p,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            http_options=types.HttpOptions(extra_body=without_nulls(self._judge.extra_body) or None),
            should_return_http_response=True,
        )
        try:
            content = types.Content(role="user", parts=[self._part(piece) for piece in pieces])
            response = self._client.models.generate_content(model=request.model, contents=content, config=config)
        except errors.APIError as error:
            return from_error(error.code, error.details, getattr(error.response, "headers", {}))
        except (httpx2.HTTPError, errors.UnknownApiResponseError) as error:
            raise Transient(f"{type(error).__name__}: {error}") from None
        assert response.sdk_http_response
        return read_body(response.sdk_http_response.body or "", response.sdk_http_response.headers or {}, _read)

    def _part(self, piece: str | Blob) -> types.Part:
        if isinstance(piece, str):
            return types.Part(text=piece)
        rate = types.VideoMetadata(fps=piece.fps) if piece.fps else None
        if piece.is_video and len(piece.data) > INLINE_BYTES:
            uploaded = types.FileData(file_uri=self._uploaded(piece), mime_type=piece.mime)
            return types.Part(file_data=uploaded, video_metadata=rate)
        return types.Part(inline_data=types.Blob(data=piece.data, mime_type=piece.mime), video_metadata=rate)

    def _uploaded(self, blob: Blob) -> str:
        key = hashlib.sha256(blob.data).hexdigest()
        with self._uploading:
            if self._uploads.get(key, (0.0, ""))[0] < time.time():
                self._uploads[key] = (time.time() + UPLOAD_LIFE_SECONDS, self._upload(blob))
            return self._uploads[key][1]

    def _upload(self, blob: Blob) -> str:
        file = self._client.files.upload(file=io.BytesIO(blob.data), config={"mime_type": blob.mime})
        deadline = time.monotonic() + self._judge.timeout_seconds
        while file.state == types.FileState.PROCESSING:
            if time.monotonic() > deadline:
                raise Transient("an uploaded video is still being processed")
            time.sleep(1)
            file = self._client.files.get(name=file.name or "")
        if file.state != types.FileState.ACTIVE or not file.uri:
            raise ClipError(f"Gemini could not process the video: {file.error}")
        return file.uri


def _read(body: Any) -> Reply:
    usage, is_blocked = body.get("usageMetadata") or {}, (body.get("promptFeedback") or {}).get("blockReason")
    candidate = {} if is_blocked else body["candidates"][0]
    parts, finish = (candidate.get("content") or {}).get("parts") or [], candidate.get("finishReason")
    written = [usage.get("candidatesTokenCount"), usage.get("thoughtsTokenCount")]
    return Reply(
        text="".join(part.get("text", "") for part in parts if not part.get("thought")),
        finish=finish_of(bool(is_blocked) or finish in BLOCKS, finish == "MAX_TOKENS"),
        reasoning="\n".join(part.get("text", "") for part in parts if part.get("thought")),
        model=body.get("modelVersion") or "",
        input_tokens=usage.get("promptTokenCount"),
        output_tokens=sum(filter(None, written)) if usage else None,
        raw=body,
    )
