"""The HTTP client under every SDK: one deadline for a whole exchange, and keys and a proxy only where they belong."""

import os
import re
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any

import httpx2

from worldgauge.errors import UserError
from worldgauge.judge.credentials import api_key, is_providers_own, proxy_variable
from worldgauge.judge.query import Reply
from worldgauge.judge.responses import Transient, from_error, read_body
from worldgauge.settings.judge import JudgeSettings

LARGEST_REPLY_MB = 64
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.UnsupportedProtocol)
PLAIN_HEADER = re.compile(
    r"host|accept(-encoding)?|connection|content-(type|length)|transfer-encoding|user-agent|anthropic-version"
    r"|x-(goog-upload|stainless)-.*|x-server-timeout"
)


def http_client(judge: JudgeSettings, largest_mb: int = LARGEST_REPLY_MB) -> httpx2.Client:
    variable = proxy_variable(judge.url)
    proxy = os.environ[variable].strip() if variable else None
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    # Each request has a connection of its own, which its deadline can close.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    try:
        transport = httpx2.HTTPTransport(proxy=proxy, limits=limits)
    except ImportError:
        raise UserError(f"{variable} names a SOCKS proxy. Run `pip install socksio`, or unset it.") from None
    except (ValueError, httpx2.InvalidURL):
        raise UserError(f"{variable} should look like http://host:port. Mend it, or unset it.") from None
    return httpx2.Client(
        transport=_WithDeadline(transport, judge.timeout_seconds, largest_mb),
        timeout=judge.timeout_seconds,
        follow_redirects=True,
        event_hooks={"request": [_credential_filter(judge)]},
        trust_env=False,
    )


def post_json(
    sdk: ModuleType, client: Any, path: str, body: dict[str, Any], read: Callable[[Any], Reply], **options: Any
) -> Reply:
    """Sends a request with the `client` of the OpenAI or the Anthropic SDK, which have the same shape.

    Their typed methods would check the body and the reply against the provider's own schema. That is slow, and
    compatible servers do not keep to it.
    """
    try:
        response = client.post(path, body=body, cast_to=httpx2.Response, options=options)
    except sdk.APIStatusError as error:
        return from_error(error.status_code, error.response.text, error.response.headers)
    except sdk.APIConnectionError as error:
        raise connection_failure(error.__cause__, str(error.request.url)) from None
    return read_body(response.text, response.headers, read)


def connection_failure(error: BaseException | None, url: str) -> Transient:
    if isinstance(error, NEVER_SENT):
        return Transient(f"no connection ({error}). Is the judge running at {url}?")
    if isinstance(error, httpx2.TimeoutException):
        return Transient(
            "no whole reply in time; if the judge is only slow, raise judge.timeout_seconds", may_be_billed=True
        )
    return Transient(f"the reply from {url} broke off ({error})", may_be_billed=True)


def without_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _credential_filter(judge: JudgeSettings) -> Callable[[httpx2.Request], None]:
    """The SDKs add headers from the environment, and a redirect would carry most of them on to any host."""
    named, key, is_own = httpx2.URL(judge.url), api_key(judge), is_providers_own(judge)

    def withhold(request: httpx2.Request) -> None:
        url = request.url
        is_named = (url.host, url.port) == (named.host, named.port) and url.scheme in (named.scheme, "https")
        if is_named and is_own:
            return
        for name, value in list(request.headers.items()):
            is_its_key = is_named and value.removeprefix("Bearer ") == key
            if not (is_its_key or PLAIN_HEADER.fullmatch(name)):
                del request.headers[name]

    return withhold


class _WithDeadline(httpx2.BaseTransport):
    """The client's own time-out is for each read, so a server that drips bytes would never meet it."""

    def __init__(self, transport: httpx2.BaseTransport, seconds: float, largest_mb: int) -> None:
        self._transport, self._seconds, self._largest_mb = transport, seconds, largest_mb

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        deadline = _Deadline(self._seconds)
        request.extensions = {**request.extensions, "trace": deadline.watch}
        try:
            response = self._transport.handle_request(request)
            body = _whole_body(response, self._largest_mb)
        except httpx2.TransportError as error:
            if not deadline.has_passed or isinstance(error, NEVER_SENT):
                raise
        finally:
            deadline.cancel()
        if deadline.has_passed:
            raise httpx2.ReadTimeout("the deadline has passed", request=request)
        return httpx2.Response(response.status_code, headers=response.headers, stream=httpx2.ByteStream(body))


def _whole_body(response: httpx2.Response, largest_mb: int) -> bytes:
    body = bytearray()
    try:
        for chunk in response.iter_raw():
            body += chunk
            if len(body) > largest_mb * 2**20:
                raise httpx2.ReadError(f"it is larger than {largest_mb} MB")
    finally:
        response.close()
    return bytes(body)


class _Deadline:
    """Shuts a request's socket when its time is up, which wakes the thread that waits on it."""

    def __init__(self, seconds: float) -> None:
        self.has_passed = False
        self._sockets: list[socket.socket] = []
        self._timer = threading.Timer(seconds, self._pass)
        self._timer.daemon = True
        self._timer.start()

    def watch(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            # A copy, since TLS takes the original over.
            self._sockets.append(details["return_value"].get_extra_info("socket").dup())
            if self.has_passed:
                self._pass()

    def cancel(self) -> None:
        self._timer.cancel()
        for each in self._sockets:
            each.close()

    def _pass(self) -> None:
        self.has_passed = True
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
