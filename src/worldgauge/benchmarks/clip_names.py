"""Which case a clip's name stands for.

A generator's `names` are patterns, or tables of `file` and `id`, for clips that are not named as the benchmark names
them. With or without those, names that are numbered otherwise than the cases stop the run.
"""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.listing import Listing, Slot
from worldgauge.errors import UserError, some_of
from worldgauge.io.table_files import read_table
from worldgauge.media.clip_files import LESSER_SUFFIXES, STILL_OR_ANIMATED_SUFFIXES, VIDEO_SUFFIXES
from worldgauge.media.discovery import FoundClip, clips_under, id_key, stem
from worldgauge.settings.root import Settings

KEYS = ("{id}", "{prompt}")
SUFFIXES = VIDEO_SUFFIXES + LESSER_SUFFIXES + STILL_OR_ANIMATED_SUFFIXES
WILDCARDS = {"*": "[^/]*", "?": "[^/]", "{run}": "(?P<run>[0-9]+)"}
MOST_STARS = 4  # matching takes time to the power of their number
SHORTEST_START = 20  # of a prompt's letters and digits, which a name that is cut short must keep
NUMBERED = re.compile(r"(?P<series>.*?)(?P<number>[0-9]{1,18})")
REMEDY = (
    "So clips would be scored against the wrong case. Name each by its id, as the target `inputs` lists them, or give "
    "the generator a `names` table of `file` and `id`."
)


@dataclass(frozen=True)
class NameMatch:
    """One way in which a name matches a pattern."""

    text: str  # what stands in the place of {id} or {prompt}
    start: int
    stop: int
    run: int | None

    def lies_within(self, other: "NameMatch") -> bool:
        return self != other and other.start <= self.start and self.stop <= other.stop


class NamePattern:
    """A pattern such as `{id}_*`, which says where a file's name holds its case."""

    def __init__(self, text: str, numbers: dict[str, int | None]) -> None:
        """`numbers` are the generator's seed and step. Raises ValueError for a pattern that cannot work."""
        if sum(text.count(key) for key in KEYS) != 1 or text.count("{run}") > 1:
            raise ValueError("it must hold {id} or {prompt} once, and {run} at most once")
        if text.count("*") > MOST_STARS:
            raise ValueError(f"it can hold at most {MOST_STARS} stars")
        text = unicodedata.normalize("NFC", text)
        self.holds_prompt = "{prompt}" in text
        self.depth = text.count("/") + 1
        before, after = without_suffix(text).split("{prompt}" if self.holds_prompt else "{id}")
        self._before, self._after = (re.compile(_as_regex(side, numbers), re.IGNORECASE) for side in (before, after))

    def matches(self, name: str) -> Iterator[NameMatch]:
        """None of them cuts a number or a word in two, so 17 is never read as 1."""
        name = unicodedata.normalize("NFC", name)
        edges = [position for position in range(len(name) + 1) if _is_edge(name, position)]
        starts = [(start, found) for start in edges if (found := self._before.fullmatch(name[:start]))]
        stops = [(stop, found) for stop in edges if (found := self._after.fullmatch(name[stop:]))]
        for start, before in starts:
            for stop, after in stops:
                run = (before.groupdict() | after.groupdict()).get("run")
                if start < stop and "/" not in name[start:stop]:
                    yield NameMatch(name[start:stop], start, stop, int(run) if run else None)


class ClipNames:
    """Finds a generator's clips, and gives each the name that the benchmark would have given it."""

    def __init__(
        self,
        settings: Settings,
        generator: str,
        listing: Listing[Any],
        is_case: Callable[[str], bool],
        name_of_run: Callable[[str, int], str],
        id_in: Callable[[str], str],
    ) -> None:
        """`is_case` says whether a name is the benchmark's own for one of its cases; `id_in` takes the id from one."""
        own = settings.generators[generator]
        self._setting = f"generators.{generator}.names"
        self._listing, self._is_case, self._name_of_run = listing, is_case, name_of_run
        self._id_in = id_in
        self._patterns: list[NamePattern] = []
        self._by_file: dict[str, str] = {}
        self._are_given = bool(own.names)
        for text in own.names:
            if any(key in text for key in KEYS):
                self._add_pattern(text, {"seed": own.seed, "step": own.step})
            else:
                self._add_table(Path(text))
        self._ids_by_prompt = _ids_by_prompt(listing.prompts) if self._are_given else {}

    def clips(self, folder: str, is_expected: Callable[[str], bool]) -> list[FoundClip]:
        """`is_expected` is as for `clips_under`."""
        if not self._are_given:
            clips = clips_under(folder, self._setting, is_expected)
        else:
            found = clips_under(folder, self._setting, lambda name: is_expected(name) or self._names_a_case(name))
            clips = [replace(clip, name=self._own_name(clip), given_name=clip.relative) for clip in self._picked(found)]
        self._require_same_count(folder, clips)
        return clips

    def require_single_matches(self, slots: Iterable[Slot]) -> None:
        for slot in slots:
            if self._are_given and len(slot.paths) > 1:
                raise UserError(
                    f"{self._setting}: {len(slot.paths)} files match the id {slot.id}: {some_of(list(slot.paths))}. "
                    "Narrow `names`, where `{id}/out` picks out.mp4 in a clip's folder. "
                    "Or give each seed a folder of its own, with {seed} in the path."
                )

    def _picked(self, found: list[FoundClip]) -> list[FoundClip]:
        """Where `names` spells out a video in a clip's folder, the images and videos beside it are not that clip."""
        picked = [clip for clip in found if self._spells_out(clip)]
        paths, taken = {clip.path for clip in picked}, {(clip.parents, clip.name) for clip in picked}
        return [clip for clip in found if clip.path in paths or (clip.parents, clip.name) not in taken]

    def _spells_out(self, clip: FoundClip) -> bool:
        if os.path.isdir(clip.path) or stem(clip.path) == clip.name:
            return False
        parts = [*clip.parents, clip.name, stem(clip.path)]
        deep = [pattern for pattern in self._patterns if pattern.depth > 1]
        is_matched = any(self._cases_in(pattern, "/".join(parts[-pattern.depth :])) for pattern in deep)
        return is_matched or self._listed_as(os.path.abspath(clip.path), clip.path) is not None

    def _require_same_count(self, folder: str, clips: list[FoundClip]) -> None:
        if self._by_file or any(pattern.holds_prompt for pattern in self._patterns):
            return  # then no number in a name says which case it is
        # Only as deep as the clips lie, so that a logs/0/ is no evidence.
        depths = {len(clip.parents) for clip in clips if self._is_case(clip.name)}
        names: dict[str, str] = {}
        for clip in clips:
            if len(clip.parents) in depths or self._are_given:
                names |= {self._id_in(name): clip.relative for name in self._spelt_ids(clip)}
        require_same_count(folder, self._listing.prompts, names)

    def _spelt_ids(self, clip: FoundClip) -> list[str]:
        """For a clip of no case: all that the patterns could take for its id."""
        if self._is_case(clip.name):
            return [clip.name]
        parts = [*clip.parents, clip.name]
        matches = (each for pattern in self._patterns for each in pattern.matches("/".join(parts[-pattern.depth :])))
        return [clip.name, *(match.text for match in matches)]

    def _add_pattern(self, text: str, numbers: dict[str, int | None]) -> None:
        try:
            self._patterns.append(NamePattern(text, numbers))
        except ValueError as error:
            raise UserError(f"{self._setting}: in {text!r}, {error}.") from None

    def _add_table(self, path: Path) -> None:
        if not path.is_file():
            raise UserError(f"{self._setting}: {path} is no file, and no pattern with {{id}} or {{prompt}} either.")
        self._listing.tables.append(path)
        for row in read_table(path, [("file", "filename", "path"), "id"]):
            file = _file_key(row.required("file", "filename", "path"))
            if self._by_file.setdefault(file, row.id("id")) != row.id("id"):
                raise row.error(f"{file} is listed twice, as {self._by_file[file]} and as {row.id('id')}.")

    def _names_a_case(self, name: str) -> bool:
        return _file_key(name) in self._by_file or any(self._cases_in(pattern, name) for pattern in self._patterns)

    def _listed_as(self, *paths: str) -> str | None:
        """A table may give the whole path, or any end of it."""
        for path in paths:
            steps = _file_key(path).split("/")
            for start in range(len(steps)):
                if "/".join(steps[start:]) in self._by_file:
                    return self._by_file["/".join(steps[start:])]
        return None

    def _own_name(self, clip: FoundClip) -> str:
        parts = [*clip.parents, clip.name]
        if listed := self._listed_as(os.path.abspath(clip.path), clip.path, "/".join(parts)):
            return listed
        if self._is_case(clip.name):
            return clip.name
        # A pattern with a slash may also be about a file that took its folder's name.
        spellings = [parts, [*parts, without_suffix(os.path.basename(clip.path))]]
        for pattern in self._patterns:
            for spelling in spellings if pattern.depth > 1 else spellings[:1]:
                names = self._cases_in(pattern, "/".join(spelling[-pattern.depth :]))
                if len(names) > 1:
                    raise UserError(
                        f"{self._setting}: {clip.path} could be any of the ids {some_of(names)}. "
                        "Narrow the pattern, or give a table of `file` and `id`."
                    )
                if names:
                    return names[0]
        return clip.name

    def _cases_in(self, pattern: NamePattern, name: str) -> list[str]:
        """Of two matches, one that lies within the other does not count: `Street_001` is not the real clip `001`."""
        fitting = {match: ids for match in pattern.matches(name) if (ids := self._ids_of(pattern, match))}
        names = []
        for match, ids in fitting.items():
            if not any(match.lies_within(other) for other in fitting):
                names += [each if match.run is None else self._name_of_run(each, match.run) for each in ids]
        return list(dict.fromkeys(names))

    def _ids_of(self, pattern: NamePattern, match: NameMatch) -> list[str]:
        if not pattern.holds_prompt:
            return [match.text] if self._is_case(match.text) else []
        letters = _letters_of(match.text)
        if letters in self._ids_by_prompt or len(letters) < SHORTEST_START:
            return self._ids_by_prompt.get(letters, [])
        return [name for prompt, ids in self._ids_by_prompt.items() if prompt.startswith(letters) for name in ids]


def require_same_count(where: str, ids: Iterable[str], names: Mapping[str, str]) -> None:
    """Stops at names that count from 0, or count a table's rows, in place of the ids.

    `ids` are those of every case. `names` maps each id that a file's name spells, known or not, to that file.
    """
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


def without_suffix(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(SUFFIXES) else name


def _by_series(names: Iterable[str]) -> dict[str, dict[int, str]]:
    """`Barnyard_001` is number 1 of the series `barnyard_`."""
    series: dict[str, dict[int, str]] = {}
    for name in names:
        if parts := NUMBERED.fullmatch(id_key(name)):
            series.setdefault(parts["series"], {})[int(parts["number"])] = name
    return series


def _as_regex(text: str, numbers: dict[str, int | None]) -> str:
    parts = []
    for piece in re.split(r"(\*|\?|\{\w*\})", text):
        name = piece[1:-1] if re.fullmatch(r"\{\w*\}", piece) else None
        if piece in WILDCARDS:
            parts.append(WILDCARDS[piece])
        elif name is None:
            parts.append(re.escape(piece))
        elif numbers.get(name) is not None:
            parts.append(f"0*{numbers[name]}(?![0-9])")
        elif name in numbers:
            raise ValueError(f"{piece} needs a generator with a `{name}`, or with {piece} in its folder; or use *")
        else:
            raise ValueError(f"{piece} is none of {{id}}, {{prompt}}, {{run}}, {{seed}} and {{step}}")
    return "".join(parts)


def _is_edge(name: str, position: int) -> bool:
    if position in (0, len(name)):
        return True
    pair = name[position - 1 : position + 1]
    return not (pair.isdigit() or pair.isalpha())


def _letters_of(text: str) -> str:
    """Scripts that name files after prompts drop or replace spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def _ids_by_prompt(prompts: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    ids: dict[str, list[str]] = {}
    for name, own in prompts.items():
        for letters in {_letters_of(prompt) for prompt in own} - {""}:
            ids.setdefault(letters, []).append(name)
    return ids


def _file_key(path: str) -> str:
    plain = os.path.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))
    return without_suffix(plain).casefold().lstrip("/")
