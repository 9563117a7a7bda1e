"""Puts what the config needs of a Hugging Face data set in its places, and checks that a run will find it."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from worldgauge.benchmarks.downloads import HubDataSet
from worldgauge.downloading.hub_revision import HubRevision
from worldgauge.downloading.outcome import Outcome, cause_of
from worldgauge.downloading.packs import ARCHIVES, PACK_SUFFIXES, PARQUET, members, require_reader
from worldgauge.errors import UserError, some_of
from worldgauge.hashing import digest
from worldgauge.outputs import read_json, replacing, write_json, write_text


def fetch_from_hub(data_set: HubDataSet, outcome: Outcome) -> None:
    try:
        if data_set.lacking_is_exact and not data_set.lacking():
            outcome.remarks.append(f"Nothing is needed from {data_set.name}.")
        else:
            _Fetch(data_set, outcome).run()
    except UserError as error:
        page = f"https://huggingface.co/datasets/{data_set.name}"
        outcome.failures.append(f"The data set {data_set.name}: {error} It is at {page}")


class _Fetch:
    def __init__(self, data_set: HubDataSet, outcome: Outcome) -> None:
        self._data_set, self._outcome, self._work = data_set, outcome, data_set.work_folder()
        # A run that goes on from an earlier one must not mix two revisions.
        self._pin = self._work / "revision"
        pinned = self._pin.read_text().strip() if self._pin.exists() else None
        self._hub = HubRevision(data_set.name, data_set.revision or pinned, self._work / "files")
        if pinned and pinned != self._hub.commit:
            raise UserError(f"{self._pin} says that revision {pinned} is here. Fetch another into another folder.")
        self._names = [name for name in self._hub.files if not name.endswith(PACK_SUFFIXES)]
        self._pack_of: dict[str, str] = {}  # by the name of a file in it
        self._downloaded_packs: list[str] = []
        self._seen: set[Path] = set()
        self._fetched: list[Path] = []

    def run(self) -> None:
        data_set, remarks = self._data_set, self._outcome.remarks
        remarks.append(f"{data_set.name} is at revision {self._hub.commit}.")
        try:
            self._place_files()
            for suffixes in (ARCHIVES, PARQUET):
                # Packs can be huge, and may only repeat what has come already.
                if not data_set.lacking_is_exact or data_set.lacking():
                    self._look_into_packs(suffixes)
                    self._place_files()
        finally:
            self._outcome.fetched += len(self._fetched)
        if lacking := data_set.lacking():
            raise UserError(f"a run would still lack {some_of(lacking, 3)}. {self._contents()}")
        remarks += data_set.remarks()
        if self._hub.folder.exists():
            shutil.rmtree(self._hub.folder)

    def _place_files(self) -> None:
        """A file that is already there is the user's."""
        places = self._data_set.places([*self._names, *self._pack_of])
        places = {place: name for place, name in places.items() if place not in self._seen}
        self._seen |= places.keys()
        self._note_present({place: name for place, name in places.items() if os.path.lexists(place)})
        wanted: dict[str, list[Path]] = {}
        for place, name in places.items():
            if not os.path.lexists(place):
                wanted.setdefault(name, []).append(place)
        if wanted:
            write_text(self._pin, self._hub.commit)

        def move(name: str) -> None:
            self._copy(self._hub.folder / name, wanted[name])
            (self._hub.folder / name).unlink()

        packs = list(dict.fromkeys(self._pack_of[name] for name in wanted if name in self._pack_of))
        self._hub.download([name for name in wanted if name not in self._pack_of], move)
        self._download_packs(packs)
        for pack in packs:
            self._unpack(pack, wanted)

    def _note_present(self, places: Mapping[Path, str]) -> None:
        """Only sizes are compared, since reading it all again would take long."""
        self._outcome.present += len(places)
        sizes = {place: self._hub.files[name].size for place, name in places.items() if name in self._hub.files}
        edited = [str(place) for place, size in sizes.items() if not place.is_file() or place.stat().st_size != size]
        if edited:
            self._outcome.remarks.append(f"Kept, although they differ from that revision: {some_of(edited)}.")

    def _look_into_packs(self, suffixes: tuple[str, ...]) -> None:
        """What a pack holds is written down, so that it is fetched again only for a file that is needed and absent."""
        packs = [name for name in self._hub.files if name.endswith(suffixes)]
        packs = [pack for pack in packs if self._data_set.may_need(pack, self._names)]
        lists = {pack: self._work / f"{digest([self._hub.commit, pack])[:16]}.json" for pack in packs}
        self._download_packs([pack for pack in packs if not lists[pack].exists()])
        for pack in packs:
            if not lists[pack].exists():
                try:
                    write_json(lists[pack], [name for name, _ in members(pack, self._hub.folder / pack)])
                except Exception as error:  # each format has its own family of errors
                    raise UserError(f"{self._hub.folder / pack} cannot be unpacked ({cause_of(error)}).") from None
            self._pack_of |= {name: pack for name in read_json(lists[pack]) if name not in self._hub.files}

    def _download_packs(self, packs: list[str]) -> None:
        for pack in packs:
            require_reader(pack)
        self._hub.download(
            [pack for pack in packs if pack not in self._downloaded_packs], self._downloaded_packs.append
        )

    def _unpack(self, pack: str, wanted: Mapping[str, list[Path]]) -> None:
        for name, content in members(pack, self._hub.folder / pack):
            if name in wanted and self._pack_of.get(name) == pack:
                first, *others = wanted[name]
                with replacing(first) as scratch, open(scratch, "wb") as file:
                    shutil.copyfileobj(content, file)
                self._fetched.append(first)
                self._copy(first, others)

    def _copy(self, file: Path, places: list[Path]) -> None:
        for place in places:
            with replacing(place) as scratch:
                shutil.copyfile(file, scratch)
            self._fetched.append(place)

    def _contents(self) -> str:
        """For a layout that is not known here: one name from each folder and of each format."""
        names = [*self._hub.files, *self._pack_of]
        examples = {(name.split("/")[0] if "/" in name else "", Path(name).suffix): name for name in reversed(names)}
        kept = f" Its packs are kept in {self._hub.folder}." if self._downloaded_packs else ""
        return (
            f"{len(self._fetched)} file(s) could be placed, of {len(names)} such as "
            f"{some_of(sorted(examples.values()), 12) or 'none'}.{kept} Put the rest in place by hand."
        )
