"""What the providers behind an API share."""

import base64
import json
from collections.abc import Callable, Mapping
from typing import Any

from worldgauge.judge.attachments import Blob
from worldgauge.judge.failures import Transient, from_error
from worldgauge.judge.providers.connection import connection_failure
from worldgauge.judge.query import Reply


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
        if not all(isinstance(each, str) for each in (reply.text, reply.reasoning, reply.model)):
            raise TypeError
        if not all(count is None or _is_count(count) for count in (reply.input_tokens, reply.output_tokens)):
            raise TypeError
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Transient(f"a 200 reply with no answer in it: {text}", may_be_billed=True) from None
    return reply


def through_sdk(sdk: Any, send: Callable[[], Any], read: Callable[[Any], Reply]) -> Reply:
    """The OpenAI and Anthropic SDKs have the same shape: `send` returns a raw response."""
    try:
        response = send().http_response
    except sdk.APIStatusError as error:
        return from_error(error.status_code, error.response.text, error.response.headers)
    except sdk.APIConnectionError as error:
        raise connection_failure(error.__cause__, str(error.request.url)) from None
    return read_body(response.text, response.headers, read)


def _is_count(value: object) -> bool:
    return isinstance(value, int) and value >= 0
