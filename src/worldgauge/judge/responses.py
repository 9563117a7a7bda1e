"""Reads what a service sends back: an error or a reply, how the reply ended, and the tokens that it reports.

Servers that claim one API differ in all of these. A stored answer keeps the service's own document, so that its end and
its tokens are read afresh as well.
"""

import json
import math
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any

from worldgauge.errors import UserError
from worldgauge.judge.query import NO_TOKENS, Finish, Reply, Tokens

# How a reply ends, in the words of chat servers, Anthropic and Gemini. Some servers send none for a normal end.
NORMAL = {"", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "completed", "complete"}
CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded", "incomplete"}
REFUSED = {"refusal", "content_filter", "content_filtered", "sensitive", "safety", "recitation", "blocklist"}
REFUSED |= {"prohibited_content", "spii", "image_safety", "model_armor"}
# How services and gateways name a filter on content, in an error or in place of one of those words.
BLOCKED = re.compile(
    r"content[ _-]?(management[ _])?(filter|policy|safety|blocked|exists risk)|(bio|cyber|safety|usage)[ _]polic"
    r"|policy[ _]?violation|invalid_prompt|moderation|data_inspection_failed|guardrail|safety[ _](system|filter|check)"
    r"|flagged[ _](input|as|by|for)|(was|been) flagged|(blocked|filtered|rejected)\b[^.]{0,40}\b(safety|harmful)"
    r"|(prohibited|inappropriate|sensitive|unsafe|harmful)[ _]?content",
    re.IGNORECASE,
)

# By error code, not by wording: Gemini words a passing throttle like an empty account.
NO_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_exceeded|billing_error"
    r"|credit balance is too low|quotaId\W+\w*PerDay"
)
# A filter that is down, or an account that is closed, says nothing about the item.
NOT_THE_ITEM = re.compile(r"unavailable|timed out|content_filter_error|suspended|deactivated|terminated|banned", re.I)
REFUSAL_CODES = (None, 400, 403, 406, 422, 446, 451)
NEEDS_RESPONSES = re.compile(r"only supported in v1/responses|not a chat model")
NO_SUCH_MODEL = re.compile(r"model_not_found|model_deprecated")
# A gateway gave up waiting, or lost the reply, while the model behind it may have gone on.
LOST_REPLY_CODES = (None, 408, 502, 504, 520, 524)
PARAMETER_REMEDIES = {
    r"\bstream": "If this server works only by streaming, set judge.extra_body: {stream: true}.",
    "temperature|top_p": "Set judge.temperature: omit.",
    r"max_(completion_|output_)?tokens": "Lower judge.max_tokens, or set judge.max_tokens_field.",
    "mm_processor": (
        "This server takes the video's rate from its command alone. Start vLLM with --media-io-kwargs "
        """'{"video": {"fps": 4}}', or with your own rate; with judge.base_url, also leave judge.fps unset."""
    ),
    r"at most \d+ (image|video)": "Raise the server's --limit-mm-per-prompt, or leave that flag out.",
    "video": "Set judge.media: frames.",
    "image|context|too large|too long": "Lower judge.max_frames or judge.max_side.",
}

# The names that servers give to counts of tokens.
INPUT = ("prompt_tokens", "input_tokens", "promptTokenCount")
OUTPUT = ("completion_tokens", "output_tokens", "candidatesTokenCount")
TOTAL = ("total_tokens", "totalTokenCount")
# These lie within the two counts above on some servers, and beside them on others.
MORE_INPUT = ("cache_read_input_tokens", "cache_creation_input_tokens", "cached_tokens", "toolUsePromptTokenCount")
CACHE_READS = ("cached_tokens", "cache_read_input_tokens", "cachedContentTokenCount", "prompt_cache_hit_tokens")
CACHE_WRITES = ("cache_write_tokens", "cache_creation_input_tokens")
INPUT_DETAILS = ("prompt_tokens_details", "input_tokens_details")
MORE_OUTPUT = ("reasoning_tokens", "thinking_tokens", "thoughtsTokenCount")

# For streams.
STREAM = re.compile(r"\s*(data|event|id|retry)?:")
TEXT_FIELDS = ("content", "refusal", "reasoning", "reasoning_content")
LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
OTHER_API = re.compile(r'"(message_start|content_block_delta|candidates)"')


class Transient(Exception):
    """Worth sending again, after `wait` seconds at least. `tokens` are those that the failed reply reported."""

    def __init__(
        self, message: str, wait: float = 0.0, may_be_billed: bool = False, tokens: Tokens = NO_TOKENS
    ) -> None:
        super().__init__(message)
        self.wait, self.may_be_billed, self.tokens = wait, may_be_billed, tokens


class Unusable(UserError):
    """The judge would fail in this way for any item."""


class Rejected(UserError):
    """The service will not take this request as it is."""


def read_body(text: str, headers: Mapping[str, str], read: Callable[[Any], Reply]) -> Reply:
    """Reads the body of a 200 with a provider's `read`.

    It can hold an error, a proxy's page or half a document. None of those is the judge's text.
    """
    tokens = NO_TOKENS
    try:
        body = _joined_stream(text) if STREAM.match(text) else json.loads(text, parse_constant=str)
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


def from_error(status: object, body: object, headers: Mapping[str, str]) -> Reply:
    """Returns a refusal, or raises. `status` is the HTTP status, or the code of an error inside a 200."""
    text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
    code = int(str(status)) if str(status).isdigit() else None
    said, wait = f"{f'HTTP {code}' if code else 'an error in a 200 reply'}: {text}", _retry_after(headers, text)
    if re.search("FileStorageBytes|file_storage_bytes", text):
        raise Unusable(
            "The project's 20 GB quota for files uploaded to Gemini (FileStorageBytesPerProject) is full. Delete "
            f"files there, or wait: each expires after 48 hours.\n{said}"
        )
    if code == 407:
        raise Unusable(f"The proxy refused the request, for lack of a login.\n{said}")
    if NO_QUOTA.search(text) or (code == 402 and not wait):
        raise Unusable(f"The judge's account is out of quota. Add credit or wait for it to renew, then rerun.\n{said}")
    is_passed_on = code == 500 and re.search("violation|blocked", text, re.IGNORECASE)  # as some gateways do
    if (code in REFUSAL_CODES or is_passed_on) and BLOCKED.search(text) and not NOT_THE_ITEM.search(text):
        return Reply("", "refusal", raw=body)
    if code in (401, 403) or re.search("API_KEY_INVALID|invalid_api_key", text):
        raise Unusable(
            "The judge refused the key. Check that the variable in judge.api_key_env is set, and right. Without "
            f"api_key_env beside it, a base_url gets no key.\n{said}"
        )
    if code is None or not 300 <= code < 500 or code in (402, 408, 409, 425, 429):
        raise Transient(said, wait, may_be_billed=code in LOST_REPLY_CODES)
    if NEEDS_RESPONSES.search(text):
        remedy = "This model exists only for provider: openai-responses."
    elif code in (404, 410) or NO_SUCH_MODEL.search(text):
        remedy = "The model may be retired or misspelt: set judge.model to one that is served, and check base_url."
    elif code == 405 or code < 400:
        remedy = "Check judge.base_url."
    else:
        remedies = (remedy for words, remedy in PARAMETER_REMEDIES.items() if re.search(words, text, re.IGNORECASE))
        remedy = next(remedies, "Check judge.model and judge.extra_body.")
        raise Rejected(f"The judge rejected the request. {remedy}\n{said}")
    raise Unusable(f"The judge rejected the request. {remedy}\n{said}")


def finish_of(word: str) -> Finish:
    """Any word that is not known to mean a normal end leaves the text a fragment."""
    word = word.casefold()
    if word in NORMAL:
        return "stop"
    if word in CUT_OFF:
        return "length"
    return "refusal" if word in REFUSED or BLOCKED.search(word) else "interrupted"


def finish_word(body: Any) -> str:
    """The service's own word for the end. The embedded judge has none."""
    if not isinstance(body, dict):
        return ""
    if body.get("choices"):
        return str(body["choices"][0].get("finish_reason") or "")
    if body.get("candidates"):
        return str(body["candidates"][0].get("finishReason") or "")
    if "output" in body:
        return _responses_word(body)
    return str(body.get("stop_reason") or "")


def tokens_in(body: Any) -> Tokens:
    """Every token that a document reports, under any of the names that servers use."""
    usage = _usage_in(body)
    read, written, total = (_count(usage, names) for names in (INPUT, OUTPUT, TOTAL))
    is_all_within = total == (read or 0) + (written or 0)
    read = _with_the_rest(usage, read, MORE_INPUT, INPUT_DETAILS, is_all_within)
    written = _with_the_rest(
        usage, written, MORE_OUTPUT, ("completion_tokens_details", "output_tokens_details"), is_all_within
    )
    if total and not read and written is not None and total > written:
        return Tokens(total - written, written)
    if total and total >= (read or 0) + (written or 0):  # what only the total shows counts as output, the dearer
        return Tokens(read, total - (read or 0))
    return Tokens(read, written)


def cache_tokens_in(body: Any) -> tuple[int, int]:
    """Of a document's input tokens: those that were read from the prompt cache, and those that were written to it."""
    usage = _usage_in(body)
    places = [usage, *(usage.get(name) for name in INPUT_DETAILS)]
    read, written = (max(_count(place, names) or 0 for place in places) for names in (CACHE_READS, CACHE_WRITES))
    return read, written


def _usage_in(body: Any) -> dict[str, Any]:
    usage = (body.get("usage") or body.get("usageMetadata")) if isinstance(body, dict) else None
    return usage if isinstance(usage, dict) else {}


def _retry_after(headers: Mapping[str, str], body: str) -> float:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value := headers.get(name, "").strip()):
            return float(value) * seconds
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    delay = re.search(r'"retryDelay": *"([0-9]+(?:\.[0-9]+)?)s"', body)
    return float(delay[1]) if delay else 0.0


def _responses_word(body: dict[str, Any]) -> str:
    if body.get("status") == "incomplete":
        return str((body.get("incomplete_details") or {}).get("reason") or "incomplete")
    messages = [item for item in body["output"] if item["type"] == "message"]
    return str(messages[-1].get("status") or "") if messages else ""


def _with_the_rest(
    usage: dict[str, Any], count: int | None, names: tuple[str, ...], details: tuple[str, ...], is_all_within: bool
) -> int | None:
    """A detail is part of the count, and a field beside it is not, unless the sizes or the total show otherwise."""
    beside = sum(_count(usage, (name,)) or 0 for name in names)
    detail = max(_count(usage.get(name), names) or 0 for name in details)
    if max(beside, detail) > (count or 0):
        return (count or 0) + max(beside, detail)
    return count if count is None or is_all_within else count + beside


def _count(fields: Any, names: tuple[str, ...]) -> int | None:
    """Some gateways fill the names that they do not use with 0."""
    given = [fields.get(name) for name in names] if isinstance(fields, dict) else []
    counts = [int(each) for each in given if isinstance(each, int | float) and 0 <= each < math.inf]
    return max(counts, default=None)


def _joined_stream(text: str) -> Any:
    """The document that a server would have sent, had it not streamed unasked. Raises ValueError if it broke off."""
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
