"""The videos that VideoScience asks generators for, and where each generator has them.

The authors name a video `vid_<id>_run_<k>`, and a real recording of the experiment `vid_<id>_ref`. Shorter names are
taken too.
"""

import re
from collections import Counter
from collections.abc import Callable

from worldgauge.benchmarks.abilities import GeneratorInputs, VideosToMake, VideoToMake
from worldgauge.benchmarks.clip_names import require_same_count
from worldgauge.benchmarks.generator_folders import GeneratorFolder
from worldgauge.benchmarks.listing import REFERENCE, Listing, Slot
from worldgauge.benchmarks.videoscience.data import Experiment, clip_id, read_experiments
from worldgauge.benchmarks.videoscience.settings import own_settings
from worldgauge.errors import UserError, some_of
from worldgauge.media.clip_files import entries
from worldgauge.media.discovery import ClipLayout, FoundClip, best_paths, clips_under, id_key
from worldgauge.settings.root import Settings

_VIDEO_NAME = re.compile(r"(?P<prefix>vid_)?(?P<id>.+?)(?:_run_(?P<run>[0-9]+)|(?P<ref>_ref))?", re.IGNORECASE)
PathsByRun = dict[int, tuple[str, ...]]


class VideoScienceInputs(GeneratorInputs[Experiment]):
    def is_enabled(self, settings: Settings) -> bool:
        return bool(own_settings(settings).experiments)

    def videos_to_make(self, settings: Settings, listing: Listing[Experiment]) -> VideosToMake:
        videos = []
        for name, case in listing.cases.items():
            padded = name.zfill(3) if name.isdecimal() else name
            for run in dict.fromkeys(own_settings(settings).runs or [1]):
                output = f"vid_{padded}_run_{run}.mp4"
                videos.append(VideoToMake(id=clip_id(name, run), prompt=case.prompt, output=output))
        return VideosToMake(videos)


def list_clips(settings: Settings) -> Listing[Experiment]:
    own = own_settings(settings)
    if not own.experiments:
        raise UserError("A generator has VideoScience videos, so videoscience.experiments must name the prompts' file.")
    listing = Listing[Experiment](is_cut_short=bool(own.max_runs))
    listing.cases = read_experiments(settings, listing)
    listing.expected_names = [f"vid_{name}_run_1.mp4" for name in listing.cases]
    for generator in settings.generators_of("videoscience"):
        _list_generator(settings, generator, listing)
    if own.reference_videos:
        _list_references(own.reference_videos, listing)
    return listing


def _list_generator(settings: Settings, generator: str, listing: Listing[Experiment]) -> None:
    wanted_runs = own_settings(settings).runs
    folder = GeneratorFolder(
        settings, "videoscience", generator, listing, id_in=_id_in, name_of_run=lambda name, run: f"{name}_run_{run}"
    )
    clips = folder.clips(folder.is_case if settings.generators[generator].names else _expecting(listing))
    found, strays = _match_clips(listing.folders[generator], clips, listing, are_references=False)
    expected = wanted_runs or _usual_runs(found)
    for name in listing.cases:
        own = {run: paths for run, paths in found.get(name, {}).items() if not wanted_runs or run in wanted_runs}
        runs = (dict.fromkeys(expected, ()) | own) or {1: ()}
        listing.slots += [Slot(generator, clip_id(name, run), name, runs[run]) for run in sorted(runs)]
    folder.finish(strays)
    if wanted_runs:
        _note_other_runs(generator, found, wanted_runs, listing)


def _usual_runs(found: dict[str, PathsByRun]) -> list[int]:
    """Those that the generator has for most of its prompts."""
    counts = Counter(run for runs in found.values() for run in runs)
    return [run for run, count in counts.items() if count > len(found) / 2]


def _note_other_runs(
    generator: str, found: dict[str, PathsByRun], wanted: list[int], listing: Listing[Experiment]
) -> None:
    """Leaving out later runs is what `runs` is for. But a run 0 was meant as the first."""
    of_run_0 = [path for runs in found.values() for path in runs.get(0, ())]
    if of_run_0:
        listing.remarks[generator] = [f"run 0 is not judged, since `runs` count from 1: {some_of(of_run_0, 3)}"]
    if not any(run in wanted for runs in found.values() for run in runs):
        listing.unrecognised[generator] += [paths[0] for runs in found.values() for paths in runs.values()]


def _id_in(name: str) -> str:
    parts = _VIDEO_NAME.fullmatch(name)
    return parts["id"] if parts else name


def _list_references(folder: str, listing: Listing[Experiment]) -> None:
    clips = clips_under(folder, "videoscience.reference_videos", _expecting(listing))
    require_same_count(folder, listing.prompts, {_id_in(clip.name): clip.relative for clip in clips})
    found, strays = _match_clips(folder, clips, listing, are_references=True)
    left_out = {id_key(name) for name in listing.prompts if name not in listing.cases}
    if not found and left_out.isdisjoint(id_key(_id_in(clip.name)) for clip in clips):
        raise UserError(f"{folder}: expected vid_<id>_ref.mp4; found {some_of(strays) or 'nothing'}.")
    listing.slots += [Slot(REFERENCE, name, name, runs[min(runs)]) for name, runs in found.items()]
    without = [name for name in listing.cases if name not in found]
    if without:
        listing.notes.append(f"{len(without)} prompt(s) are judged without a reference video: {some_of(without)}.")


def _expecting(listing: Listing[Experiment]) -> Callable[[str], bool]:
    ids = {id_key(name) for name in listing.prompts}

    def is_expected(name: str) -> bool:
        """A name such as `vid_7` stands for a prompt even if that one is left out of this run."""
        parts = _VIDEO_NAME.fullmatch(name)
        return bool(parts and (parts["prefix"] or id_key(parts["id"]) in ids))

    return is_expected


def _match_clips(
    folder: str, clips: list[FoundClip], listing: Listing[Experiment], are_references: bool
) -> tuple[dict[str, PathsByRun], list[str]]:
    """The paths by experiment, and the names that match no experiment. The most explicit name wins."""
    ids = {id_key(name): name for name in listing.cases}
    other_kind = "run" if are_references else "ref"
    candidates: dict[str, dict[int, list[tuple[tuple[int, ...], str]]]] = {}
    strays = []
    for clip in clips:
        parts = _VIDEO_NAME.fullmatch(clip.name)
        if not parts or id_key(parts["id"]) not in ids or parts[other_kind]:
            strays.append(clip.relative)
            continue
        rank: tuple[int, ...] = (clip.rank > ClipLayout.FRAMES,)
        if not clip.given_name:  # under `names`, no spelling is better than another
            rank += (not (parts["run"] or parts["ref"]), not parts["prefix"], clip.rank)
        runs = candidates.setdefault(ids[id_key(parts["id"])], {})
        runs.setdefault(int(parts["run"] or 1), []).append((rank, clip.path))
    found = {name: {run: best_paths(runs[run]) for run in sorted(runs)} for name, runs in candidates.items()}
    if not found and not strays:
        strays = [entry.name for entry in entries(folder)]
    return found, strays
