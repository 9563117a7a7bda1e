"""Looks through a generator's folder, and records in the listing what it holds besides the expected clips."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.clip_names import SUFFIXES, ClipNames
from worldgauge.benchmarks.ids import chosen_by_ids
from worldgauge.benchmarks.listing import Listing, Slot, sampled
from worldgauge.errors import UserError
from worldgauge.io.hashing import files_under
from worldgauge.media.clip_files import IMAGE_SUFFIXES, NUMBER, is_unread
from worldgauge.media.discovery import ClipLayout, FoundClip, best_paths, id_key, stem
from worldgauge.settings.generators import GeneratorSettings
from worldgauge.settings.root import Settings


def list_clips_by_id(settings: Settings, target: str, listing: Listing[Any]) -> None:
    """All that a plain benchmark's `listing` needs once it has its cases: each clip is `<id>`, at any depth.

    It also applies `ids` and `sample`.
    """
    by_key: dict[str, str] = {}
    for name in listing.cases:
        if by_key.setdefault(id_key(name), name) != name:
            tables = ", ".join(map(str, listing.tables)) or target
            raise UserError(f"{tables}: the ids {by_key[id_key(name)]} and {name} would name the same clip.")
    listing.prompts = {name: [case.prompt] for name, case in listing.cases.items()} | listing.prompts
    listing.cases = sampled(settings, chosen_by_ids(settings, target, listing.cases, listing), lambda _: [], listing)
    listing.expected_names = [f"{name}.mp4" for name in listing.cases]
    for generator in settings.generators_of(target):
        folder = GeneratorFolder(settings, target, generator, listing)
        folder.finish(folder.add_slots_by_id())


class GeneratorFolder:
    """A benchmark with a layout of its own takes the `clips`, adds their slots to the listing, and calls `finish`.

    The listing must already have its `cases` and `prompts`.
    """

    def __init__(
        self,
        settings: Settings,
        target: str,
        generator: str,
        listing: Listing[Any],
        roots: Sequence[str] | None = None,
        id_in: Callable[[str], str] = lambda name: name,
        name_of_run: Callable[[str, int], str] = lambda name, run: name,
    ) -> None:
        """`roots` stand in for the folder in the config. `id_in` takes the id from a clip's name."""
        self._generator, self._own, self._listing, self._id_in = (
            generator,
            settings.generators[generator],
            listing,
            id_in,
        )
        self._roots = [settings.folder_of(generator, target)] if roots is None else list(dict.fromkeys(roots))
        self._ids = {id_key(name): name for name in listing.prompts}
        self._ids_left_out = self._ids.keys() - {id_key(case.id) for case in listing.cases.values()}
        self._names = ClipNames(settings, generator, listing, self.is_case, name_of_run, id_in)
        self.left_out: set[str] = set()  # paths in it that are rightly named, but for cases that this run leaves out
        listing.folders[generator] = ", ".join(self._roots)
        absent = [root for root in self._roots if not os.path.isdir(root)]
        if self._own.generate:  # which makes the folders that it needs
            self._roots = [root for root in self._roots if root not in absent]
        elif absent:  # which stops any scoring, but not `plan`
            listing.absent[generator] = f"generators.{generator}.{_why_absent(self._own, target, absent[0])}"
        self.exists = bool(self._roots) if self._own.generate else not absent

    def is_case(self, name: str) -> bool:
        """Whether this is the benchmark's own name for a clip of any case, in this run or not."""
        return id_key(self._id_in(name)) in self._ids

    def is_left_out(self, name: str) -> bool:
        return id_key(self._id_in(name)) in self._ids_left_out

    def clips(self, is_expected: Callable[[str], bool] | None = None) -> list[FoundClip]:
        """At any depth, and under the benchmark's own names. `is_expected` is as for `clips_under`."""
        if not self.exists:
            return []
        clips = [clip for root in self._roots for clip in self._names.clips(root, is_expected or self.is_case)]
        self.left_out.update(clip.relative for clip in clips if self.is_left_out(clip.name))
        return clips

    def add_slots_by_id(self) -> list[str]:
        """One for each case. Returns the paths of the clips that fill none."""
        candidates: dict[str, list[tuple[tuple[int, ...], str]]] = {name: [] for name in self._listing.cases}
        strays = []
        for clip in self.clips():
            name = self._ids.get(id_key(clip.name), "")
            if name in candidates:
                candidates[name].append(((clip.rank > ClipLayout.FRAMES,), clip.path))
            else:
                strays.append(clip.relative)
        self._listing.slots += [Slot(self._generator, name, name, best_paths(own)) for name, own in candidates.items()]
        return strays

    def finish(self, strays: Iterable[str]) -> None:
        """Once its slots are listed. `strays` are the paths in it that fill none."""
        slots = [slot for slot in self._listing.slots if slot.owner == self._generator]
        self._names.require_single_matches(slots)
        # If no slot is filled, the run stops, and its message should show all that is there.
        has_clips = any(slot.paths for slot in slots)
        self._listing.unrecognised[self._generator] = [
            path for path in strays if not (has_clips and path in self.left_out)
        ]
        if self._own.generate and not has_clips:
            self._listing.empty_runs.append(self._generator)
        elif self.exists and not all(slot.paths for slot in slots):
            self._explain_missing(slots)

    def _explain_missing(self, slots: list[Slot]) -> None:
        """Its clips may be in a format that is not read, or it may be a seed or a step that has written none yet."""
        files = [file for root in self._roots for file in files_under(root)]
        unread = self._unread_clips(files, slots)
        if unread:
            self._listing.unread[self._generator] = unread
        has_pictures = any(file.name.lower().endswith(SUFFIXES + IMAGE_SUFFIXES) for file in files)
        is_bare = not (unread or has_pictures or any(slot.paths for slot in slots))
        if is_bare and (self._own.seed is not None or self._own.step is not None):
            self._listing.empty_runs.append(self._generator)

    def _unread_clips(self, files: list[Path], slots: list[Slot]) -> list[str]:
        """Named like a clip, so that a checkpoint is none; and not beside one, as its latents or poses would be."""
        clips = [path for slot in slots for path in slot.paths]
        clip_names = [*(slot.id for slot in slots), *map(stem, [*self._listing.expected_names, *clips])]
        shapes = {_shape(name) for name in clip_names}
        taken = {place for path in map(Path, clips) for place in (path, path.with_suffix(""))}
        taken |= {Path(path).parent for path in clips if _shape(Path(path).parent.name) in shapes}
        return [
            str(file)
            for file in files
            if is_unread(file.name)
            and not shapes.isdisjoint(map(_shape, _own_names(file, self._roots)))
            and taken.isdisjoint({file.with_suffix(""), file.parent})
        ]


def _why_absent(own: GeneratorSettings, target: str, folder: str) -> str:
    if own.checkpoints:
        return f"checkpoints: no finished checkpoint matches {own.checkpoints}."
    if "{seed}" in folder or "{step}" in folder:
        return f"{target}: no folder matches {folder}. A seed or a step is a whole number."
    if "*" in folder:
        return f"{target}: no folder matches {folder}."
    return f"{target}: {folder} is not a folder."


def _shape(name: str) -> str:
    return NUMBER.sub("#", name.casefold())


def _own_names(file: Path, roots: Sequence[str]) -> list[str]:
    """A file may take its folder's name, but not the generator's folder's, which may be the number of a step."""
    return [file.stem] if file.parent in map(Path, roots) else [file.stem, file.parent.name]
