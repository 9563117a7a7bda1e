"""Whether requests to a judge go through a proxy, and which variable says so."""

import ipaddress
import os
import urllib.request
from urllib.parse import urlsplit


def proxy_variable(url: str) -> str | None:
    """None for a direct connection. Only the name is ever shown, since a proxy's address can hold a password."""
    parts = urlsplit(url)
    if is_this_machine(parts.hostname or "") or urllib.request.proxy_bypass(parts.netloc):
        return None
    for name in (f"{parts.scheme}_proxy", "all_proxy"):
        variable = name if name in os.environ else name.upper()  # lower case wins, even if it is empty
        if os.environ.get(variable, "").strip():
            return variable
    return None


def is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".") == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
