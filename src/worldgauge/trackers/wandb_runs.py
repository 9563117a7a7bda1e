"""Logs curves to Weights & Biases, as one run for each model and benchmark.

A run's history can only grow at its end. So later steps continue the run, and any other change begins a new run with
the whole curve. A record with the results says which run that is, and what it holds.
"""

import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.io.outputs import read_json, write_json
from worldgauge.io.records import from_json
from worldgauge.trackers.curves import Curve, is_continuation

# Of W&B's variables, only these are obeyed. The others describe the training job: its run, sweep, config or service.
DESTINATION = ("WANDB_MODE", "WANDB_BASE_URL", "WANDB_ENTITY")
OBEYED = (
    *DESTINATION, "WANDB_API_KEY", "WANDB_IDENTITY_TOKEN_FILE", "WANDB_CREDENTIALS_FILE", "WANDB_ORGANIZATION",
    "WANDB_APP_URL", "WANDB_INSECURE_DISABLE_SSL", "WANDB_HTTP_PROXY", "WANDB_HTTPS_PROXY", "WANDB_CONFIG_DIR",
    "WANDB_CACHE_DIR", "WANDB_DATA_DIR", "WANDB_X_EXTRA_HTTP_HEADERS", "WANDB_HTTP_TIMEOUT", "WANDB_INIT_TIMEOUT",
    "WANDB_FINISH_TIMEOUT",
)  # fmt: skip
DEFAULT_VARIABLES = {
    "WANDB_INIT_TIMEOUT": "30",
    "WANDB_FINISH_TIMEOUT": "60",  # its own default is to wait for ever
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_DOCKER": "",  # or it asks Kubernetes for the image
}
# Scores and names are all that is uploaded.
SETTINGS: dict[str, Any] = {
    "silent": True,
    "console": "off",
    "host": "",
    "program": "worldgauge",
    "save_code": False,
    "disable_code": True,
    "disable_git": True,
    "sagemaker_disable": True,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_disable_machine_info": True,
    "x_save_requirements": False,
    "finish_timeout_raises": True,
}
DELETED = "previously created and deleted"  # in the server's refusal of an id that cannot be used again
GAVE_UP = "filestream: fatal error"  # in W&B's log, which is all that tells of it: the run finishes as usual


@dataclass(frozen=True)
class _RunRecord:
    id: str
    version: int = 1
    curve: Curve = field(default_factory=dict)  # all that the run was given, whether or not it arrived
    steps_delivered: int = 0

    @classmethod
    def new(cls, version: int = 1) -> "_RunRecord":
        return cls(uuid.uuid4().hex[:12], version)


def log_curves(curves: Mapping[str, Curve], target: str, project: str, folder: Path) -> str:
    """Returns where they are, in words. `folder` holds the records, and W&B's own files unless WANDB_DIR is set."""
    # Never the training job's own folder, in which W&B would repoint the links to the latest run.
    root = Path(os.environ["WANDB_DIR"], "worldgauge") if os.environ.get("WANDB_DIR") else folder
    root, folder = root.absolute(), folder.absolute()
    root.mkdir(parents=True, exist_ok=True)
    with _session() as settings, chdir(root):  # or it would upload a config-defaults.yaml of the training job's
        if settings.mode == "disabled":
            return "not sent, since its mode is `disabled`"
        is_offline = settings.mode in ("offline", "dryrun")
        entity, _, name = project.rpartition("/")
        destination = [is_offline, settings.base_url, entity or settings.entity, name]
        for model, curve in curves.items():
            options = {"entity": entity or None, "project": name, "dir": root}
            run = _Run(model, target, is_offline, options, folder / ".runs" / digest([destination, model, target])[:16])
            run.bring_up_to_date(curve)
    return f"in {root / 'wandb'}, for `wandb sync`" if is_offline else f"in the project {project}"


def destination_signature() -> str:
    """Changes with where the environment sends runs. An address may hold a password, so it is a digest."""
    return digest([os.environ.get(name) for name in DESTINATION])[:16]


def without_key(text: str) -> str:
    key = os.environ.get("WANDB_API_KEY", "").strip()
    return text.replace(key, "(the key)") if key else text


@contextmanager
def _session() -> Iterator[Any]:
    """Yields W&B's settings, from the user's files and the variables that are obeyed."""
    given = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("WANDB_")}
    own = DEFAULT_VARIABLES | {name: value for name, value in given.items() if name in OBEYED and value}
    os.environ.update(own)
    try:
        import wandb

        try:
            yield wandb.setup(wandb.Settings(**SETTINGS)).settings
        finally:
            wandb.teardown()
    finally:
        for name in own:
            os.environ.pop(name, None)
        os.environ.update(given)


@dataclass(frozen=True)
class _Run:
    """The run of one model on one benchmark."""

    model: str
    target: str
    is_offline: bool
    options: dict[str, Any]  # of `wandb.init`
    record_file: Path

    def bring_up_to_date(self, curve: Curve) -> None:
        record = _RunRecord.new()
        if self.record_file.exists():
            record = from_json(_RunRecord, read_json(self.record_file), self.record_file)
        if not is_continuation(curve, record.curve):
            record = _RunRecord.new(record.version + 1)
        if record.steps_delivered == len(curve):
            return
        try:
            self._log(curve, record)
        except Exception as error:
            if DELETED not in str(error):
                raise
            self._log(curve, _RunRecord.new(record.version))

    def _log(self, curve: Curve, record: _RunRecord) -> None:
        import wandb

        if not self.is_offline and not wandb.login(prompt=False, verify=False):
            raise UserError("nobody is logged in. Run `wandb login`, or set WANDB_API_KEY.")
        write_json(self.record_file, asdict(record))  # so that an attempt that fails leaves no stray run
        with wandb.init(
            id=record.id,
            name=f"{self.model} on {self.target}" + (f" (v{record.version})" if record.version > 1 else ""),
            group=self.model,
            job_type="worldgauge",
            config={"model": self.model, "benchmark": self.target},
            mode="offline" if self.is_offline else "online",
            resume="allow",
            **self.options,
        ) as run:
            record = replace(record, curve=curve)
            write_json(self.record_file, asdict(record))
            # W&B itself drops the steps that an interrupted upload has delivered.
            delivered = record.steps_delivered if self.is_offline or run.resumed else 0
            for step in list(curve)[delivered:]:
                run.log(curve[step], step=step, commit=True)
            own_log = Path(run.settings.log_internal)
        if GAVE_UP in own_log.read_text(errors="replace"):
            raise UserError(f"the server refused the upload, as {own_log} tells.")
        write_json(self.record_file, asdict(replace(record, steps_delivered=len(curve))))
