"""One job: calls a generator's command for one checkpoint and seed, with the videos that all benchmarks still lack.

A command that fails does not fail the job, since Snakemake would then start no other checkpoint's job and score none.
The job reports it instead, and the run ends with that error once all else is done.
"""

import csv
import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import IO

from worldgauge.benchmarks.abilities import VideoToMake
from worldgauge.benchmarks.contract import required
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.commands.running import SUCCESS, RunningCommand, own_gpus
from worldgauge.errors import MachineFault, UserError, some_of
from worldgauge.generating.checkpoint import Checkpoint, changed_files
from worldgauge.generating.planning import checkpoint_of
from worldgauge.generating.video_folder import VideoFolder
from worldgauge.io.hashing import digest, file_digest
from worldgauge.io.outputs import read_csv
from worldgauge.locks import turn_at
from worldgauge.media.clip import ProbedClip
from worldgauge.progress import Progress
from worldgauge.settings.commands import arguments
from worldgauge.settings.root import Settings

log = logging.getLogger(__name__)

POLL_SECONDS = 2


@dataclass(frozen=True)
class InputsTable:
    """A file that the target `inputs` makes."""

    path: Path
    signature: str  # changes with its rows and their first frames


@dataclass(frozen=True)
class CommandResources:
    """What a job has to run the command with."""

    cases_file: Path
    log_file: Path
    gpus: int  # booked
    environment: Mapping[str, str | None]  # the user's own values of the variables that a conda env changes


def generate(
    settings: Settings, generator: str, tables: Mapping[str, InputsTable], resources: CommandResources
) -> None:
    """`tables` are by target."""
    settings = settings.model_copy(update={"generators": {generator: settings.generators[generator]}})
    with ExitStack() as held:
        job = _Job(settings, generator, tables, resources)
        for folder in job.folders.values():
            job.locks.append(held.enter_context(turn_at(folder.lock_file, f"another command in {folder.path}")))
            folder.read()
        job.run()


class _Job:
    def __init__(
        self, settings: Settings, generator: str, tables: Mapping[str, InputsTable], resources: CommandResources
    ) -> None:
        self._settings, self._generator, self._resources = settings, generator, resources
        self._state, self._checkpoint = settings.run_state(), checkpoint_of(settings, generator)
        # These four go by target.
        self._tables = tables
        self.folders = {target: VideoFolder(settings, BENCHMARKS[target], generator) for target in tables}
        self._videos = {target: [VideoToMake(**row) for row in read_csv(own.path)] for target, own in tables.items()}
        self._requests = {target: self._requests_of(target) for target in tables}
        self.locks: list[IO[str]] = []

    def run(self) -> None:
        why_not = self._why_not_now()
        is_known = any(folder.record.checkpoint for folder in self.folders.values())
        if (is_known or not why_not) and (changed := self._set_aside_if_checkpoint_changed()):
            self._warn(changed)
        for target, folder in self.folders.items():
            if kept := folder.set_aside(folder.from_other_requests(self._requests[target])):
                self._warn(f"Some prompts, first frames or cameras changed, so their earlier videos are now in {kept}.")
            folder.record.inputs = self._tables[target].signature
            folder.bring_back(self._requests[target])
            folder.take_whole_drafts(self._probe)
        if why_not:
            for folder in self.folders.values():
                folder.set_aside(folder.drafts)  # no other video will come to show whether they are whole
            if count := sum(map(len, self._missing(with_drafts=True).values())):
                self._warn(f"{why_not} It lacks {count} video(s).")
            return
        # A draft that may be whole is asked for again only if the other videos do not show that it is.
        if self._ask(self._missing(with_drafts=False)):
            self._ask(self._missing(with_drafts=True))

    def _requests_of(self, target: str) -> dict[str, str]:
        """By each video's name. First frames count by the files that they come from, whatever saved them as images."""
        benchmark, requests = BENCHMARKS[target], {}
        listing = benchmark.listing(self._settings)
        for video in required(benchmark.generator_inputs).videos_to_make(self._settings, listing).videos:
            files = [file_digest(path) for path in (video.first_frame, video.poses) if os.path.isfile(path)]
            requests[self.folders[target].name_of(video)] = digest([video.prompt, files])
        return requests

    def _why_not_now(self) -> str:
        if self._checkpoint is None:
            return ""
        is_settled = self._checkpoint.has_settled()
        if not self._checkpoint.signatures():
            return f"{self._checkpoint.path} has been deleted, so no more of its videos can be made."
        reason = self._checkpoint.why_not_whole() if is_settled else "it is still being written"
        return f"{self._checkpoint.path} waits for a later run, since {reason}." if reason else ""

    def _missing(self, with_drafts: bool) -> dict[str, list[VideoToMake]]:
        missing = {}
        for target, folder in self.folders.items():
            videos = folder.missing(BENCHMARKS[target].listing(self._settings), self._videos[target])
            left_out = [] if with_drafts else folder.drafts
            missing[target] = [video for video in videos if folder.name_of(video) not in left_out]
        return missing

    def _ask(self, videos: Mapping[str, Sequence[VideoToMake]]) -> bool:
        """Returns whether it made them all."""
        rows = []
        for target, folder in self.folders.items():
            folder.ask_for({name: self._requests[target][name] for name in map(folder.name_of, videos[target])})
            rows += [replace(video, output=str(folder.draft(folder.name_of(video)))) for video in videos[target]]
        if not rows:
            return True
        command = self._run_command(rows)
        if changed := self._set_aside_if_checkpoint_changed():
            self._fail(f"While its command ran, {changed} Neither training nor the command may write there.")
            return False
        lacking = []
        for target, folder in self.folders.items():
            names = [folder.name_of(video) for video in videos[target]]
            cut_off = folder.take_whole_drafts(self._probe, finished=names if command.outcome() == SUCCESS else [])
            unmade = [name for name in names if not (folder.place(name).exists() or folder.draft(name).exists())]
            lacking += [f"{name} ({cut_off[name]})" if name in cut_off else name for name in unmade]
        if command.outcome() == SUCCESS and not lacking:
            log.info("Generating %s: %d video(s) made", self._generator, len(rows))
            return True
        rest = f" The next run asks for the rest: {some_of(lacking, 3)}." if lacking else ""
        made = f"{len(rows) - len(lacking)} of {len(rows)} video(s) were written to their `output` paths and are kept"
        self._fail(f"Its command {command.outcome()}, and {made}.{rest} {command.end_of_log()}")
        return False

    def _run_command(self, rows: Sequence[VideoToMake]) -> RunningCommand:
        own, resources = self._settings.generators[self._generator], self._resources
        _write_cases(resources.cases_file, rows)
        values = {"cases": resources.cases_file.absolute(), "seed": own.seed, "step": own.step}
        words = arguments(own.generate or "", values | {"checkpoint": os.path.abspath(own.checkpoints or "")})
        given = os.environ | dict(resources.environment)
        environment = {name: value for name, value in given.items() if value is not None}
        environment |= own_gpus(f"The command of {self._generator}", resources.gpus, own.generate_gpus, "generate_gpus")
        log.info("Generating %s: %d video(s); its log is %s", self._generator, len(rows), resources.log_file)
        progress, waiting = Progress(f"Generating {self._generator}", len(rows)), {row.output for row in rows}
        with closing(RunningCommand(words, environment, resources.log_file, self.locks)) as command:
            while not command.outcome(POLL_SECONDS):
                for path in list(filter(os.path.exists, waiting)):
                    waiting.remove(path)
                    progress.advance()
        return command

    def _set_aside_if_checkpoint_changed(self) -> str:
        """Records the checkpoint as it is now. Returns what happened, if videos had to go."""
        if self._checkpoint is None:
            return ""
        content = {name: state for each in self.folders.values() for name, state in each.record.checkpoint.items()}
        content, changes = self._checkpoint.content(content), []
        for target, folder in self.folders.items():
            if changed := changed_files(folder.record.checkpoint, content):
                self._refuse_older_videos(target, self._checkpoint)
                if kept := folder.set_aside([*folder.record.made, *folder.record.asked]):
                    file = os.path.normpath(self._checkpoint.path / changed[0])
                    changes.append(f"{file} changed, so the earlier videos are now in {kept}.")
                folder.record.checkpoint = {}
            folder.record.checkpoint |= content
            folder.save()
        return " ".join(changes)

    def _refuse_older_videos(self, target: str, checkpoint: Checkpoint) -> None:
        """The user's own videos are never moved, so the run cannot go on while they would pass for the checkpoint's."""
        folder, changed_at = self.folders[target], checkpoint.placed_at()
        paths = {path for slot in BENCHMARKS[target].listing(self._settings).slots for path in slot.paths}
        inside = sorted(path for path in paths if any(map(Path(path).is_relative_to, folder.roots)))
        users = [path for path in inside if not folder.is_own(os.path.relpath(path, folder.path))]
        if older := [path for path in users if os.path.getmtime(path) < changed_at]:
            raise UserError(
                f"{checkpoint.path} has changed, so it cannot be scored by these older videos, which worldgauge did "
                f"not make: {some_of(older)}. They are untouched. Move them away, and they are generated again."
            )

    def _probe(self, path: Path) -> ProbedClip:
        from worldgauge.media.probe import probe

        faults = len(MachineFault.causes)
        clip = probe(str(path), self._settings.media, self._settings.store())
        if len(MachineFault.causes) > faults:  # which says nothing about the video, so it must not be deleted
            raise UserError(f"{path}: {clip.reason}.")
        return clip

    def _warn(self, text: str) -> None:
        log.debug("%s", text)
        self._state.record_message("warning", f"{self._generator}: {text}")

    def _fail(self, text: str) -> None:
        log.info("Generating %s failed. The run goes on, and says why at its end.", self._generator)
        log.debug("%s", text)
        self._state.record_message("failure", f"Generating {self._generator} failed. {text}")


def _write_cases(path: Path, rows: Sequence[VideoToMake]) -> None:
    """A program reads this table, so no cell is escaped for a spreadsheet."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, [column.name for column in fields(VideoToMake)])
        writer.writeheader()
        writer.writerows(map(asdict, rows))
