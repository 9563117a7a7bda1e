"""Sorts a service's errors into those to retry, those to stop on, and refusals."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from worldgauge.errors import UserError
from worldgauge.judge.endings import BLOCKED
from worldgauge.judge.query import NO_TOKENS, Reply, Tokens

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


class Transient(Exception):
    """Worth sending again."""

    def __init__(
        self, message: str, wait: float = 0.0, may_be_billed: bool = False, tokens: Tokens = NO_TOKENS
    ) -> None:
        super().__init__(message)
        self.wait, self.may_be_billed, self.tokens = wait, may_be_billed, tokens


class Unusable(UserError):
    """The judge would fail in this way for any item."""


class Rejected(UserError):
    """The service will not take this request as it is."""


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


def _retry_after(headers: Mapping[str, str], body: str) -> float:
    for name, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value := headers.get(name, "").strip()):
            return float(value) * seconds
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    delay = re.search(r'"retryDelay": *"([0-9]+(?:\.[0-9]+)?)s"', body)
    return float(delay[1]) if delay else 0.0
