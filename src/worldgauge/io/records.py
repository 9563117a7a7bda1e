"""Typed records, and the JSON files that hold them."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from worldgauge.errors import UserError
from worldgauge.io.outputs import read_json, write_json

Value = TypeVar("Value")
_ADAPTERS: dict[Any, TypeAdapter[Any]] = {}


class Record(BaseModel):
    """A record whose JSON form users see. A field that was never set is left out of that form."""

    # Building validators only on first use keeps every job's start quick.
    model_config = ConfigDict(defer_build=True, populate_by_name=True, protected_namespaces=())


def as_json(record: Any) -> Any:
    """A `Record` or a dataclass as plain dicts and lists."""
    return _adapter(type(record)).dump_python(record, by_alias=True, exclude_unset=True, serialize_as_any=True)


def from_json(kind: type[Value], saved: object, where: object) -> Value:
    try:
        return _adapter(kind).validate_python(saved)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(str(part) for part in problem["loc"])
        raise UserError(f"{where}: `{field}` is not as worldgauge writes it: {problem['msg']}.") from None


def write_record(path: Path, record: object, *, indent: int | None = 1) -> None:
    write_json(path, as_json(record), indent=indent)


def read_record(path: Path, kind: type[Value]) -> Value:
    return from_json(kind, read_json(path), path)


def _adapter(kind: Any) -> TypeAdapter[Any]:
    if kind not in _ADAPTERS:
        _ADAPTERS[kind] = TypeAdapter(kind)
    return _ADAPTERS[kind]
