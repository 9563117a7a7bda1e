"""The judge's key, which lives only in the environment, and where it may go: to which host, through which proxy."""

import ipaddress
import json
import math
import os
import urllib.request
from typing import Any
from urllib.parse import urlsplit

from worldgauge.errors import UserError
from worldgauge.judge.query import Reply
from worldgauge.settings.judge import OWN_URLS, JudgeSettings
from worldgauge.settings.secrets import SECRET_NAME, hidden_texts

KEY_VARIABLES = {"gemini": "GEMINI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
NO_KEY = "EMPTY"  # the SDKs insist on one, though a local server may need none
SHORTEST_SECRET = 8  # anything shorter is a placeholder, and might be an ordinary word in a reply
ANSWER_FIELDS = ("choices", "output", "candidates", "content")  # of the services' documents
MOST_WITHOUT_CAP = 200  # new requests to a paid judge
HEADROOM = 1.2  # of the cap that is suggested, for retries and the probe


def is_providers_own(judge: JudgeSettings) -> bool:
    """Its host or a regional one under it, and encrypted."""
    url, own = urlsplit(judge.url), urlsplit(OWN_URLS.get(judge.provider or "", "")).hostname
    return url.scheme == "https" and f".{url.hostname}".endswith(f".{own}")


def key_variable(judge: JudgeSettings) -> str | None:
    """None if this server is to get no key."""
    usual = KEY_VARIABLES.get(judge.provider or "", "OPENAI_API_KEY")
    return judge.api_key_env or (usual if is_providers_own(judge) else None)


def lacks_key(judge: JudgeSettings) -> bool:
    return is_providers_own(judge) and not os.environ.get(key_variable(judge) or "", "").strip()


def api_key(judge: JudgeSettings) -> str:
    variable = key_variable(judge)
    key = os.environ.get(variable, "").strip() if variable else ""
    if lacks_key(judge):
        raise UserError(f"The {judge.provider} judge needs a key. Set the variable {variable}.")
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"{variable} holds characters that no key has. Copy the key again.")
    return key or NO_KEY


def lacks_cap(judge: JudgeSettings) -> bool:
    """Whether it has none, and is paid as far as can be told: it is on another machine, and takes a key."""
    if judge.max_requests is not None or judge.max_cost is not None:
        return False
    if not judge.provider or judge.is_embedded or _is_this_machine(urlsplit(judge.url).hostname or ""):
        return False
    return bool(key_variable(judge)) or any(SECRET_NAME.search(name) for name, _ in hidden_texts(judge.extra_body))


def asking_for_cap(section: str, count: int, opening: str, details: str = "") -> str:
    """Why a run stops if it would make over MOST_WITHOUT_CAP requests. `opening` ends with their `count`."""
    lines = [
        f"{opening} new requests to a paid judge. Over {MOST_WITHOUT_CAP} need a cap, so none was made.",
        details,
        f"To go ahead, add this line under `{section}:` in the config, or max_cost with both prices:",
        f"  max_requests: {math.ceil(count * HEADROOM / 50) * 50}",
    ]
    return "\n".join(filter(None, lines))


def proxy_variable(url: str) -> str | None:
    """None for a direct connection. Only the name is ever shown, since a proxy's address can hold a password."""
    parts = urlsplit(url)
    if _is_this_machine(parts.hostname or "") or urllib.request.proxy_bypass(parts.netloc):
        return None
    for name in (f"{parts.scheme}_proxy", "all_proxy"):
        variable = name if name in os.environ else name.upper()  # lower case wins, even if it is empty
        if os.environ.get(variable, "").strip():
            return variable
    return None


class Redactor:
    """Takes secrets out of what comes back. Servers echo keys in their errors, and proxies in their replies."""

    def __init__(self, judge: JudgeSettings) -> None:
        hidden = list(hidden_texts(judge.extra_body))
        key = os.environ.get(key_variable(judge) or "", "").strip()
        keys = [key, *(text for name, text in hidden if SECRET_NAME.search(name))]
        self._keys = [text for text in keys if len(text) >= SHORTEST_SECRET]
        self._keys_and_texts = self._keys + [text for _, text in hidden if len(text) >= SHORTEST_SECRET]

    def text(self, text: str) -> str:
        return str(_without(self._keys_and_texts, text))

    def reply(self, reply: Reply) -> Reply:
        """Any text of `extra_body` may be a secret, and be echoed. But one in the answer itself is just a word."""
        raw = _without(self._keys_and_texts, reply.raw)
        if isinstance(raw, dict):
            raw = raw | {name: value for name, value in reply.raw.items() if name in ANSWER_FIELDS}
        return Reply(**_without(self._keys, vars(reply) | {"raw": raw}))


def _without(secrets: list[str], value: Any) -> Any:
    if not secrets:
        return value
    if isinstance(value, dict):
        return {name: _without(secrets, inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_without(secrets, inner) for inner in value]
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, "[key]").replace(json.dumps(secret)[1:-1], "[key]")
    return value


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".") == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
