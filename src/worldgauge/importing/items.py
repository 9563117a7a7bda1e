"""Collects items so that each counts once, however many files repeat it."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Generic, TypeVar

from worldgauge.errors import UserError, some_of
from worldgauge.io.rows import Row

Item = TypeVar("Item")
ROUNDING = 0.006  # a summary may round what a per-clip file has in full


class Once(Generic[Item]):
    def __init__(self) -> None:
        self.items: dict[Hashable, Item] = {}
        self._seen: dict[Hashable, tuple[Mapping[str, float], str]] = {}

    def add(self, key: Hashable, item: Item, values: Mapping[str, float], row: Row) -> None:
        earlier, where = self._seen.setdefault(key, (values, row.where))
        if any(abs(value - earlier[name]) > ROUNDING for name, value in values.items() if name in earlier):
            raise row.error(
                f"it repeats {where} with other scores. If these are different generators or runs, "
                "import each one's own file or folder."
            )
        if key not in self.items or (values and not earlier):
            self.items[key], self._seen[key] = item, (values, row.where)


def chosen_model(names: Sequence[str], wanted: str | None, where: object) -> str | None:
    """Which of a file's models was asked for. With only one there, the name asked for is just a label."""
    distinct = list(dict.fromkeys(filter(None, names)))
    if wanted is None or len(distinct) < 2:
        return None
    if not (
        matches := [name for name in distinct if name == wanted]
        or [n for n in distinct if n.casefold() == wanted.casefold()]
    ):
        raise UserError(
            f"{where}: it has no model {wanted!r}. It has: {some_of(distinct, 12)}. Give `model` or --model-name."
        )
    return matches[0]
