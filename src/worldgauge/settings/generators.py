"""What the config says about one generator, and which names a generator may have.

A name is also that of the generator's folder of results. So it must work as a folder name, and must not be the name of
another result or of a control, which is a set of clips that worldgauge makes itself to show what a metric rewards.
"""

import re
import shlex
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveInt

from worldgauge.settings.commands import PLACEHOLDER, require_plain_command
from worldgauge.settings.section import OneOrMore, PathText, Section

# A generator's folder lies beside these in every benchmark's results, so it cannot take their names.
RESERVED_NAMES = frozenset(
    {"clips", "weights", "features", "controls", "check.json", "check.txt", "summary.txt", "imports.json"}
    | {"leaderboard.csv", "leaderboard.md", "leaderboard.tex", "comparisons.csv", "human_agreement.csv", "people.txt"}
    | {"models.csv", "models.txt", "model_comparisons.csv", "step_comparisons.csv"}
)
LONGEST_NAME_BYTES = 200
CONTROL_PREFIX = "control-"
ControlName = Literal["frozen", "black", "shuffled", "ground_truth", "rewound", "paused", "stays_away", "blackout"]
CONTROLS = {
    "frozen": "the first frame, held still",
    "black": "a black video",
    "shuffled": "the ground truth's frames in random order",
    "ground_truth": "the ground truth itself, which shows each metric's ceiling",
    "rewound": "the ground truth until the subject is out of view, and then backwards to its first state",
    "paused": "the ground truth until the subject is out of view, and then backwards to the state in which it left",
    "stays_away": "the ground truth until the subject is out of view, and then held still",
    "blackout": "the ground truth's first frame, then black, and then its last frame",
}
TRUTH_CONTROL = f"{CONTROL_PREFIX}ground_truth"


def is_control(name: str) -> bool:
    return name.startswith(CONTROL_PREFIX) and name.removeprefix(CONTROL_PREFIX) in CONTROLS


def control_meaning(name: str) -> str:
    """Empty for a generator."""
    return f"It is a control: {CONTROLS[name.removeprefix(CONTROL_PREFIX)]}." if is_control(name) else ""


def _is_reserved(name: str) -> bool:
    return name.casefold() in RESERVED_NAMES or is_control(name.casefold())


def as_generator_name(text: str) -> str:
    """The nearest usable name to one that comes from a file or a flag."""
    name = "".join(letter if letter.isprintable() and letter != "/" else "_" for letter in text.strip())
    name = re.sub(r"^\.", "_", name) or "_"
    name = name.encode()[:LONGEST_NAME_BYTES].decode(errors="ignore")
    return f"{name}_" if _is_reserved(name) else name


def reserved_name_error(name: str) -> ValueError:
    return ValueError(f"{name!r} is the name of one of worldgauge's own results; choose another")


def _require_string(name: object) -> object:
    if not isinstance(name, str):
        raise ValueError(f"YAML read this name as the value {name!r}; put the name in quotes")
    return name


def _require_usable(name: str) -> str:
    if _is_reserved(name):
        raise reserved_name_error(name)
    if as_generator_name(name) != name:
        raise ValueError(f"{name!r} must work as a folder name, such as {as_generator_name(name)!r}")
    return name


def _require_generate_command(command: str) -> str:
    require_plain_command(command)
    if "{cases}" not in command:
        raise ValueError("needs {cases} where the table of videos to make goes, as in: python sample.py {cases}")
    for word in shlex.split(command):
        found = PLACEHOLDER.fullmatch(word.rpartition("=")[2])
        if found and found[1] not in ("cases", "checkpoint", "step", "seed"):
            raise ValueError(f"{found[0]} is unknown; it may hold {{cases}}, {{checkpoint}}, {{step}} and {{seed}}")
    return command


GeneratorName = Annotated[str, BeforeValidator(_require_string), AfterValidator(_require_usable)]
Text = Annotated[str, Field(min_length=1)]


class GeneratorSettings(Section):
    """Each benchmark adds one key: the generator's folder of videos for it."""

    names: Annotated[list[PathText], OneOrMore] = []
    """How a file's name holds its case, such as `"{id}_*"` or `"{prompt}"`; or a table of `file` and `id`."""
    generate: Annotated[Text, AfterValidator(_require_generate_command)] | None = None
    """[A command that makes its missing videos](training.md), such as `python sample.py {cases} --seed {seed}`. It may
    also hold `{checkpoint}` and `{step}`. No shell runs it."""
    checkpoints: PathText | None = None
    """The files or folders that `generate` is given in turn, such as `ckpt/{step}.pt`. Each is a step."""
    seeds: list[NonNegativeInt] = []
    """`generate` is called once for each of these, for every checkpoint."""
    generate_gpus: NonNegativeInt | None = None
    """How many GPUs each call gets. Unset: one, if this machine has any or `backbones.device` is `cuda`."""
    generate_mem_mb: PositiveInt = 64_000
    """The memory that each call asks a cluster for."""
    label: Text | None = None
    """Any text, shown in tables, figures and the report in place of the name."""
    highlight: bool = False
    """Set its row off in tables."""
    group: Text | None = None
    """A heading in tables, over all rows that have it."""
    model: GeneratorName | None = None
    """Generators with one `model` share a row. `{seed}` or `{step}` in a folder sets this key and the next two."""
    seed: NonNegativeInt | None = None
    """Which of its model's seeds this is."""
    step: NonNegativeInt | None = None
    """Which of its model's checkpoints this is."""
    table_step: NonNegativeInt | Literal["best"] | None = None
    """The checkpoint that stands for its model in tables: a step, or [`best`](ranking.md#the-best-step). Unset: the
    last."""
