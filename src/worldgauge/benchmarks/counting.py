"""Stops at names that count from 0, or count a table's rows, in place of the ids. Clips would meet the wrong cases."""

import re
from collections.abc import Iterable, Mapping

from worldgauge.errors import UserError
from worldgauge.media.discovery import id_key

NUMBERED = re.compile(r"(?P<series>.*?)(?P<number>[0-9]{1,18})")
REMEDY = (
    "So clips would be scored against the wrong case. Name each by its id, as the target `inputs` lists them, or give "
    "the generator a `names` table of `file` and `id`."
)


def require_same_count(where: str, ids: Iterable[str], names: Mapping[str, str]) -> None:
    """`ids` are those of every case. `names` maps each id that a file's name spells, known or not, to that file."""
    expected, found = _by_series(ids), _by_series(names)
    for series in expected.keys() & found.keys():
        wanted, given = expected[series], found[series]
        by_row = [set(range(first, first + len(wanted))) for first in (0, 1)]
        has_gaps = max(wanted) - min(wanted) >= len(wanted)
        if has_gaps and set(given) in by_row and given.keys() & wanted.keys():
            raise UserError(
                f"{where}: the names count the {len(wanted)} cases from {min(given)} to {max(given)}, but an id is no "
                f"row number: the ids have gaps, and go up to {wanted[max(wanted)]}. {REMEDY}"
            )
        # If both end at the same number, the 0 is one file too many, and shifts nothing.
        if 0 in given and 0 not in wanted and given.keys() & wanted.keys() and max(given) != max(wanted):
            raise UserError(
                f"{where}: the names count from 0, as {names[given[0]]} shows, but the ids start at "
                f"{wanted[min(wanted)]}. {REMEDY} If only that one is misnamed, move it away."
            )


def _by_series(names: Iterable[str]) -> dict[str, dict[int, str]]:
    """`Barnyard_001` is number 1 of the series `barnyard_`."""
    series: dict[str, dict[int, str]] = {}
    for name in names:
        if parts := NUMBERED.fullmatch(id_key(name)):
            series.setdefault(parts["series"], {})[int(parts["number"])] = name
    return series
