"""What became of one benchmark's files."""

import os
from dataclasses import dataclass, field


@dataclass
class Outcome:
    fetched: int = 0
    present: int = 0
    remarks: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # what could not be had, and where it lives


def cause_of(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None) or getattr(error, "code", None)
    if status:
        return f"HTTP {status}"
    if any(value for name, value in os.environ.items() if name.lower() in ("https_proxy", "all_proxy")):
        return f"{type(error).__name__}, through a proxy"  # the message may quote its password
    return (str(error).strip() or type(error).__name__).splitlines()[0][:160]


def is_plain(path: str) -> bool:
    """A listed path must not lead out of its folder, nor be hidden, as are the twins that macOS adds to an archive."""
    return not os.path.isabs(path) and not any(part.startswith(".") and part != "." for part in path.split("/"))
