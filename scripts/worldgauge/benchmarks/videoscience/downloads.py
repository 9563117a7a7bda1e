"""VideoScience's public files."""

from pathlib import Path

from worldgauge.benchmarks.downloads import Downloads, GitHubFiles, Placement
from worldgauge.benchmarks.videoscience.settings import VideoScienceSettings

REPOSITORY, COMMIT = "hao-ai-lab/VideoScience", "0b3bb2da74388991bf842bca1096a6a25d3c9311"
FOLDER = "data/database"
IMAGE_CASES = "Its authors count 40 image-to-video cases too, but their images have not been found anywhere."


def downloads(settings: VideoScienceSettings) -> Downloads | None:
    placements = []
    if settings.experiments:
        path = Path(settings.experiments)
        original = "data.csv" if path.suffix.lower() == ".csv" else "data_filtered.jsonl"
        placements.append(Placement(f"{FOLDER}/{original}", path))
    if settings.human_ratings:
        placements.append(Placement(f"{FOLDER}/annotations.json", Path(settings.human_ratings)))
    return Downloads(GitHubFiles(REPOSITORY, COMMIT, placements), elsewhere=[IMAGE_CASES]) if placements else None
