"""MemoBench's public files."""

from worldgauge.benchmarks.downloads import Downloads, GitHubFiles, HubDataSet, Placement
from worldgauge.benchmarks.memobench.dataset import PHASE_TABLES, data_folder
from worldgauge.benchmarks.memobench.settings import MemoBenchSettings

REPOSITORY, COMMIT = "MemoBench-Team/MemoBench", "f4edb0c4f9f1820bac837ee30d4957811cf275ff"
DATA_SET = "tonyc54/MemoBench"


def downloads(settings: MemoBenchSettings) -> Downloads | None:
    if not settings.data:
        return None
    data = data_folder(settings.data)
    tables = [Placement(f"data/{folder}/*", data, under="data/") for folder in ("sam3_metadata", "vqa_questions")]
    needed = [f"{stem}.*" for split, stem in PHASE_TABLES.items() if settings.mode in ("both", split)]
    return Downloads(GitHubFiles(REPOSITORY, COMMIT, tables), HubDataSet(DATA_SET, settings.revision, data, needed))
