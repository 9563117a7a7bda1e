"""Writes curves as TensorBoard's event files.

Each model is a run in `<folder>/worldgauge/<model>/<target>/`, apart from the training job's, since TensorBoard follows
only the newest file of a run. The files themselves tell what has been sent, so there is no record to lose.
"""

import shutil
import tempfile
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import numpy as np

from worldgauge.io.outputs import replacing
from worldgauge.trackers.curves import Curve, is_continuation

FILE_NAME = "events.out.tfevents.{}.worldgauge"  # no file of another name is ever read or changed


def write_curves(curves: Mapping[str, Curve], target: str, folder: Path) -> str:
    """Returns where they are, in words."""
    for model, exact in curves.items():
        # As an event file holds them.
        curve = {step: {tag: float(np.float32(value)) for tag, value in own.items()} for step, own in exact.items()}
        files = event_files(folder, model, target)
        earlier = _read(files)
        if earlier is not None and is_continuation(curve, earlier):
            added = {step: point for step, point in curve.items() if step not in earlier}
            if added:
                _write(added, _run_folder(folder, model, target), is_start=not earlier)
        else:
            _write(curve, _run_folder(folder, model, target), is_start=True)
            for file in files:
                file.write_bytes(b"")  # a running TensorBoard would wait for a deleted file for ever
    return f"in {folder / 'worldgauge'}"


def event_files(folder: Path, model: str, target: str) -> list[Path]:
    return sorted(_run_folder(folder, model, target).glob(FILE_NAME.format("*")))


def _run_folder(folder: Path, model: str, target: str) -> Path:
    return folder / "worldgauge" / model / target


def _read(files: list[Path]) -> Curve | None:
    """None if a step is there twice, as after a kill while the files were being replaced."""
    from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

    curve: Curve = {}
    for file in files:
        for event in LegacyEventFileLoader(str(file)).Load():
            if event.HasField("summary"):
                if event.step in curve:
                    return None
                curve[event.step] = {value.tag: value.simple_value for value in event.summary.value}
    return curve


def _write(curve: Curve, run_folder: Path, is_start: bool) -> None:
    """Adds a file, which appears whole. At a start, a running TensorBoard forgets the points that it has read."""
    from tensorboard.compat.proto.event_pb2 import Event, SessionLog
    from tensorboard.compat.proto.summary_pb2 import Summary
    from tensorboard.summary.writer.event_file_writer import EventFileWriter

    with tempfile.TemporaryDirectory() as scratch:
        with closing(EventFileWriter(scratch)) as writer:
            if is_start:
                writer.add_event(Event(wall_time=time.time(), session_log=SessionLog(status=SessionLog.START)))
            for step, point in curve.items():
                values = [Summary.Value(tag=tag, simple_value=value) for tag, value in point.items()]
                writer.add_event(Event(wall_time=time.time(), step=step, summary=Summary(value=values)))
        [file] = Path(scratch).iterdir()
        # TensorBoard reads a run's files in the order of their names.
        with replacing(run_folder / FILE_NAME.format(f"{time.time():.6f}")) as copy:
            shutil.copyfile(file, copy)
