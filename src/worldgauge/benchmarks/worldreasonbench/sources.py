"""What the `data` target fetches for WorldReasonBench, and where it puts each file.

The tables come from the authors' repository. The input images and the pairs' videos come from two Hugging Face data
sets. The authors describe no layout for either, so a file is recognised by the names in its path, at any depth.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from worldgauge.benchmarks.downloads import (
    WORK_FOLDER,
    Downloads,
    GitHubFiles,
    HubDataSet,
    best_fitting,
    read_checksums,
)
from worldgauge.benchmarks.ids import ChosenIds, ids_in
from worldgauge.benchmarks.locating import PICTURE_SUFFIXES, Locator, nearest_files_named
from worldgauge.benchmarks.worldreasonbench.data import CATEGORIES, category_in, read_pairs, read_prompt_file
from worldgauge.benchmarks.worldreasonbench.pair_listing import find_root_of_videos, task_ids
from worldgauge.benchmarks.worldreasonbench.repository import (
    DATA_FOLDER,
    PROMPT_FILES,
    QA_FILES,
    QA_FOLDER,
    REPOSITORY,
    ImageFinder,
    stated_path,
)
from worldgauge.benchmarks.worldreasonbench.settings import PROMPT_FIELDS, WorldReasonBenchSettings
from worldgauge.io.rows import column_key

CHECKSUMS = read_checksums(Path(__file__).with_name("checksums.txt"))
QA_TABLES = {category: f"{DATA_FOLDER}/{QA_FOLDER}/qa_{category}.json" for category in CATEGORIES}
PROMPT_TABLES = {category: f"{DATA_FOLDER}/{category}_with_prompts.json" for category in CATEGORIES}
PAIRS_FILE = f"{DATA_FOLDER}/statistics_model_pairs_by_task_stratified_balanced_tie_v2.json"
_TERMS = (
    "Its terms forbid redistribution, modification and commercial use, and downloading means accepting them. "
    f"Read them at https://github.com/{REPOSITORY.name}, then set worldreasonbench.accept_terms: true."
)
_FIELD_KEYS = {column_key(field) for field in PROMPT_FIELDS}


def downloads(settings: WorldReasonBenchSettings) -> Downloads | None:
    if not settings.qa and not settings.pairs:
        return None
    if not settings.accept_terms:
        return Downloads(refusal=_TERMS)
    tables: dict[Path, str] = {}
    elsewhere = []
    for path in map(Path, settings.qa):
        is_folder = path.is_dir() or (not path.exists() and path.suffix.lower() != ".json")
        wanted = _tables_in(path) if is_folder else _table_at(path)
        if not wanted and not path.exists():
            elsewhere.append(f"{path} is named after none of {', '.join(CATEGORIES)}. Name a folder to get all four.")
        tables |= wanted
    data_sets: list[HubDataSet] = [_InputImages(settings)]
    if settings.pairs:
        pairs = Path(settings.pairs)
        tables[pairs] = PAIRS_FILE
        tables |= {pairs.with_name(Path(table).name): table for table in PROMPT_TABLES.values()}
        if settings.judges or set(settings.protocols) != {"qa"}:
            data_sets.append(_PairVideos(settings))
    return Downloads(GitHubFiles(REPOSITORY, CHECKSUMS, tables, settings.place_for_scripts), data_sets, elsewhere)


def _table_at(path: Path) -> dict[Path, str]:
    """The authors' file that it is named after, if any."""
    category = category_in(path.name)
    return {path: (PROMPT_TABLES if path.match(PROMPT_FILES) else QA_TABLES)[category]} if category else {}


def _tables_in(folder: Path) -> dict[Path, str]:
    """It stands for the repository's root, unless it already holds QA files at another depth."""
    own = [Path(file) for file in nearest_files_named(str(folder), QA_FILES)]
    if own and own[0].parent != folder / DATA_FOLDER / QA_FOLDER:
        return {place: table for file in own for place, table in _table_at(file).items()}
    return {folder / table: table for table in [*QA_TABLES.values(), *PROMPT_TABLES.values()]}


@dataclass(frozen=True)
class _MissingFile:
    """An image or a video that a run would look for, and not find."""

    root: Path
    path: Path  # from the root; its stem is the id of its case
    suffixes: Sequence[str]  # the formats in which a run finds it
    model: Sequence[str] = ()  # a video's path must have one of these names

    def could_be(self, name: PurePath) -> bool:
        """Whether a file of the data set, which is named after the same case, may be this one."""
        keys = _keys(name)
        fields, own_fields = keys & _FIELD_KEYS, _keys(self.path) & _FIELD_KEYS
        return (
            name.suffix.lower() in self.suffixes
            and category_in(str(name)) in ("", category_in(str(self.path)))
            and (not self.model or not keys.isdisjoint(map(column_key, self.model)))
            and not (own_fields and fields - own_fields)
        )

    def fit_of(self, name: PurePath) -> int:
        """How many names their paths share. The path as it is stated fits best."""
        is_as_stated = name.parts[-len(self.path.parts) :] == self.path.parts
        return len(_keys(name) & _keys(self.path)) + is_as_stated


class _MediaDataSet(HubDataSet):
    lacking_is_exact = True

    @abstractmethod
    def _missing(self) -> list[_MissingFile]:
        """The files that a run needs of this data set, and does not have yet."""

    def places(self, names: Sequence[str]) -> dict[Path, str]:
        by_part: dict[str, list[str]] = {}
        for name in names:
            for part in {PurePath(name).stem, PurePath(name).parent.name}:  # <id>.mp4, or <id>/<model>.mp4
                by_part.setdefault(part.casefold(), []).append(name)
        places = {}
        for missing in self._missing():
            namesakes = by_part.get(missing.path.stem.casefold(), [])
            fits = {name: missing.fit_of(PurePath(name)) for name in namesakes if missing.could_be(PurePath(name))}
            if fits:
                name = best_fitting(fits, missing.root / missing.path)
                places[missing.root / missing.path.with_suffix(PurePath(name).suffix)] = name
        return places

    def lacking(self) -> list[str]:
        return [str(missing.root / missing.path) for missing in self._missing()]


class _InputImages(_MediaDataSet):
    name = "WorldReasonBench/WorldReasonBench"

    def __init__(self, settings: WorldReasonBenchSettings) -> None:
        self._settings = settings

    def work_folder(self) -> Path:
        files = [*self._qa_files(), Path(self._settings.pairs or "")]
        return self._root_for(files[0]) / WORK_FOLDER / "images"

    def may_need(self, pack: str, names: Sequence[str]) -> bool:
        return "video" not in pack.casefold() or "image" in pack.casefold()

    def _missing(self) -> list[_MissingFile]:
        ids = ids_in(self._settings, "worldreasonbench")
        if ids:
            self._require_known(ids)
        return [
            _MissingFile(self._root_for(file), Path(category, f"{name}.png"), PICTURE_SUFFIXES)
            for file, category, name in dict.fromkeys(self._cases_without_image())
            if category in CATEGORIES and (ids is None or ids.includes(name, f"{category}::{name}"))
        ]

    def _require_known(self, ids: ChosenIds) -> None:
        files, pairs = self._qa_files(), self._settings.pairs
        cases = [case for file in files for case in read_prompt_file(file, self._settings.images)]
        names = [case.id for case in cases] + [f"{case.category}::{case.id}" for case in cases]
        if pairs and Path(pairs).is_file():
            files.append(Path(pairs))
            names += task_ids(pairs)
        if files:  # without any, their download has failed, and that is reported
            ids.require_known(names, files)

    def _cases_without_image(self) -> Iterator[tuple[Path, str, str]]:
        """Each with the file that lists it, and its category."""
        settings, in_qa = self._settings, set()
        for file in self._qa_files():
            for case in read_prompt_file(file, settings.images):
                in_qa.add((case.category, case.id))
                if not case.image:
                    yield file, category_in(file.name) or case.category, case.id
        if settings.pairs and (file := Path(settings.pairs)).is_file():
            images = ImageFinder(file, settings.images, _root_of_pairs(file, settings.pair_root))
            for category, task, stated in dict.fromkeys((p.category, p.task, p.image) for p in read_pairs(file)):
                found = images.first_of(images.as_stated(stated), images.in_usual_place(category, task))
                if not found and (category, task) not in in_qa:  # a task also finds the image of its QA case
                    yield file, category, task

    def _qa_files(self) -> list[Path]:
        files = [nearest_files_named(given, QA_FILES, PROMPT_FILES) or [given] for given in self._settings.qa]
        return [Path(file) for each in files for file in each if Path(file).is_file()]

    def _root_for(self, file: Path) -> Path:
        """Where the images of a file's cases go. In the authors' repository that is data/, for every file."""
        if self._settings.images:
            return Path(self._settings.images)
        return file.parent.parent if file.parent.name == QA_FOLDER else file.parent


class _PairVideos(_MediaDataSet):
    name = "WorldReasonBench/WorldRewardBench"

    def __init__(self, settings: WorldReasonBenchSettings) -> None:
        self._settings, self._file, self._given_root = settings, Path(settings.pairs or ""), settings.pair_root

    def work_folder(self) -> Path:
        return Path(self._given_root or self._file.parent) / WORK_FOLDER / "videos"

    def may_need(self, pack: str, names: Sequence[str]) -> bool:
        return not pack.endswith(".parquet")  # only pictures are read from those

    def _missing(self) -> list[_MissingFile]:
        if not self._file.is_file():
            return []
        root, locator = _root_of_pairs(self._file, self._given_root), Locator()
        ids = ids_in(self._settings, "worldreasonbench")
        pairs = [pair for pair in read_pairs(self._file) if ids is None or ids.includes(pair.task)]
        models = {
            video: model for pair in pairs for video, model in zip(pair.videos, pair.models, strict=True) if video
        }
        missing = []
        for video, model in models.items():
            path = stated_path(video)
            if not locator.find(root / path):
                folder = path.parts[1:-1][:1]  # videos/<folder>/..., which need not be the model's name
                missing.append(_MissingFile(root, path, [path.suffix.lower()], [model, *folder]))
        return missing


def _keys(path: PurePath) -> set[str]:
    return {column_key(part) for part in path.with_suffix("").parts}


def _root_of_pairs(file: Path, given_root: str | None) -> Path:
    """Where the first videos are, the rest go too."""
    return find_root_of_videos(str(file), given_root) or Path(given_root or file.parent)
