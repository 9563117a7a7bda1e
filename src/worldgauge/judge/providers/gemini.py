"""Gemini's native API, which takes video."""

import re
from contextlib import ExitStack
from typing import Any

import httpx2
from google import genai
from google.genai import errors, types

from worldgauge.judge.attachments import Blob
from worldgauge.judge.credentials import api_key
from worldgauge.judge.endings import finish_of, finish_word
from worldgauge.judge.failures import from_error
from worldgauge.judge.providers.connection import connection_failure, http_client
from worldgauge.judge.providers.gemini_files import Uploads
from worldgauge.judge.providers.service import read_body, without_nulls
from worldgauge.judge.query import Reply, Request
from worldgauge.settings.judge import JudgeSettings

INLINE_BYTES = 6 * 2**20  # two videos of this size stay under 20 MB in base64


class Provider:
    def __init__(self, judge: JudgeSettings) -> None:
        options = types.HttpOptions(
            base_url=re.sub(r"/v1beta$", "", judge.url),
            timeout=int(judge.timeout_seconds * 1000),
            httpx_client=http_client(judge),
            httpx_async_client=httpx2.AsyncClient(trust_env=False),  # unused, but the SDK's own would read the proxies
        )
        self._judge, self._client = judge, genai.Client(api_key=api_key(judge), vertexai=False, http_options=options)
        self._uploads = Uploads(self._client, judge.timeout_seconds)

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
