"""What a bundle holds, and where."""

from dataclasses import dataclass

from worldgauge.reporting.contents import Contents

KIND, FORMAT = "worldgauge-bundle", 1
MANIFEST = "bundle.json"
LAYOUT = "layout.yaml"  # it has no checksum, since it is there to be edited
SCORECARD, SAMPLES = "scorecard.json", "per_sample_scores.jsonl"
RATINGS, AGREEMENT = "ratings.csv", "human_agreement.csv"


@dataclass(frozen=True)
class Manifest:
    kind: str
    format: int
    version: str  # of the worldgauge that wrote it
    contents: Contents
    files: dict[str, str]  # by name: the SHA-256


def figure_data_name(target: str, figure: str) -> str:
    return f"{target}/{figure}.json"
