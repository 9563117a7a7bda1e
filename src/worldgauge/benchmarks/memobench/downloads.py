"""MemoBench's public files."""

from pathlib import Path

from worldgauge.benchmarks.downloads import Downloads, GitHubFiles, read_checksums
from worldgauge.benchmarks.memobench.dataset import data_folder
from worldgauge.benchmarks.memobench.hub_files import GroundTruth
from worldgauge.benchmarks.memobench.repository import REPOSITORY
from worldgauge.benchmarks.memobench.settings import MemoBenchSettings

CHECKSUMS = read_checksums(Path(__file__).with_name("checksums.txt"))


def downloads(settings: MemoBenchSettings) -> Downloads | None:
    if not settings.data:
        return None
    data = data_folder(settings.data)
    tables = {data / path.removeprefix("data/"): path for path in CHECKSUMS}
    files = GitHubFiles(REPOSITORY, CHECKSUMS, tables, settings.place_for_scripts)
    return Downloads(files, [GroundTruth(data, settings)])
