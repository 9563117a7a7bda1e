"""Anthropic's Messages API."""

from typing import Any

import anthropic

from worldgauge.judge.attachments import Blob
from worldgauge.judge.credentials import api_key
from worldgauge.judge.providers.connection import base64_of, http_client, through_sdk, without_nulls
from worldgauge.judge.query import Reply, Request
from worldgauge.judge.responses import finish_of, finish_word
from worldgauge.settings.judge import JudgeSettings

LONGEST_REPLY_TOKENS = 16_384  # where a protocol has no cap, since this API needs one


class Provider:
    def __init__(self, judge: JudgeSettings) -> None:
        url = judge.url.removesuffix("/v1")  # the SDK adds it
        client = anthropic.Anthropic(
            api_key=api_key(judge), base_url=url, max_retries=0, http_client=http_client(judge)
        )
        self._judge, self._create = judge, client.messages.with_raw_response.create

    def send(self, request: Request, pieces: list[str | Blob]) -> Reply:
        messages = [{"role": "user", "content": [_content(piece) for piece in pieces]}]
        fields = {"messages": messages, "temperature": request.sampling.temperature, "system": request.system or None}
        body = without_nulls(fields | self._judge.extra_body)
        cap = request.sampling.max_tokens or LONGEST_REPLY_TOKENS
        options: Any = {"model": request.model, "max_tokens": cap, "messages": []}
        options |= {"extra_body": body, "timeout": self._judge.timeout_seconds}
        return through_sdk(anthropic, lambda: self._create(**options), _read)


def _content(piece: str | Blob) -> dict[str, Any]:
    if isinstance(piece, str):
        return {"type": "text", "text": piece}
    return {"type": "image", "source": {"type": "base64", "media_type": piece.mime, "data": base64_of(piece)}}


def _read(body: Any) -> Reply:
    return Reply(
        text="".join(block["text"] for block in body["content"] if block["type"] == "text"),
        finish=finish_of(finish_word(body)),
        reasoning="\n".join(block["thinking"] for block in body["content"] if block["type"] == "thinking"),
        model=body.get("model") or "",
        raw=body,
    )
