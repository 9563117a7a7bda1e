"""The clips that a config expects of each generator, and where in the generator's folder they are.

Generators' scripts write many layouts: a clip may be a video or a folder of frames, in a folder of its scene or not.
"""

import os
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import astuple, replace
from pathlib import Path

from worldgauge.benchmarks.abilities import GeneratorInputs, VideosToMake, VideoToMake
from worldgauge.benchmarks.clip_names import require_same_count, without_suffix
from worldgauge.benchmarks.generator_folders import GeneratorFolder
from worldgauge.benchmarks.ids import chosen_by_ids
from worldgauge.benchmarks.listing import REFERENCE, Listing, Slot, sampled
from worldgauge.benchmarks.locating import Locator
from worldgauge.benchmarks.memobench.data import (
    PUBLISHED_CLIPS,
    SPLIT_FOLDERS,
    ClipMetadata,
    MemoCase,
    data_folder,
    first_frame_path,
    read_cases,
    read_metadata,
    truth_path,
    with_pose_files,
    with_questions,
    with_real_prompts,
    with_subjects,
)
from worldgauge.benchmarks.memobench.scenes import list_scenes
from worldgauge.benchmarks.memobench.settings import Selection, SplitFolders, own_settings
from worldgauge.benchmarks.memobench.sources import PUBLISHED_DIGESTS
from worldgauge.errors import UserError, some_of
from worldgauge.io.rows import column_key, plain_id
from worldgauge.media.clip_files import entries, frame_files, videos_in
from worldgauge.media.discovery import FRAME_FOLDERS, ClipLayout, frames_layout, named_layout, other_layout, stem
from worldgauge.notes import Note
from worldgauge.settings.root import Settings


def list_clips(settings: Settings) -> Listing[MemoCase]:
    own = own_settings(settings)
    if own.clips:
        return _list_own_clips(settings)
    if not own.data:
        raise UserError("memobench.data must name the benchmark's data/ folder, or memobench.clips your own scenes.")
    data = data_folder(own.data)
    listing = Listing[MemoCase](is_cut_short=bool(own.limit))
    cases = _annotated_cases(settings, data, listing)
    for case in cases:
        truth = truth_path(data, case)
        listing.cases[case.id] = case
        listing.slots.append(Slot(REFERENCE, case.id, case.id, (truth,) if truth else ()))
        listing.expected_names.append(_expected_name(case))
    for generator in settings.generators_of("memobench"):
        _list_generator(settings, generator, listing)
    return listing


class MemoBenchInputs(GeneratorInputs[MemoCase]):
    def is_enabled(self, settings: Settings) -> bool:
        return bool(own_settings(settings).data or own_settings(settings).clips)

    def videos_to_make(self, settings: Settings, listing: Listing[MemoCase]) -> VideosToMake:
        own = own_settings(settings)
        data = data_folder(own.data or "")
        metadata, locator = {} if own.clips else read_metadata(data, listing), Locator()
        truths = {slot.case: slot.paths for slot in listing.slots if slot.owner == REFERENCE}
        videos = []
        for case in listing.cases.values():
            given, files = metadata.get(column_key(case.id), ClipMetadata("", "")), case.pose_files
            if case.is_own:
                [truth] = truths[case.id]
                first_frame = next(iter(frame_files(truth)), "") if os.path.isdir(truth) else truth
            else:
                first_frame = first_frame_path(data, case, given.first_frame, locator)
            videos.append(
                VideoToMake(
                    id=case.id,
                    prompt=given.prompt or case.prompt,
                    first_frame=first_frame,
                    poses=files.get("npz") or files.get("npy") or files.get("csv", ""),
                    intrinsics=files.get("npz") or files.get("intrinsics") or files.get("csv", ""),
                    output=_expected_name(case),
                )
            )
        lacking = {
            "prompt" if own.clips else "prompt (sam3_metadata/)": [video.id for video in videos if not video.prompt],
            "first frame": [video.id for video in videos if not video.first_frame],
            "camera poses": [video.id for video in videos if not video.poses],
        }
        notes = [f"{own.clips or data} has no {what} for {some_of(ids)}." for what, ids in lacking.items() if ids]
        return VideosToMake(videos, notes)

    def folders(self, given: str | SplitFolders) -> list[Path]:
        return (
            [Path(given)] if isinstance(given, str) else list(map(Path, given.model_dump(exclude_none=True).values()))
        )

    def place(self, settings: Settings, given: str | SplitFolders, video: VideoToMake) -> Path:
        """Beside the clips that its split already has."""
        label, _, name = video.output.partition("/")
        folder = _split_folders(given, own_settings(settings).mode).get(label.casefold())
        if isinstance(given, str) and (folder is None or not entries(folder)):
            return Path(given, video.output)
        if folder is None:
            raise UserError(f"{video.id} is to be generated, but its generator has no `{label.casefold()}` folder.")
        return Path(folder, name)


def find_clips(folder: str, split: str, keys: Collection[str]) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """In the folder of one split: the best paths for each expected clip, and the names that match none."""
    candidates: dict[str, list[tuple[ClipLayout, str]]] = {}

    def claim_in(parent: str) -> list[os.DirEntry[str]]:
        """Returns the entries that are no expected clip."""
        videos, others = set(videos_in(parent)), []
        for entry in entries(parent):
            key = _name_key(stem(entry.name) if entry.path in videos else entry.name, split)
            if key in keys and entry.path in videos:
                candidates.setdefault(key, []).append((named_layout(entry.path), entry.path))
            elif key in keys and entry.is_dir():
                candidates.setdefault(key, []).extend(_candidates_within(entry.path, key, split))
            else:
                others.append(entry)
        return others

    unrecognised = []
    for entry in claim_in(folder):
        is_scene = entry.is_dir() and entries(entry.path) and not _holds_only_frames(entry.path)
        if is_scene:
            unrecognised += [f"{entry.name}/{stray.name}" for stray in claim_in(entry.path)]
        else:
            unrecognised.append(entry.name)
    best = {key: min(found)[0] for key, found in candidates.items()}
    paths = {key: tuple(path for rank, path in found if rank == best[key]) for key, found in candidates.items()}
    return paths, unrecognised


def _list_own_clips(settings: Settings) -> Listing[MemoCase]:
    listing = list_scenes(settings)
    for generator in settings.generators_of("memobench"):
        folder = GeneratorFolder(settings, "memobench", generator, listing)
        folder.finish(folder.add_slots_by_id())
    return listing


def _expected_name(case: MemoCase) -> str:
    return f"{case.id}.mp4" if case.is_own else f"{SPLIT_FOLDERS[case.split]}/{case.id}.mp4"


def _annotated_cases(settings: Settings, data: Path, listing: Listing[MemoCase]) -> list[MemoCase]:
    """Only the tables that the chosen groups need are read."""
    own = own_settings(settings)
    groups = list(Selection(settings).groups)
    cases = _with_given_prompts(data, _chosen_cases(settings, data, listing), listing)
    if "ors" in groups:
        cases = with_subjects(data, cases, listing)
    if own.real_prompts and ("reward" in groups or settings.plugins):
        cases = with_real_prompts(Path(own.real_prompts), cases, listing)
    if "vqa" in groups:
        cases = with_questions(data, cases, listing)
    if groups == ["vqa"]:
        if own.ids and (unasked := [case.id for case in cases if not case.bank]):
            listing.notes.append(f"Left out, since they have no question bank: {some_of(unasked)}.")
        cases = [case for case in cases if case.bank]
        if not cases:
            raise UserError(f"{data}/vqa_questions: none of the expected clips has a question bank.")
    if not listing.deviations:
        _compare_with_published(cases, groups, listing)
    return cases


def _chosen_cases(settings: Settings, data: Path, listing: Listing[MemoCase]) -> list[MemoCase]:
    """Those that `mode`, `ids`, `limit` and any sampling leave."""
    own = own_settings(settings)
    cases = read_cases(data, own.mode, listing)
    listing.prompts = {name: [case.prompt] for name, case in cases.items()}
    first = dict(list(chosen_by_ids(settings, "memobench", cases, listing, "clips").items())[: own.limit])
    chosen = sampled(settings, first, lambda case: (case.split, case.scene), listing)
    if len(chosen) < PUBLISHED_CLIPS:
        text = f"{len(chosen)} clip(s) are expected, where the benchmark has {PUBLISHED_CLIPS}."
        listing.deviations.append(Note(text, "case_count"))
    return [with_pose_files(data, case) for case in chosen.values()]


def _with_given_prompts(data: Path, cases: list[MemoCase], listing: Listing[MemoCase]) -> list[MemoCase]:
    """No score needs them, so a table that cannot be read is only noted."""
    try:
        metadata = read_metadata(data, listing)
    except UserError as error:
        listing.notes.append(f"The prompts are left out of the report and of `names`: {error}")
        return cases
    prompts = {name: metadata[column_key(name)].prompt for name in listing.prompts if column_key(name) in metadata}
    for name, prompt in prompts.items():
        listing.prompts[name].append(prompt)
    return [replace(case, given_prompt=prompts.get(case.id, "")) for case in cases]


def _compare_with_published(cases: list[MemoCase], groups: list[str], listing: Listing[MemoCase]) -> None:
    """The phase tables and the ground truth have no published checksum."""
    if groups != ["vqa"]:
        prompts = [[column_key(case.id), case.given_prompt] for case in cases]
        listing.compare_with_published("clips and their prompts", prompts, PUBLISHED_DIGESTS["prompts"])
    if "ors" in groups:
        subjects = [[column_key(case.id), case.subject] for case in cases]
        listing.compare_with_published("subjects", subjects, PUBLISHED_DIGESTS["subjects"])
    if "vqa" in groups:
        questions = [[case.id, *astuple(each)] for case in cases if case.bank for each in case.bank.questions]
        listing.compare_with_published("VQA questions", questions, PUBLISHED_DIGESTS["questions"])


def _list_generator(settings: Settings, generator: str, listing: Listing[MemoCase]) -> None:
    given = settings.folder_of(generator, "memobench")
    splits = _split_folders(given, own_settings(settings).mode)
    roots = [given] if isinstance(given, str) else list(splits.values())
    folder = GeneratorFolder(settings, "memobench", generator, listing, roots)
    if settings.generators[generator].names or not folder.exists:
        strays = folder.add_slots_by_id()  # no id is in both splits, so their folders are optional here
    else:
        strays = _list_by_layout(generator, folder, given, splits, listing)
    unused_splits = SPLIT_FOLDERS.keys() - {case.split for case in listing.cases.values()}
    folder.left_out.update(path for path in strays if path.partition("/")[0].casefold() in unused_splits)
    folder.finish(strays)


def _split_folders(given: str | SplitFolders, mode: str) -> dict[str, str]:
    if not isinstance(given, str):
        return given.model_dump(exclude_none=True)
    inside = {entry.name.casefold(): entry.path for entry in entries(given) if entry.is_dir()}
    found = {split: inside[split] for split in SPLIT_FOLDERS if split in inside}
    # With one split, the folder may be that split's own.
    return found if found or mode == "both" else {mode: given}


def _list_by_layout(
    generator: str,
    folder: GeneratorFolder,
    given: str | SplitFolders,
    splits: dict[str, str],
    listing: Listing[MemoCase],
) -> list[str]:
    """`splits` are the folders of the splits. Returns the paths that fill no slot."""
    cases, strays = listing.cases.values(), []
    if isinstance(given, str) and given not in splits.values():
        used = {splits.get(case.split) for case in cases}
        for entry in entries(given):
            if entry.path not in used:
                strays.append(f"{entry.name}/" if entry.is_dir() else entry.name)
    for split, label in SPLIT_FOLDERS.items():
        ids = {_name_key(case.id, split): case.id for case in cases if case.split == split}
        found: dict[str, tuple[str, ...]] = {}
        if ids and split in splits:
            found, unmatched = find_clips(splits[split], split, ids)
            strays += [f"{label}/{name}" for name in unmatched]
            folder.left_out.update(f"{label}/{name}" for name in unmatched if folder.is_left_out(_spelt_id(name)))
            spelt = {_spelt_id(name): name for name in unmatched}
            require_same_count(splits[split], listing.prompts, spelt | {ids[key]: ids[key] for key in found})
        listing.slots += [Slot(generator, name, name, found.get(key, ())) for key, name in ids.items()]
    return strays


def _name_key(name: str, split: str) -> str:
    """`real_007`, `007` and `7` name one real clip."""
    name = unicodedata.normalize("NFC", name).casefold()
    return plain_id(re.sub("^real_", "", name)) if split == "real" else name


def _spelt_id(stray: str) -> str:
    """Of `000.mp4`, `000/video.mp4` or `Barnyard/Barnyard_000.mp4`."""
    first, _, inside = stray.partition("/")
    return without_suffix(inside if inside and not first[-1].isdigit() else first)


def _holds_only_frames(folder: str) -> bool:
    return frames_layout(folder) is not None and not videos_in(folder)


def _candidates_within(folder: str, key: str, split: str) -> Iterator[tuple[ClipLayout, str]]:
    """All that could be the clip, in a folder that is named after it."""
    for path in videos_in(folder):
        if os.path.basename(path).casefold().startswith("video."):
            yield named_layout(path, ClipLayout.UNNAMED_VIDEO), path
        elif _name_key(stem(path), split) == key:
            yield named_layout(path, ClipLayout.NESTED_VIDEO), path
        else:
            yield other_layout(path), path
    for place in (*(os.path.join(folder, name) for name in FRAME_FOLDERS), folder):
        if layout := frames_layout(place):
            yield layout, place
            return
    yield ClipLayout.FEW_IMAGES, folder  # if there is nothing else, probing says what the folder lacks
