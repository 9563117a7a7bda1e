"""Renders a page. Everything that is filled in stays text."""

from pathlib import Path

import jinja2

from worldgauge.outputs import write_text
from worldgauge.release import __version__


def write_page(path: Path, template: str, **values: object) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    write_text(path, templates.get_template(template).render(version=__version__, **values))
