"""Writes the default config, its JSON schema and the config reference. Run by `make generated`."""

import json
import typing
from collections.abc import Iterator
from pathlib import Path

import yaml

from worldgauge.benchmarks.config import Config
from worldgauge.settings.section import Section, sections_in

NOTICE = "Generated from the settings classes by `make generated`."
INTRODUCTION = """# Configuration

Pass a YAML file with `--configfile`; it is merged into the defaults below. An unknown key is an error that
suggests the nearest name. With no config at all, the workflow runs [the example](../config/example.yaml).
Editors can complete and check a config against [the schema](../config/schema.json).
"""


def generated_files() -> dict[str, str]:
    defaults = yaml.safe_dump(Config().model_dump(mode="json"), sort_keys=False)
    return {
        "config/config.yaml": f"# Defaults only; see docs/configuration.md. {NOTICE}\n{defaults}",
        "config/schema.json": json.dumps(Config.model_json_schema(), indent=1) + "\n",
        "docs/configuration.md": f"<!-- {NOTICE} -->\n{INTRODUCTION}" + "".join(_tables(Config, "", set())),
    }


def _tables(section: type[Section], prefix: str, seen: set[type[Section]]) -> Iterator[str]:
    seen.add(section)
    yield f"\n## {f'`{prefix[:-1]}`' if prefix else 'Top level'}\n\n| Key | Default | Meaning |\n|---|---|---|\n"
    for name, field in section.model_fields.items():
        if field.description:
            default = "required" if field.is_required() else f"`{json.dumps(field.default)}`"
            unnamed = [choice for choice in _choices(field.annotation) if f"`{choice}`" not in field.description]
            choices = f" Values: {', '.join(f'`{c}`' for c in _choices(field.annotation))}." if unnamed else ""
            yield f"| `{name}` | {default} | {' '.join(field.description.split())}{choices} |\n"
    for name, field in section.model_fields.items():
        container = typing.get_origin(field.annotation)
        member = ".<name>" if container is dict else "[]" if container is list else ""
        for inner in sections_in(field.annotation):
            if inner not in seen:
                yield from _tables(inner, f"{prefix}{name}{member}.", seen)


def _choices(annotation: object) -> list[str]:
    if typing.get_origin(annotation) is typing.Literal:
        return list(typing.get_args(annotation))
    return [choice for argument in typing.get_args(annotation) for choice in _choices(argument)]


if __name__ == "__main__":
    for path, text in generated_files().items():
        Path(path).write_text(text, encoding="utf-8")
