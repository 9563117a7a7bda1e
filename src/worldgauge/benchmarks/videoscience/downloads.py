"""VideoScience's public files."""

from pathlib import Path

from worldgauge.benchmarks.downloads import Downloads, GitHubFiles, read_checksums
from worldgauge.benchmarks.videoscience.repository import ALL_PROMPTS, REPOSITORY
from worldgauge.benchmarks.videoscience.settings import VideoScienceSettings

CHECKSUMS = read_checksums(Path(__file__).with_name("checksums.txt"))
PAPER_PROMPTS = "data/database/data_filtered.jsonl"
RATINGS = "data/database/annotations.json"
IMAGE_CASES = "Its authors count 40 image-to-video cases too, but their images have not been found anywhere."


def downloads(settings: VideoScienceSettings) -> Downloads | None:
    tables = {}
    if settings.experiments:
        path = Path(settings.experiments)
        tables[path] = ALL_PROMPTS if path.suffix.lower() == ".csv" else PAPER_PROMPTS
    if settings.human_ratings:
        tables[Path(settings.human_ratings)] = RATINGS
    if not tables:
        return None
    files = GitHubFiles(REPOSITORY, CHECKSUMS, tables, settings.place_for_scripts, with_scripts=[ALL_PROMPTS])
    return Downloads(files, elsewhere=[IMAGE_CASES])
