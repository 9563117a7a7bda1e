"""WorldReasonBench's public files."""

from pathlib import Path

from worldgauge.benchmarks.downloads import Downloads, GitHubFiles, Placement
from worldgauge.benchmarks.worldreasonbench.categories import CATEGORIES, category_in
from worldgauge.benchmarks.worldreasonbench.checkout import PROMPT_FILES
from worldgauge.benchmarks.worldreasonbench.settings import WorldReasonBenchSettings

REPOSITORY, COMMIT = "UniX-AI-Lab/WorldReasonBench", "4dbc6ab91f8eac7db597a3db2824469f96c9a033"
QA_FOLDER = "data/data_with_qa_gemini"
PAIRS_FILE = "data/statistics_model_pairs_by_task_stratified_balanced_tie_v2.json"
TERMS = (
    "Its terms forbid redistribution, modification and commercial use, and downloading means accepting them. "
    f"Read them at https://github.com/{REPOSITORY}, then set worldreasonbench.accept_terms: true."
)
MEDIA = (
    "The input images and the pairs' videos are at https://huggingface.co/datasets/WorldReasonBench, which names no "
    "single data set. Get them there, and set worldreasonbench.images and pair_root."
)


def downloads(settings: WorldReasonBenchSettings) -> Downloads | None:
    if not settings.qa and not settings.pairs:
        return None
    if not settings.accept_terms:
        return Downloads(obstacle=TERMS)
    placements, elsewhere = [], [MEDIA]
    for path in map(Path, settings.qa):
        category = category_in(path.name)
        if path.suffix.lower() != ".json":
            placements.append(Placement(f"{QA_FOLDER}/qa_*.json", path, under=""))
            placements.append(Placement(f"data/{PROMPT_FILES}", path, under=""))
        elif category and path.match(PROMPT_FILES):
            placements.append(Placement(f"data/{category}_with_prompts.json", path))
        elif category:
            placements.append(Placement(f"{QA_FOLDER}/qa_{category}.json", path))
        elif not path.exists():
            elsewhere.append(f"{path} is named after none of {', '.join(CATEGORIES)}. Name a folder to get all four.")
    if settings.pairs:
        placements.append(Placement(PAIRS_FILE, Path(settings.pairs)))
        placements.append(Placement(f"data/{PROMPT_FILES}", Path(settings.pairs).parent, under="data/"))
    return Downloads(GitHubFiles(REPOSITORY, COMMIT, placements), elsewhere=elsewhere)
