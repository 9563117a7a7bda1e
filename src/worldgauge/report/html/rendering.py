"""Renders the report's pages from their templates, and names the pages and the links between them.

Whatever is filled into a template is escaped, so users' text stays text.
"""

import json
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from worldgauge.io.hashing import digest
from worldgauge.io.outputs import write_text
from worldgauge.release import __version__
from worldgauge.scoring.entries import Entry
from worldgauge.settings.root import Layout

FOLDER = Path(__file__).parent


def write_page(path: Path, template: str, **values: object) -> None:
    write_text(path, _templates().get_template(template).render(**values))


def write_page_data(path: Path, value: object) -> None:
    """As a script, since a page that is opened from disk may not fetch JSON."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    write_text(path, f"receive({json.dumps(path.stem)},{text});\n")


def page_id(name: str) -> str:
    """A digest, so that any name makes a plain link."""
    return digest(name)[:10]


def page_name(target: str, generator: str) -> str:
    return f"{target}-{page_id(generator)}.html"


def run_label(entry: Entry, layout: Layout) -> str:
    """A generator's name for readers: its model's label, with its step and its seed."""
    variant = entry.card.as_variant
    numbers = [
        f"{name} {number}" for name, number in (("step", variant.step), ("seed", variant.seed)) if number is not None
    ]
    if variant.model != entry.name and not numbers:
        return entry.name
    return ", ".join([layout.style_of(variant.model).label or variant.model, *numbers])


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"version": __version__, "script": _script, "page_name": page_name, "explore": _explorer_link}
    return templates


def _explorer_link(target: str, **address: str) -> str:
    """The keys are those of scripts/address.js."""
    return f"{target}.html#{urlencode(address)}"


def _script(name: str) -> Markup:
    return Markup((FOLDER / "scripts" / name).read_text(encoding="utf-8"))
