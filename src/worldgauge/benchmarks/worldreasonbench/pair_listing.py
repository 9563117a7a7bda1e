"""Lists the tasks of the pairs file, with their videos, prompts and images.

The released file gives no prompts, so each task takes its own from the case of the same id, in the QA files or in the
prompt files around it.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from worldgauge.benchmarks.ids import ids_in
from worldgauge.benchmarks.listing import Listing, Slot, sampled
from worldgauge.benchmarks.locating import Locator, files_named
from worldgauge.benchmarks.worldreasonbench.data import (
    CATEGORIES,
    PAIRS_OWNER,
    Pair,
    ReasonCase,
    missing_image_warnings,
    model_named,
    read_pairs,
    read_prompt_file,
)
from worldgauge.benchmarks.worldreasonbench.repository import (
    DATA_FOLDER,
    PROMPT_FILES,
    ImageFinder,
    roots_around,
    stated_path,
)
from worldgauge.benchmarks.worldreasonbench.settings import WorldReasonBenchSettings, own_settings
from worldgauge.errors import UserError, some_of
from worldgauge.io.hashing import stat_signature
from worldgauge.io.rows import plain_id
from worldgauge.settings.root import Settings


def judges_pairs(settings: Settings) -> bool:
    """Whether the config's own judge is shown the pairs' videos. Without them, the file still gives people's ratings.

    This is asked before any target runs, even `data`. So a file or videos that are needed, but missing or unreadable,
    count as there: `list_pairs` reports them, and that stops only the targets that need them.
    """
    own = own_settings(settings)
    if "pairwise" in own.protocols and not own.pairs:
        raise UserError("The pairwise protocol needs worldreasonbench.pairs.")
    if not own.pairs or set(own.protocols) == {"qa"} or leaves_out_all_pairs(settings):
        return False
    if has_only_compared_judges(settings) and not _generators_in_pairs_only(settings):
        return False
    if "pairwise" in own.protocols or _generators_in_pairs_only(settings):
        return True
    try:
        return root_of_videos(own.pairs, own.pair_root) is not None
    except UserError:
        return True


def has_only_compared_judges(settings: Settings) -> bool:
    return bool(own_settings(settings).judges) and settings.judge_of("worldreasonbench").provider is None


def leaves_out_all_pairs(settings: Settings) -> bool:
    """Whether `ids` chooses only cases of generators' own folders, of which the pairs file has none."""
    own = own_settings(settings)
    if not (own.pairs and _judges_folders(settings)):
        return False
    try:
        ids = ids_in(own, "worldreasonbench")
        return ids is not None and not ids.includes(*task_ids(own.pairs))
    except UserError:  # the listing reports it
        return False


def task_ids(pairs_file: str) -> list[str]:
    return list(dict.fromkeys(pair.task for pair in read_pairs(Path(pairs_file))))


def count_chosen_tasks(settings: Settings) -> int:
    """Those from which `sample` draws."""
    return len({pair.task for pair in _chosen_pairs(settings, Listing())})


def list_pairs(settings: Settings, qa_cases: Iterable[ReasonCase], listing: Listing[ReasonCase]) -> None:
    """Adds the pairs for the config's own judge, who needs videos, and those of each generator that has no others."""
    own = own_settings(settings)
    path = Path(own.pairs or "")
    if root_of_videos(str(path), own.pair_root) is None and "pairwise" not in own.protocols:
        raise UserError(
            f"None of the videos in {path} was found. The target `data` fetches them, and worldreasonbench.pair_root "
            "says where they are. To judge a generator's own folder instead, set worldreasonbench.qa."
        )
    add_pairs(settings, qa_cases, listing)
    for generator in _generators_in_pairs_only(settings):
        _require_videos_of(generator, own, listing)


def add_pairs(settings: Settings, qa_cases: Iterable[ReasonCase], listing: Listing[ReasonCase]) -> None:
    """Adds each task as a case, and each of its videos as a clip of PAIRS_OWNER."""
    own = own_settings(settings)
    path = Path(own.pairs or "")
    root = root_of_videos(str(path), own.pair_root) or Path(own.pair_root or path.parent)
    listing.tables.append(path)
    listing.folders[PAIRS_OWNER] = str(root)
    listing.unrecognised[PAIRS_OWNER] = []
    locator = Locator()
    tasks = _read_tasks(own, _chosen_pairs(settings, listing), root, qa_cases, listing)
    for task in sampled(settings, tasks, lambda task: [task.category], listing, "tasks of the pairs file").values():
        key = f"pairs::{task.id}"
        listing.cases[key] = task
        videos = {name: video for pair in task.pairs for name, video in zip(pair.video_ids, pair.videos, strict=True)}
        for name, video in videos.items():
            found = locator.find(root / stated_path(video)) if video else None
            listing.slots.append(Slot(PAIRS_OWNER, name, key, (str(found),) if found else ()))
        listing.expected_names += videos.values()


def find_root_of_videos(pairs_file: str, given_root: str | None) -> Path | None:
    """Where the pairs' paths start; None if no video is there. Unless it is given, the place that has the most."""
    videos = {stated_path(video) for pair in read_pairs(Path(pairs_file)) for video in pair.videos if video}
    locator = Locator()
    roots = [Path(given_root)] if given_root else roots_around(Path(pairs_file))
    counts = {root: sum(bool(locator.find(root / video)) for video in videos) for root in roots}
    best = max(roots, key=counts.__getitem__)
    return best if counts[best] else None


# A run asks often, and the file names thousands of videos. Only a download changes the answer.
root_of_videos = cache(find_root_of_videos)


def _judges_folders(settings: Settings) -> bool:
    return own_settings(settings).judges_own_videos and bool(settings.generators_of("worldreasonbench"))


def _chosen_pairs(settings: Settings, listing: Listing[ReasonCase]) -> list[Pair]:
    """Those that `ids` and `limit` leave."""
    own = own_settings(settings)
    path, ids = Path(own.pairs or ""), ids_in(own, "worldreasonbench")
    pairs = read_pairs(path)
    if ids is None:
        return pairs[: own.limit]
    if not _judges_folders(settings):  # or else the ids were checked with the cases
        ids.require_known([pair.task for pair in pairs], [path])
    tasks = {pair.task: ReasonCase(pair.task, pair.category) for pair in pairs}
    chosen = ids.among(tasks, listing, "tasks of the pairs file")
    return [pair for pair in pairs if pair.task in chosen][: own.limit]


def _generators_in_pairs_only(settings: Settings) -> list[str]:
    """Those whose own folders are not judged, so that their videos in the pairs file are all that they have."""
    return [] if own_settings(settings).judges_own_videos else settings.generators_of("worldreasonbench")


def _require_videos_of(generator: str, settings: WorldReasonBenchSettings, listing: Listing[ReasonCase]) -> None:
    models = sorted({model for case in listing.cases.values() for pair in case.pairs for model in pair.models})
    model = model_named(generator, models)
    if model is None:
        where = f"the first {settings.limit} pair(s) of {settings.pairs}" if settings.limit else settings.pairs
        if settings.ids:
            where = f"the chosen tasks of {settings.pairs}"
        raise UserError(
            f"{generator} is not a model in {where}, so none of its videos would be judged. To judge its own folder, "
            "set worldreasonbench.qa, with the qa or pointwise protocol. Otherwise drop the generator, or name it as "
            f"the pairs do: {some_of(models, 12)}."
        )
    pair_slots = [slot for slot in listing.slots if slot.paths]
    if pair_slots and not any(slot.id.endswith(f"::{model}") for slot in pair_slots):
        raise UserError(f"{settings.pairs}: none of the videos of {model} is under {listing.folders[PAIRS_OWNER]}.")


def _read_tasks(
    settings: WorldReasonBenchSettings,
    chosen: list[Pair],
    root: Path,
    qa_cases: Iterable[ReasonCase],
    listing: Listing[ReasonCase],
) -> dict[str, ReasonCase]:
    path = Path(settings.pairs or "")
    by_task: dict[str, list[Pair]] = {}
    for pair in chosen:
        by_task.setdefault(pair.task, []).append(pair)
    images = ImageFinder(path, settings.images, root)
    sources = [_by_id(qa_cases)]
    tasks = {name: _task(path, pairs, sources, images) for name, pairs in by_task.items()}
    if not all(task.prompt for task in tasks.values()):
        files = _prompt_files(path, root, settings.images)
        sources.append(_by_id(case for file in files for case in read_prompt_file(file, settings.images)))
        listing.tables += files
        tasks = {name: _task(path, pairs, sources, images) for name, pairs in by_task.items()}
    warnings = missing_image_warnings("task(s) of the pairs file", tasks)
    listing.notes += warnings
    unprompted = [name for name, task in tasks.items() if not task.prompt]
    if unprompted:
        problem = (
            f"{path}: {len(unprompted)} of {len(tasks)} task(s) have no prompt, and cannot be judged without one: "
            f"{some_of(unprompted)}. Put the benchmark's <category>_with_prompts.json files beside it, or name files "
            "with these ids in worldreasonbench.qa."
        )
        raise UserError("\n".join([problem, *warnings]))
    return tasks


def _prompt_files(pairs_file: Path, root: Path, images_root: str | None) -> list[Path]:
    """Those beside the pairs file; or, for a pairs file that was taken out of the repository, those in it."""
    others = [root, Path(images_root)] if images_root else [root]
    for folder in [pairs_file.parent, *others, *(other / DATA_FOLDER for other in others)]:
        files = files_named(folder, PROMPT_FILES)
        if files:
            return [Path(file) for file in files]
    return []


def _by_id(cases: Iterable[ReasonCase]) -> dict[str, list[ReasonCase]]:
    by_id: dict[str, list[ReasonCase]] = {}
    for case in cases:
        by_id.setdefault(plain_id(case.id), []).append(case)
    return by_id


def _task(
    path: Path, pairs: list[Pair], sources: Sequence[dict[str, list[ReasonCase]]], images: ImageFinder
) -> ReasonCase:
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
    case = next((match for match in matches if match), ReasonCase(name, ""))
    category = category or case.category
    image = (
        images.first_of(images.as_stated(stated_image))
        or case.image
        or images.first_of(images.in_usual_place(category, case.id))
    )
    prompt = next((pair.prompt for pair in pairs if pair.prompt), case.prompt)
    return ReasonCase(name, category, prompt=prompt, image=image, image_signature=stat_signature([image]), pairs=pairs)


def _case_in(category: str, namesakes: list[ReasonCase]) -> ReasonCase | None:
    """Categories may share an id, and one's prompt must never stand in for another's."""
    fitting = [case for case in namesakes if case.category == category]
    if not fitting:
        fitting = [case for case in namesakes if category not in CATEGORIES or case.category not in CATEGORIES]
    return fitting[0] if len({case.prompt for case in fitting}) == 1 else None
