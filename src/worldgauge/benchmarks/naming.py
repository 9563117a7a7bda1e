"""Finds a generator's clips by its `names`, and gives each the name that the benchmark would have given it."""

import os
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.counting import require_same_count
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.name_patterns import NamePattern, Reading, is_pattern, letters_of, without_suffix
from worldgauge.errors import UserError, some_of
from worldgauge.inputs.tables import read_table
from worldgauge.media.discovery import Found, clips_under, stem
from worldgauge.settings.root import Settings

# A name that is cut short must keep this many of its prompt's letters and digits.
SHORTEST_START = 20


class Names:
    def __init__(
        self,
        settings: Settings,
        generator: str,
        listing: Listing[Any],
        is_case: Callable[[str], bool],
        name_of_run: Callable[[str, int], str] = lambda name, run: name,
        id_in: Callable[[str], str] = lambda name: name,
    ) -> None:
        """`is_case` says whether a name is the benchmark's own for one of its cases; `id_in` takes the id from one."""
        own = settings.generators[generator]
        self._generator, self._setting = generator, f"generators.{generator}.names"
        self._listing, self._is_case, self._name_of_run = listing, is_case, name_of_run
        self._id_in = id_in
        self._patterns: list[NamePattern] = []
        self._by_file: dict[str, str] = {}
        self.are_given = bool(own.names)
        for text in own.names:
            if is_pattern(text):
                self._add_pattern(text, {"seed": own.seed, "step": own.step})
            else:
                self._add_table(Path(text))
        self._ids_by_prompt = _ids_by_prompt(listing.prompts) if self.are_given else {}

    def clips(self, folder: str, is_expected: Callable[[str], bool]) -> list[Found]:
        """`is_expected` is as for `clips_under`."""
        if not self.are_given:
            clips = clips_under(folder, self._setting, is_expected)
        else:
            found = clips_under(folder, self._setting, lambda name: is_expected(name) or self._names_a_case(name))
            clips = [replace(clip, name=self._own_name(clip), given_name=clip.relative) for clip in self._picked(found)]
        self._require_same_count(folder, clips)
        return clips

    def require_single_matches(self) -> None:
        for slot in self._listing.slots:
            if self.are_given and slot.owner == self._generator and len(slot.paths) > 1:
                raise UserError(
                    f"{self._setting}: {len(slot.paths)} files match the id {slot.id}: {some_of(list(slot.paths))}. "
                    "Narrow `names`, where `{id}/out` picks out.mp4 in a clip's folder. "
                    "Or give each seed a folder of its own, with {seed} in the path."
                )

    def _picked(self, found: list[Found]) -> list[Found]:
        """Where `names` spells out a video in a clip's folder, the images and videos beside it are not that clip."""
        picked = [clip for clip in found if self._spells_out(clip)]
        paths, taken = {clip.path for clip in picked}, {(clip.parents, clip.name) for clip in picked}
        return [clip for clip in found if clip.path in paths or (clip.parents, clip.name) not in taken]

    def _spells_out(self, clip: Found) -> bool:
        if os.path.isdir(clip.path) or stem(clip.path) == clip.name:
            return False
        parts = [*clip.parents, clip.name, stem(clip.path)]
        deep = [pattern for pattern in self._patterns if pattern.depth > 1]
        is_matched = any(self._cases_in(pattern, "/".join(parts[-pattern.depth :])) for pattern in deep)
        return is_matched or self._listed_as(os.path.abspath(clip.path), clip.path) is not None

    def _require_same_count(self, folder: str, clips: list[Found]) -> None:
        if self._by_file or any(pattern.holds_prompt for pattern in self._patterns):
            return  # then no number in a name says which case it is
        # Only as deep as the clips lie, so that a logs/0/ is no evidence.
        depths = {len(clip.parents) for clip in clips if self._is_case(clip.name)}
        names: dict[str, str] = {}
        for clip in clips:
            if len(clip.parents) in depths or self.are_given:
                names |= {self._id_in(name): clip.relative for name in self._spelt_ids(clip)}
        require_same_count(folder, self._listing.prompts, names)

    def _spelt_ids(self, clip: Found) -> list[str]:
        """For a clip of no case: all that the patterns could take for its id."""
        if self._is_case(clip.name):
            return [clip.name]
        parts = [*clip.parents, clip.name]
        readings = (each for pattern in self._patterns for each in pattern.readings("/".join(parts[-pattern.depth :])))
        return [clip.name, *(reading.text for reading in readings)]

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

    def _own_name(self, clip: Found) -> str:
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
        """Of two readings, one that lies within the other does not count: `Street_001` is not the real clip `001`."""
        fitting = {reading: ids for reading in pattern.readings(name) if (ids := self._ids_of(pattern, reading))}
        names = []
        for reading, ids in fitting.items():
            if not any(reading.lies_within(other) for other in fitting):
                names += [each if reading.run is None else self._name_of_run(each, reading.run) for each in ids]
        return list(dict.fromkeys(names))

    def _ids_of(self, pattern: NamePattern, reading: Reading) -> list[str]:
        if not pattern.holds_prompt:
            return [reading.text] if self._is_case(reading.text) else []
        letters = letters_of(reading.text)
        if letters in self._ids_by_prompt or len(letters) < SHORTEST_START:
            return self._ids_by_prompt.get(letters, [])
        return [name for prompt, ids in self._ids_by_prompt.items() if prompt.startswith(letters) for name in ids]


def _ids_by_prompt(prompts: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    ids: dict[str, list[str]] = {}
    for name, own in prompts.items():
        for letters in {letters_of(prompt) for prompt in own} - {""}:
            ids.setdefault(letters, []).append(name)
    return ids


def _file_key(path: str) -> str:
    plain = os.path.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))
    return without_suffix(plain).casefold().lstrip("/")
