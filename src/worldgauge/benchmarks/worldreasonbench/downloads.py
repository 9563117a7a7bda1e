"""WorldReasonBench's public files."""

from pathlib import Path

from worldgauge.benchmarks.downloads import Downloads, GitHubFiles, HubDataSet, read_checksums
from worldgauge.benchmarks.locating import nearest_files_named
from worldgauge.benchmarks.worldreasonbench.categories import CATEGORIES, category_in
from worldgauge.benchmarks.worldreasonbench.checkout import DATA_FOLDER, PROMPT_FILES, QA_FILES, QA_FOLDER
from worldgauge.benchmarks.worldreasonbench.hub_files import InputImages, PairVideos
from worldgauge.benchmarks.worldreasonbench.repository import REPOSITORY
from worldgauge.benchmarks.worldreasonbench.settings import WorldReasonBenchSettings

CHECKSUMS = read_checksums(Path(__file__).with_name("checksums.txt"))
QA_TABLES = {category: f"{DATA_FOLDER}/{QA_FOLDER}/qa_{category}.json" for category in CATEGORIES}
PROMPT_TABLES = {category: f"{DATA_FOLDER}/{category}_with_prompts.json" for category in CATEGORIES}
PAIRS_FILE = f"{DATA_FOLDER}/statistics_model_pairs_by_task_stratified_balanced_tie_v2.json"
TERMS = (
    "Its terms forbid redistribution, modification and commercial use, and downloading means accepting them. "
    f"Read them at https://github.com/{REPOSITORY.name}, then set worldreasonbench.accept_terms: true."
)


def downloads(settings: WorldReasonBenchSettings) -> Downloads | None:
    if not settings.qa and not settings.pairs:
        return None
    if not settings.accept_terms:
        return Downloads(obstacle=TERMS)
    tables: dict[Path, str] = {}
    elsewhere = []
    for path in map(Path, settings.qa):
        is_folder = path.is_dir() or (not path.exists() and path.suffix.lower() != ".json")
        wanted = _tables_in(path) if is_folder else _table_at(path)
        if not wanted and not path.exists():
            elsewhere.append(f"{path} is named after none of {', '.join(CATEGORIES)}. Name a folder to get all four.")
        tables |= wanted
    data_sets: list[HubDataSet] = [InputImages(settings)]
    if settings.pairs:
        pairs = Path(settings.pairs)
        tables[pairs] = PAIRS_FILE
        tables |= {pairs.with_name(Path(table).name): table for table in PROMPT_TABLES.values()}
        if set(settings.protocols) != {"qa"}:
            data_sets.append(PairVideos(pairs, settings.pair_root))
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
