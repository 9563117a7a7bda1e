"""Anthropic's Messages API."""

from typing import Any

import anthropic

from worldgauge.judge.attachments import Blob
from worldgauge.judge.credentials import api_key
from worldgauge.judge.prompt_cache import shared_pieces
from worldgauge.judge.providers import Provider
from worldgauge.judge.providers.connection import http_client, post_json, without_nulls
from worldgauge.judge.query import Reply, Request
from worldgauge.judge.responses import finish_of, finish_word
from worldgauge.settings.judge import JudgeSettings

LONGEST_REPLY_TOKENS = 16_384  # where a protocol has no cap, since this API needs one


class AnthropicProvider(Provider):
    def __init__(self, judge: JudgeSettings) -> None:
        self._judge = judge
        self._client = anthropic.Anthropic(
            api_key=api_key(judge),
            base_url=judge.url.removesuffix("/v1"),
            max_retries=0,
            http_client=http_client(judge),
        )

    def send(self, request: Request, pieces: list[str | Blob]) -> Reply:
        content = [_content(piece) for piece in pieces]
        if request.shared_parts:  # a write costs extra, so only what will be read is marked
            content[shared_pieces(request) - 1]["cache_control"] = {"type": "ephemeral"}
        required = {
            "max_tokens": request.sampling.max_tokens or LONGEST_REPLY_TOKENS,
            "messages": [{"role": "user", "content": content}],
            "model": request.model,
        }
        optional = {"temperature": request.sampling.temperature, "system": request.system or None}
        body = required | without_nulls(optional | self._judge.extra_body)
        return post_json(anthropic, self._client, "/v1/messages", body, _read, timeout=self._judge.timeout_seconds)


def _content(piece: str | Blob) -> dict[str, Any]:
    if isinstance(piece, str):
        return {"type": "text", "text": piece}
    return {"type": "image", "source": {"type": "base64", "media_type": piece.mime, "data": piece.base64}}


def _read(body: Any) -> Reply:
    return Reply(
        text="".join(block["text"] for block in body["content"] if block["type"] == "text"),
        finish=finish_of(finish_word(body)),
        reasoning="\n".join(block["thinking"] for block in body["content"] if block["type"] == "thinking"),
        model=body.get("model") or "",
        raw=body,
    )
