"""Renders a page. Everything that is filled in stays text."""

import json
from pathlib import Path

import jinja2
from markupsafe import Markup

from worldgauge.io.outputs import write_text
from worldgauge.release import __version__
from worldgauge.report.html.links import explorer_link, page_name

FOLDER = Path(__file__).parent


def write_page(path: Path, template: str, **values: object) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"version": __version__, "script": _script, "page_name": page_name, "explore": explorer_link}
    write_text(path, templates.get_template(template).render(**values))


def write_data(path: Path, value: object) -> None:
    """As a script, since a page that is opened from disk may not fetch JSON."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    write_text(path, f"receive({json.dumps(path.stem)},{text});\n")


def _script(name: str) -> Markup:
    return Markup((FOLDER / "scripts" / name).read_text(encoding="utf-8"))
