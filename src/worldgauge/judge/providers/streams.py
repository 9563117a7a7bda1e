"""Joins the events of a server that streams, unasked, into the document that it would otherwise have sent."""

import json
import re
from typing import Any

from worldgauge.errors import UserError

TEXT_FIELDS = ("content", "refusal", "reasoning", "reasoning_content")
LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
OTHER_API = re.compile(r'"(message_start|content_block_delta|candidates)"')


def is_stream(text: str) -> bool:
    return bool(re.match(r"\s*(data|event|id|retry)?:", text))


def joined(text: str) -> Any:
    """Raises ValueError for a stream that broke off."""
    lines = [line.strip() for line in re.findall(r"^data:(.*)", text, re.MULTILINE)]
    events = [json.loads(line, parse_constant=str) for line in lines if line not in ("", "[DONE]")]
    for event in events:
        if event.get("type") in LAST_EVENTS:
            return event["response"]
        if event.get("error"):
            return event
    if any(event.get("choices") for event in events):
        return _chat_completion(events, is_done="[DONE]" in lines)
    if OTHER_API.search(text):
        raise UserError(
            "The server answers by streaming, unasked. That is read only for the providers openai and "
            "openai-responses: use one of those, or switch streaming off in the server."
        )
    raise ValueError


def _chat_completion(events: list[dict[str, Any]], is_done: bool) -> dict[str, Any]:
    choices = [choice for event in events for choice in event.get("choices") or [] if not choice.get("index")]
    pieces = [choice.get("delta") or choice.get("message") or {} for choice in choices]
    last = _last_values(choices)
    if not (is_done or last.get("finish_reason")):
        raise ValueError
    message = {name: "".join(piece.get(name) or "" for piece in pieces) for name in TEXT_FIELDS}
    choice = {"message": message, "finish_reason": last.get("finish_reason"), "error": last.get("error")}
    return _last_values(events) | {"choices": [choice]}


def _last_values(documents: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: value for document in documents for name, value in document.items() if value}
