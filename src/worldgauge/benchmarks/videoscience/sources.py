"""The authors' repository: the pinned scripts that hold the judge's wording, and the tables that `data` fetches."""

from pathlib import Path
from typing import TYPE_CHECKING

from worldgauge.benchmarks.downloads import Downloads, GitHubFiles, read_checksums
from worldgauge.settings.repository import Passage, Repository

if TYPE_CHECKING:
    from worldgauge.benchmarks.videoscience.settings import VideoScienceSettings

RUBRIC_SCRIPT = "judge/api_manager.py"
PROVIDERS_SCRIPT = "judge/api_providers.py"
CHECKLIST_SCRIPT = "judge/checklist/generate_checklists.py"
REPOSITORY = Repository(
    "hao-ai-lab/VideoScience",
    "0b3bb2da74388991bf842bca1096a6a25d3c9311",
    scripts={
        RUBRIC_SCRIPT: "1ea393d9b00c025f7a61233ab14b16dca2428c3c68f591b68a4bc250a2c3c329",
        PROVIDERS_SCRIPT: "77d22a0bf39ace6468a04384c2fcd87600818e1ad624f01c74633dd7de0fd4a1",
        CHECKLIST_SCRIPT: "e24b8c1464c069776d68c309ea94b01e65c048eff8d5267eaf0e3a986d09aea1",
    },
    # A comment names the values that are filled into its passage.
    passages={
        "rubric": Passage(RUBRIC_SCRIPT, 18),
        "reply_format": Passage(RUBRIC_SCRIPT, 28),
        "expected": Passage(RUBRIC_SCRIPT, 51),  # the expected phenomenon
        "before_prompt": Passage(RUBRIC_SCRIPT, 52),
        "phenomenon_congruency": Passage(RUBRIC_SCRIPT, 73),
        "correct_dynamism": Passage(RUBRIC_SCRIPT, 74),
        "spatio_temporal_continuity": Passage(RUBRIC_SCRIPT, 75),
        "immutability": Passage(RUBRIC_SCRIPT, 76),
        "interaction_realism": Passage(RUBRIC_SCRIPT, 77),
        "before_checklist": Passage(RUBRIC_SCRIPT, 82),
        "after_checklist": Passage(RUBRIC_SCRIPT, 94),
        "before_evidence": Passage(RUBRIC_SCRIPT, 115),
        "detections": Passage(RUBRIC_SCRIPT, 133),  # the percentage of frames
        "track_coherence": Passage(RUBRIC_SCRIPT, 144),  # the score
        "track_count": Passage(RUBRIC_SCRIPT, 146),  # the count
        "track_length": Passage(RUBRIC_SCRIPT, 148),  # the mean length
        "before_tracks": Passage(RUBRIC_SCRIPT, 150),
        "flow_size": Passage(RUBRIC_SCRIPT, 158),  # the mean magnitude
        "flow_direction": Passage(RUBRIC_SCRIPT, 160),  # the mean angle
        "before_flow": Passage(RUBRIC_SCRIPT, 163),
        "text_similarity": Passage(RUBRIC_SCRIPT, 171),  # the cosine
        "reference_distance": Passage(RUBRIC_SCRIPT, 181),  # the mean LPIPS
        "after_evidence": Passage(RUBRIC_SCRIPT, 190),
        "frame_caption": Passage(PROVIDERS_SCRIPT, 185),  # its time
        "before_reference_frames": Passage(PROVIDERS_SCRIPT, 188),
        "reference_caption": Passage(PROVIDERS_SCRIPT, 192),  # its time
        "before_reference_video": Passage(PROVIDERS_SCRIPT, 274),
        "checklist_schema": Passage(CHECKLIST_SCRIPT, 21),
        "checklist": Passage(CHECKLIST_SCRIPT, 45),  # the prompt, the expected phenomenon, the source and its address
        "source_video": Passage(CHECKLIST_SCRIPT, 155),
        "source_page": Passage(CHECKLIST_SCRIPT, 170),  # the page's text
    },
)
ALL_PROMPTS = "data/database/data.csv"  # the only table with the sources that checklists are written from
PAPER_PROMPTS = "data/database/data_filtered.jsonl"
RATINGS = "data/database/annotations.json"
CHECKSUMS = read_checksums(Path(__file__).with_name("checksums.txt"))
# Of the published cases as they are read, to tell whether a run's cases are the paper's.
CASE_CHECKSUMS = {"prompts": "0471a66b9c73de77"}
_IMAGE_CASES = "Its authors count 40 image-to-video cases too, but their images have not been found anywhere."


def downloads(settings: "VideoScienceSettings") -> Downloads | None:
    tables = {}
    if settings.experiments:
        path = Path(settings.experiments)
        tables[path] = ALL_PROMPTS if path.suffix.lower() == ".csv" else PAPER_PROMPTS
    if settings.human_ratings:
        tables[Path(settings.human_ratings)] = RATINGS
    if not tables:
        return None
    files = GitHubFiles(REPOSITORY, CHECKSUMS, tables, settings.place_for_scripts, with_scripts=[ALL_PROMPTS])
    return Downloads(files, elsewhere=[_IMAGE_CASES])
