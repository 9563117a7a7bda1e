"""The tasks of the pairs file, with their videos, prompts and images."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from worldgauge.benchmarks.listing import Listing, Slot, sampled
from worldgauge.benchmarks.locating import Locator, files_named
from worldgauge.benchmarks.worldreasonbench.data import (
    PAIRS_OWNER,
    Case,
    Pair,
    model_named,
    note_missing_images,
    read_pairs,
    read_prompt_file,
)
from worldgauge.benchmarks.worldreasonbench.repository import (
    CATEGORIES,
    DATA_FOLDER,
    PROMPT_FILES,
    Images,
    roots_around,
    stated_path,
)
from worldgauge.benchmarks.worldreasonbench.settings import WorldReasonBenchSettings, own_settings
from worldgauge.errors import UserError, some_of
from worldgauge.io.hashing import stat_signature
from worldgauge.io.rows import plain_id
from worldgauge.settings.root import Settings


@cache
def root_of_videos(pairs_file: str, given_root: str | None) -> Path | None:
    """Where the pairs' paths start; None if no video is there. Unless it is given, the place that has the most."""
    videos = {stated_path(video) for pair in read_pairs(Path(pairs_file)) for video in pair.videos if video}
    locator = Locator()
    roots = [Path(given_root)] if given_root else roots_around(Path(pairs_file))
    counts = {root: sum(bool(locator.find(root / video)) for video in videos) for root in roots}
    best = max(roots, key=counts.__getitem__)
    return best if counts[best] else None


def list_pairs(all_settings: Settings, qa_cases: Iterable[Case], listing: Listing[Case]) -> None:
    settings = own_settings(all_settings)
    path = Path(settings.pairs or "")
    root = root_of_videos(str(path), settings.pair_root) or Path(settings.pair_root or path.parent)
    listing.tables.append(path)
    listing.folders[PAIRS_OWNER] = str(root)
    listing.unrecognised[PAIRS_OWNER] = []
    locator = Locator()
    tasks = {task.id: task for task in _tasks(settings, root, list(qa_cases), listing)}
    for task in sampled(all_settings, tasks, lambda task: [task.category], listing, "tasks of the pairs file").values():
        key = f"pairs::{task.id}"
        listing.cases[key] = task
        videos = {name: video for pair in task.pairs for name, video in zip(pair.video_ids, pair.videos, strict=True)}
        for name, video in videos.items():
            found = locator.find(root / stated_path(video)) if video else None
            listing.slots.append(Slot(PAIRS_OWNER, name, key, (str(found),) if found else ()))
        listing.expected_names += videos.values()


def require_pair_videos(generator: str, settings: WorldReasonBenchSettings, listing: Listing[Case]) -> None:
    """For a generator whose own folder is not judged, so that its videos in the pairs file are all that it has."""
    models = sorted({model for case in listing.cases.values() for pair in case.pairs for model in pair.models})
    model = model_named(generator, models)
    if model is None:
        where = f"the first {settings.limit} pair(s) of {settings.pairs}" if settings.limit else settings.pairs
        raise UserError(
            f"{generator} is not a model in {where}, so none of its videos would be judged. To judge its own folder, "
            "set worldreasonbench.qa, with the qa or pointwise protocol. Otherwise drop the generator, or name it as "
            f"the pairs do: {some_of(models, 12)}."
        )
    pair_slots = [slot for slot in listing.slots if slot.paths]
    if pair_slots and not any(slot.id.endswith(f"::{model}") for slot in pair_slots):
        raise UserError(f"{settings.pairs}: none of the videos of {model} is under {listing.folders[PAIRS_OWNER]}.")


def _tasks(settings: WorldReasonBenchSettings, root: Path, qa_cases: list[Case], listing: Listing[Case]) -> list[Case]:
    path = Path(settings.pairs or "")
    by_task: dict[str, list[Pair]] = {}
    for pair in read_pairs(path)[: settings.limit]:
        by_task.setdefault(pair.task, []).append(pair)
    images = Images(path, settings.images, root)
    sources = [_by_id(qa_cases)]
    tasks = [_task(path, pairs, sources, images) for pairs in by_task.values()]
    if not all(task.prompt for task in tasks):
        files = _prompt_files(path, root, settings.images)
        sources.append(_by_id(case for file in files for case in read_prompt_file(file, settings.images)))
        listing.tables += files
        tasks = [_task(path, pairs, sources, images) for pairs in by_task.values()]
    warning = note_missing_images("task(s) of the pairs file", [task.id for task in tasks if not task.image])
    listing.notes += warning
    unprompted = [task.id for task in tasks if not task.prompt]
    if unprompted:
        problem = (
            f"{path}: {len(unprompted)} of {len(tasks)} task(s) have no prompt, and cannot be judged without one: "
            f"{some_of(unprompted)}. Put the benchmark's <category>_with_prompts.json files beside it, or name files "
            "with these ids in worldreasonbench.qa."
        )
        raise UserError("\n".join([problem, *warning]))
    return tasks


def _prompt_files(pairs_file: Path, root: Path, images_root: str | None) -> list[Path]:
    """Those beside the pairs file; or, for a pairs file that was taken out of the repository, those in it."""
    others = [root, Path(images_root)] if images_root else [root]
    for folder in [pairs_file.parent, *others, *(other / DATA_FOLDER for other in others)]:
        files = files_named(folder, PROMPT_FILES)
        if files:
            return [Path(file) for file in files]
    return []


def _by_id(cases: Iterable[Case]) -> dict[str, list[Case]]:
    by_id: dict[str, list[Case]] = {}
    for case in cases:
        by_id.setdefault(plain_id(case.id), []).append(case)
    return by_id


def _task(path: Path, pairs: list[Pair], sources: Sequence[dict[str, list[Case]]], images: Images) -> Case:
    """What the pairs do not say about their task comes from the first source that has its case."""
    name = pairs[0].task
    categories = sorted({pair.category for pair in pairs if pair.category})
    if len(categories) > 1:
        raise UserError(f"{path}: task {name} is in {' and '.join(categories)}. Each needs a `task_id` of its own.")
    category = categories[0] if categories else ""
    stated_image = next((pair.image for pair in pairs if pair.image), "")
    # The input image is named after its case, even where the task is not.
    ids = [plain_id(name), plain_id(stated_path(stated_image).stem)]
    matches = [_case_in(category, source.get(case_id, [])) for case_id in ids for source in sources]
    case = next((match for match in matches if match), Case(name, ""))
    category = category or case.category
    image = (
        images.first_of(images.as_stated(stated_image))
        or case.image
        or images.first_of(images.in_usual_place(category, case.id))
    )
    prompt = next((pair.prompt for pair in pairs if pair.prompt), case.prompt)
    return Case(name, category, prompt=prompt, image=image, image_signature=stat_signature([image]), pairs=pairs)


def _case_in(category: str, namesakes: list[Case]) -> Case | None:
    """Categories may share an id, and one's prompt must never stand in for another's."""
    fitting = [case for case in namesakes if case.category == category]
    if not fitting:
        fitting = [case for case in namesakes if category not in CATEGORIES or case.category not in CATEGORIES]
    return fitting[0] if len({case.prompt for case in fitting}) == 1 else None
