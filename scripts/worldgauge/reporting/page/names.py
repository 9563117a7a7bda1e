"""The names of the report's pages."""

from worldgauge.hashing import digest


def page_id(generator: str) -> str:
    """A digest, so that any generator's name makes a plain link."""
    return digest(generator)[:10]


def page_name(target: str, generator: str) -> str:
    return f"{target}-{page_id(generator)}.html"
