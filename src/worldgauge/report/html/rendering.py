"""Renders the report's pages from their templates, and names the pages and the links between them.

Whatever is filled into a template is escaped, so users' text stays text.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from worldgauge.io.hashing import digest
from worldgauge.io.outputs import write_text
from worldgauge.release import __version__
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric, MetricSet, leaves
from worldgauge.scoring.scorecard import Variant
from worldgauge.settings.layout import Layout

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


def page_name(target: str, key: str) -> str:
    """`key` is a generator's name or a `checkpoint_key`."""
    return f"{target}-{page_id(key)}.html"


def checkpoint_key(model: str, step: int | None) -> str:
    """No generator can have a slash in its name."""
    return f"{model}/{'seeds' if step is None else step}"


def page_names(target: str, variants: Mapping[str, Variant | None]) -> list[str]:
    """A page for each of these generators, and for each model at each step, so that the rule can declare them."""
    models = {variant.model for variant in variants.values() if variant}
    # A plain generator is a run too, if another names it as its model.
    runs = [variant or Variant(model=name) for name, variant in variants.items() if variant or name in models]
    checkpoints = [checkpoint_key(run.model, run.step) for run in runs]
    return [page_name(target, key) for key in dict.fromkeys([*variants, *checkpoints])]


def run_label(entry: Entry, layout: Layout) -> str:
    """A generator's name for readers: its model's label, with its step and its seed."""
    variant = entry.card.as_variant
    numbers = [
        f"{name} {number}" for name, number in (("step", variant.step), ("seed", variant.seed)) if number is not None
    ]
    if variant.model != entry.name and not numbers:
        numbers = [entry.name]
    return ", ".join([layout.style_of(variant.model).label or variant.model, *numbers])


def scale_of(metric: Metric) -> str:
    """Such as `1–5, higher is better`."""
    direction = "higher is better" if metric.higher_is_better else "lower is better"
    words = "of the judge" if metric.describes_judge else direction
    return f"{metric.scale}, {words}" if metric.scale else words


def basis_of(metric_set: MetricSet, entry: Entry, metric: Metric) -> str:
    """How many items a score rests on, or its parts do."""
    count = entry.sample_count(metric.id)
    if not count:
        return ""
    parts = [entry.sample_count(part) or count for part in leaves(metric_set.metrics, metric.id)]
    return f"n = {count}" if min(parts) == count else f"n = {min(parts)} to {count}"


def _printed(value: float, digits: int) -> str:
    from worldgauge.leaderboard.table import Column  # with pandas, which parsing the Snakefile must not import

    return Column("", digits).text_of(value)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"version": __version__, "script": _script, "explore": _explorer_link}
    templates.globals |= {"scale_of": scale_of, "basis_of": basis_of, "number": _printed}
    return templates


def _explorer_link(target: str, **address: str) -> str:
    """The keys are those of scripts/address.js."""
    return f"{target}.html#{urlencode(address)}"


def _script(name: str) -> Markup:
    return Markup((FOLDER / "scripts" / name).read_text(encoding="utf-8"))
