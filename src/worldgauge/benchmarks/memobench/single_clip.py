"""One video against its ground truth, laid out as MemoBench's only real clip."""

from pathlib import Path

from worldgauge.benchmarks.abilities import SingleCase, SingleClip, link
from worldgauge.benchmarks.memobench.data import PHASE_TABLES, README_FOLDERS
from worldgauge.benchmarks.memobench.settings import groups_in
from worldgauge.errors import UserError
from worldgauge.io.outputs import write_csv
from worldgauge.media.probe import probe
from worldgauge.settings.root import Settings

ID = "001"


def lay_out(settings: Settings, clip: SingleClip, truth: Path, folder: Path) -> SingleCase:
    data, notes = folder / "data", []
    real = data / README_FOLDERS["real"]
    # The layout knows one name for a file, and decoders go by its content.
    link(real / ID / ("FRAMES" if truth.is_dir() else f"{ID}.mp4"), truth)
    link(folder / "videos/Real" / f"{ID}{clip.suffix}", clip.video)
    probed = probe(str(truth), settings.media, settings.store())
    if not probed.ok:
        raise UserError(f"{truth}: {probed.reason}.")
    leaves, returns = clip.exit, clip.reenter
    if leaves is None or returns is None:
        leaves, returns = probed.frames // 3, 2 * probed.frames // 3
        notes.append(f"The phases are the ground truth's thirds, as with --exit {leaves} --reenter {returns}.")
    elif not 0 <= leaves <= returns <= probed.frames:
        raise UserError(f"--exit and --reenter must be frames of {truth}, in this order. It has {probed.frames}.")
    write_csv(real / f"{PHASE_TABLES['real']}.csv", [{"id": 1, "exit": leaves, "reenter": returns}])
    metadata = data / "sam3_metadata/real_metadata.csv"
    write_csv(metadata, [{"video_id": 1, "subject": clip.subject, "prompt": clip.prompt}])
    section = {"data": str(data), "mode": "real", "metrics": _groups(settings, clip), "controls": [], "limit": None}
    return SingleCase(section | {"real_prompts": str(metadata) if clip.prompt else None}, folder / "videos", notes)


def _groups(settings: Settings, clip: SingleClip) -> list[str]:
    lacking = {"vqa": "a question bank"}
    if not clip.subject:
        lacking["ors"] = "--subject"
    if not clip.prompt:
        lacking["reward"] = "--prompt"
    for group in clip.metrics:
        if group in lacking:
            raise UserError(f"The {group} group needs {lacking[group]}.")
    return clip.metrics or [group for group in groups_in(settings.backbones.preset) if group not in lacking]
