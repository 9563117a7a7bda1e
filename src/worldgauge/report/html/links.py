"""What the report's pages and rows are called, and the links between them."""

from typing import TYPE_CHECKING
from urllib.parse import urlencode

from worldgauge.io.hashing import digest
from worldgauge.settings.root import Layout

if TYPE_CHECKING:
    from worldgauge.scoring.entries import Entry


def page_id(name: str) -> str:
    """A digest, so that any name makes a plain link."""
    return digest(name)[:10]


def page_name(target: str, generator: str) -> str:
    return f"{target}-{page_id(generator)}.html"


def explorer_link(target: str, **address: str) -> str:
    """The keys are those of scripts/address.js."""
    return f"{target}.html#{urlencode(address)}"


def run_label(entry: "Entry", layout: Layout) -> str:
    variant = entry.card.as_variant
    numbers = [
        f"{name} {number}" for name, number in (("step", variant.step), ("seed", variant.seed)) if number is not None
    ]
    if variant.model != entry.name and not numbers:
        return entry.name
    return ", ".join([layout.style_of(variant.model).label or variant.model, *numbers])
