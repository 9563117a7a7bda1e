"""What the providers behind an API share."""

import base64
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from worldgauge.judge.attachments import Blob
from worldgauge.judge.failures import Transient, from_error
from worldgauge.judge.providers.connection import connection_failure
from worldgauge.judge.providers.streams import is_stream, joined
from worldgauge.judge.query import NO_TOKENS, Reply
from worldgauge.judge.tokens import tokens_in


def base64_of(blob: Blob) -> str:
    return base64.b64encode(blob.data).decode()


def data_url(blob: Blob) -> str:
    return f"data:{blob.mime};base64,{base64_of(blob)}"


def without_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def read_body(text: str, headers: Mapping[str, str], read: Callable[[Any], Reply]) -> Reply:
    """A 200 can hold an error, a proxy's page or half a document. None of those is the judge's text."""
    tokens = NO_TOKENS
    try:
        body = joined(text) if is_stream(text) else json.loads(text, parse_constant=str)
        tokens = tokens_in(body)
        if error := body.get("error"):
            reply = from_error(error.get("code") if isinstance(error, dict) else None, error, headers)
        else:
            reply = read(body)
        if not all(isinstance(each, str) for each in (reply.text, reply.reasoning, reply.model)):
            raise TypeError
    except Transient as error:
        raise Transient(str(error), error.wait, error.may_be_billed or tokens != NO_TOKENS, tokens) from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Transient(f"a 200 reply with no answer in it: {text}", may_be_billed=True, tokens=tokens) from None
    return replace(reply, input_tokens=tokens.input, output_tokens=tokens.output)


def through_sdk(sdk: Any, send: Callable[[], Any], read: Callable[[Any], Reply]) -> Reply:
    """The OpenAI and Anthropic SDKs have the same shape: `send` returns a raw response."""
    try:
        response = send().http_response
    except sdk.APIStatusError as error:
        return from_error(error.status_code, error.response.text, error.response.headers)
    except sdk.APIConnectionError as error:
        raise connection_failure(error.__cause__, str(error.request.url)) from None
    return read_body(response.text, response.headers, read)
