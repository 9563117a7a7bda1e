"""What the providers behind an API share."""

import base64
import json
import os
from collections.abc import Callable, Mapping
from typing import Any, Literal

from worldgauge.errors import UserError
from worldgauge.judge.attachments import Blob
from worldgauge.judge.failures import Transient, from_error
from worldgauge.judge.query import Reply
from worldgauge.settings.judge import OWN_URLS, JudgeSettings

KEY_VARIABLES = {"gemini": "GEMINI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
NO_KEY = "EMPTY"  # the SDKs insist on one, though a local server may need none


def key_variable(judge: JudgeSettings) -> str:
    return judge.api_key_env or KEY_VARIABLES.get(judge.provider, "OPENAI_API_KEY")


def api_key(judge: JudgeSettings) -> str:
    key = os.environ.get(key_variable(judge), "").strip()
    if not key and judge.url in OWN_URLS.values():
        raise UserError(f"The {judge.provider} judge needs a key. Set the variable {key_variable(judge)}.")
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"{key_variable(judge)} holds characters that no key has. Copy the key again.")
    return key or NO_KEY


def base64_of(blob: Blob) -> str:
    return base64.b64encode(blob.data).decode()


def data_url(blob: Blob) -> str:
    return f"data:{blob.mime};base64,{base64_of(blob)}"


def without_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def read_body(text: str, headers: Mapping[str, str], read: Callable[[Any], Reply]) -> Reply:
    """A 200 can hold an error, a proxy's page or half a document. None of those is the judge's text."""
    try:
        body = json.loads(text, parse_constant=str)
        if error := body.get("error"):
            return from_error(error.get("code") if isinstance(error, dict) else None, error, headers)
        reply = read(body)
        if not isinstance(reply.text, str) or not isinstance(reply.input_tokens, int | None):
            raise TypeError
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Transient(f"a 200 reply with no answer in it: {text}") from None
    return reply


def through_sdk(sdk: Any, send: Callable[[], Any], read: Callable[[Any], Reply]) -> Reply:
    """The OpenAI and Anthropic SDKs have the same shape: `send` returns a raw response."""
    try:
        response = send().http_response
    except sdk.APIStatusError as error:
        return from_error(error.status_code, error.response.text, error.response.headers)
    except sdk.APIConnectionError as error:
        raise Transient(f"{error} {error.__cause__ or ''} Is the judge running at {error.request.url}?") from None
    return read_body(response.text, response.headers, read)


def finish_of(is_refused: bool, is_cut_off: bool) -> Literal["stop", "length", "refusal"]:
    return "refusal" if is_refused else "length" if is_cut_off else "stop"
