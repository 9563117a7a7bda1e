"""Writes the default config, its JSON schema and the config reference. Run by `make generated`."""

import ast
import inspect
import json
import sys
import typing
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import yaml
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema

from worldgauge.benchmarks.config import Config
from worldgauge.settings.section import Section, sections_in

NOTICE = "Generated from the settings classes by `make generated`."
INTRODUCTION = """# Configuration

Pass a YAML file with `--configfile`. Without one, the workflow runs [the example](../config/example.yaml).
A key with no default below is unset, and "Unset:" says what happens then. Put quotes around text that looks like a
number, as in `label: "2.10"`. Editors can complete a config from [the schema](../config/schema.json).
"""


class _DescribedSchema(GenerateJsonSchema):
    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        described = super().model_schema(schema)
        for name, description in _descriptions(schema["cls"]).items():
            described["properties"][name]["description"] = description
        return described


def generated_files() -> dict[str, str]:
    defaults = yaml.safe_dump(Config().model_dump(mode="json"), sort_keys=False)
    return {
        "config/config.yaml": f"# Defaults only; see docs/configuration.md. {NOTICE}\n{defaults}",
        "config/schema.json": json.dumps(Config.model_json_schema(schema_generator=_DescribedSchema), indent=1) + "\n",
        "docs/configuration.md": f"<!-- {NOTICE} -->\n{INTRODUCTION}" + "".join(_tables(Config, "", set(), {})),
    }


def _tables(section: type[Section], prefix: str, seen: set[type[Section]], said: dict[str, str]) -> Iterator[str]:
    """`said` has the first key with each meaning, so that what all benchmarks share is explained once."""
    seen.add(section)
    yield f"\n## {f'`{prefix[:-1]}`' if prefix else 'Top level'}\n\n| Key | Default | Meaning |\n|---|---|---|\n"
    descriptions = _descriptions(section)
    for name, field in section.model_fields.items():
        if description := descriptions.get(name):
            default = "required" if field.is_required() else _shown(field.default)
            unnamed = [choice for choice in _choices(field.annotation) if f"`{choice}`" not in description]
            choices = f" Values: {', '.join(f'`{c}`' for c in _choices(field.annotation))}." if unnamed else ""
            meaning = " ".join(description.split()) + choices
            first = said.setdefault(meaning, prefix + name)
            yield f"| `{name}` | {default} | {meaning if first == prefix + name else f'Like `{first}`.'} |\n"
    for name, field in section.model_fields.items():
        container = typing.get_origin(field.annotation)
        member = ".<name>" if container is dict else "[]" if container is list else ""
        for inner in sections_in(field.annotation):
            if inner not in seen:
                yield from _tables(inner, f"{prefix}{name}{member}.", seen, said)


def _shown(default: object) -> str:
    return "" if default is None else f"`{json.dumps(default)}`"


def _descriptions(section: type[Section]) -> dict[str, str]:
    """By field: its `description`, or else the docstring under it, in this class or in one that it inherits from."""
    found = {}
    for base in reversed(section.__mro__[: section.__mro__.index(Section)]):
        module = ast.parse(inspect.getsource(sys.modules[base.__module__]))
        classes = [node for node in module.body if isinstance(node, ast.ClassDef) and node.name == base.__name__]
        for pair in pairwise(classes[0].body if classes else []):  # `create_model` makes classes without source
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(docstring))):
                    found[name] = inspect.cleandoc(docstring)
    return found | {name: field.description for name, field in section.model_fields.items() if field.description}


def _choices(annotation: object) -> list[str]:
    if typing.get_origin(annotation) is typing.Literal:
        return list(typing.get_args(annotation))
    return [choice for argument in typing.get_args(annotation) for choice in _choices(argument)]


if __name__ == "__main__":
    for path, text in generated_files().items():
        Path(path).write_text(text, encoding="utf-8")
