"""Downloads one file over HTTP, and says in a few words why a download failed."""

import os
from collections.abc import Callable
from pathlib import Path

from worldgauge.io.outputs import replacing

TIMEOUT_SECONDS = 60  # without a byte


class WrongChecksum(Exception):
    """The download arrived whole, but it is not the file that was pinned."""


def download(url: str, target: Path, has_checksum: Callable[[Path], bool] | None = None) -> None:
    """`target` appears only once it is whole and has passed `has_checksum`.

    The caller checks, because pooch compares only whole digests of the raw bytes. Makers of weights publish the first
    digits of one, and the benchmarks' tables are pinned whatever their line ends.
    """
    import pooch

    with replacing(target) as scratch:
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=2**20)(url, str(scratch), None)
        if has_checksum and not has_checksum(scratch):
            raise WrongChecksum("the download does not have the published checksum")


def http_status(error: Exception) -> int | None:
    """For the errors of both `requests` and the hub's client."""
    return getattr(getattr(error, "response", None), "status_code", None)


def cause_of(error: Exception) -> str:
    if status := http_status(error):
        return f"HTTP {status}"
    proxies = [name for name, value in os.environ.items() if value and name.lower() in ("https_proxy", "all_proxy")]
    if proxies:  # the error's own message may quote the proxy's address, password and all
        return f"{type(error).__name__}, through the proxy in {' or '.join(proxies)}"
    # `requests` wraps the cause, such as "Connection refused", in several errors that describe its connection pool.
    cause: BaseException = error
    while type(cause).__module__.startswith(("requests", "urllib3")) and cause.__context__:
        cause = cause.__context__
    return (str(cause).strip() or type(cause).__name__).splitlines()[0][:160]
