"""Where MemoBench's public files come from.

The authors' repository has their judge's wording, the metadata tables and the question banks, all pinned by checksum.
Their Hugging Face data set has the phase tables and the ground truth.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from worldgauge.benchmarks.downloads import (
    WORK_FOLDER,
    Downloads,
    GitHubFiles,
    HubDataSet,
    best_fitting,
    read_checksums,
)
from worldgauge.benchmarks.ids import ChosenIds, ids_in
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.memobench.data import (
    DATA_SET,
    PHASE_TABLES,
    README_FOLDERS,
    SELECTION,
    MemoCase,
    data_folder,
    listed_cases,
    phase_table,
    splits_in,
    truth_path,
)
from worldgauge.errors import UserError, some_of
from worldgauge.io.table_files import TABLE_SUFFIXES, find_table
from worldgauge.settings.repository import Passage, Repository

if TYPE_CHECKING:
    from worldgauge.benchmarks.memobench.settings import MemoBenchSettings

VQA_SCRIPT = "evaluation/vqa/llm-vqa.py"
REPOSITORY = Repository(
    "MemoBench-Team/MemoBench",
    "f4edb0c4f9f1820bac837ee30d4957811cf275ff",
    scripts={VQA_SCRIPT: "50fc060f4666ebd05f15f480d688e9463ba00d6af9cf24195d469da1e9d4d6b1"},
    passages={
        "vqa": Passage(VQA_SCRIPT, 211),  # its one value is the question bank
    },
    own_folder="evaluation/vqa",
)
CHECKSUMS = read_checksums(Path(__file__).with_name("checksums.txt"))
# Of the published cases, as `Listing.compare_with_published` is given them.
PUBLISHED_DIGESTS = {"prompts": "6ff480e63b00151b", "subjects": "3ca4bab2452b9fec", "questions": "8e59cf190f8ce7e7"}
# How the paths of a clip's files end. Depth maps and the other estimate of the poses are never read.
CLIP_FILES = {
    "synthetic": r"(?P<scene>[^/]+)_\d+/(RGB\d+/[^/]+|(\d+/)?(poses|intrinsics)\.npy|camera_full\d+\.csv)",
    "real": r"\d+/(\d+\.mp4|FRAMES/[^/]+|raw/\d+_mapanything\.npz)",
}


def downloads(settings: "MemoBenchSettings") -> Downloads | None:
    if not settings.data:
        return None
    data = data_folder(settings.data)
    tables = {data / path.removeprefix("data/"): path for path in CHECKSUMS}
    files = GitHubFiles(REPOSITORY, CHECKSUMS, tables, settings.place_for_scripts)
    return Downloads(files, [] if settings.clips else [_GroundTruth(data, settings)])


class _GroundTruth(HubDataSet):
    """Which files of the data set a run reads, and where in data/ they belong."""

    name = DATA_SET

    def __init__(self, data: Path, settings: "MemoBenchSettings") -> None:
        self.revision = settings.revision
        self._data, self._settings, self._splits = data, settings, splits_in(settings.mode)

    @cached_property
    def _ids(self) -> ChosenIds | None:
        return ids_in(self._settings, "memobench")

    @cached_property
    def _chosen_splits(self) -> list[str]:
        """Those that `ids` may choose from. Only a real clip's id is a number."""
        if self._ids is None:
            return self._splits
        chosen = {"real" if key.isdecimal() else "synthetic" for key in self._ids.as_given}
        return [split for split in self._splits if split in chosen]

    def work_folder(self) -> Path:
        return self._data / WORK_FOLDER

    def places(self, names: Sequence[str]) -> dict[Path, str]:
        places = {}
        for split in self._splits:
            if table := _table_among(names, PHASE_TABLES[split]):
                # A split that is already here is completed under the name that it has.
                own = phase_table(self._data, split)
                folder = own.parent if own else self._data / (table.parent.name or README_FOLDERS[split])
                places[own or folder / table.name] = str(table)
                places |= _clip_files(names, split, table.parent, folder, self._ids)
        if "real" in self._splits and (selection := _table_among(names, SELECTION)):
            places[find_table(self._data / SELECTION) or self._data / selection.name] = str(selection)
        return places

    def may_need(self, pack: str, names: Sequence[str]) -> bool:
        if pack.endswith(".parquet") or re.match("depth|thresholded", PurePosixPath(pack).name, re.IGNORECASE):
            return False
        words = re.findall("[a-z]+", pack.casefold())
        owners = {split for split in PHASE_TABLES if split in words or _lies_with_table(pack, names, split)}
        return not owners or not owners.isdisjoint(self._chosen_splits)

    def lacking(self) -> list[str]:
        tables = {split: table for split in self._splits if (table := phase_table(self._data, split))}
        if self._ids and tables.keys() >= set(self._chosen_splits):
            self._ids.require_known([case.id for split in tables for case in self._cases(split)], tables.values())
        lacking = []
        for split in self._chosen_splits:
            if split not in tables:
                lacking.append(f"{PHASE_TABLES[split]}.xlsx, in a folder of {self._data}")
            elif not any(has_truth for _, has_truth in self._clips(split)):
                lacking.append(f"the ground truth of every {split} clip")
        return lacking

    def remarks(self) -> list[str]:
        """A few gaps are no failure, since no later run could fill them."""
        gaps = [clip for split in self._splits for clip, has_truth in self._clips(split) if not has_truth]
        return [f"The phase tables list {len(gaps)} clip(s) without a ground truth: {some_of(gaps)}."] if gaps else []

    def _clips(self, split: str) -> Iterator[tuple[str, bool]]:
        for case in self._cases(split):
            if self._ids is None or self._ids.includes(case.id):
                yield case.id, bool(truth_path(self._data, case))

    def _cases(self, split: str) -> list[MemoCase]:
        table = phase_table(self._data, split)
        return [case for _, case in listed_cases(self._data, split, table, Listing())] if table else []


def _tables_among(names: Sequence[str], stem: str) -> list[PurePosixPath]:
    """In the order in which a run prefers their formats."""
    named = [PurePosixPath(name) for name in names if stem.casefold() in name.casefold()]
    return [path for end in TABLE_SUFFIXES for path in named if path.name.casefold() == stem.casefold() + end]


def _table_among(names: Sequence[str], stem: str) -> PurePosixPath | None:
    tables = _tables_among(names, stem)
    if len({table.parent for table in tables}) > 1:
        raise UserError(f"{' and '.join(map(str, tables))} could each be the table. Fetch the right folder by hand.")
    return tables[0] if tables else None


def _lies_with_table(pack: str, names: Sequence[str], split: str) -> bool:
    return any(pack.startswith(f"{table.parent}/") for table in _tables_among(names, PHASE_TABLES[split]))


def _clip_files(
    names: Sequence[str], split: str, source: PurePosixPath, folder: Path, ids: ChosenIds | None
) -> dict[Path, str]:
    """Packs add folders of their own to a name, so it is enough that the split's folder is one of them."""
    ending = re.compile(rf"(?:^|/)(?P<path>{CLIP_FILES[split]})$", re.IGNORECASE)
    candidates: dict[Path, dict[str, int]] = {}
    for name in names:
        if (found := ending.search(name)) and (not source.name or source.name in name.split("/")):
            inner = Path(found.groupdict().get("scene", ""), found["path"])
            if ids is None or ids.includes(found["path"].partition("/")[0]):
                candidates.setdefault(folder / inner, {})[name] = name == str(source / inner)
    return {place: best_fitting(fits, place) for place, fits in candidates.items()}
