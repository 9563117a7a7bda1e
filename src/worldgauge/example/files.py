"""The files that rendering the example writes, so that its rule can declare them."""

from pathlib import Path

GENERATORS = ("faithful", "forgetful", "stale", "never-turns")
JUDGED_GENERATORS = ("faithful", "forgetful")
FRAME_FOLDER = "memobench/Synthetic_processed/Street/Street_001/RGB1"
_DATA = (
    "memobench/Synthetic_processed/Synthetic_ExitReenter.xlsx",
    "memobench/Synthetic_processed/Street/Street_001/1/poses.npy",
    "memobench/Synthetic_processed/Street/Street_001/1/intrinsics.npy",
    "memobench/Real_Raw/Real_ExitReenter.xlsx",
    "memobench/Real_Raw/001/001.mp4",
    "memobench/Real_Raw/001/raw/001_mapanything.npz",
    "memobench/sam3_metadata/synthetic_metadata.csv",
    "memobench/sam3_metadata/real_metadata.csv",
    "memobench/vqa_questions/failure-cases.csv",
    "memobench/vqa_questions/Street-1-questions.csv",
    "videoscience/experiments.csv",
    "worldreasonbench/qa.json",
    "worldreasonbench/fill-1.png",
    "worldreasonbench/inflate-1.png",
)
_VIDEOS = ("memobench/Synthetic/Street_001.mp4", "memobench/Real/001.mp4")
_JUDGED_VIDEOS = (
    "videoscience/vid_001_run_1.mp4",
    "videoscience/vid_002_run_1.mp4",
    "worldreasonbench/fill-1.mp4",
    "worldreasonbench/inflate-1.mp4",
)


def example_files(folder: Path) -> list[Path]:
    """Besides the frames in FRAME_FOLDER."""
    files = [folder / name for name in _DATA]
    files += [folder / generator / name for generator in GENERATORS for name in _VIDEOS]
    files += [folder / generator / name for generator in JUDGED_GENERATORS for name in _JUDGED_VIDEOS]
    return files
