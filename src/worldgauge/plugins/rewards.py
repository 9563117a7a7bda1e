"""Calls a user's reward function on the videos that people rated. It is loaded, and its values kept, like a metric."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from worldgauge.benchmarks.features import FeatureEntry, FeatureJob, FeatureSpec
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.errors import UserError
from worldgauge.io.hashing import file_digest
from worldgauge.media.images import read_input_image
from worldgauge.plugin_api import REWARD_MARK
from worldgauge.plugins.loading import LoadedFunction, plugin_content, require_one_argument, run_file
from worldgauge.plugins.measuring import PluginClip, value_of, version_of
from worldgauge.settings.compared_judges import RewardSettings
from worldgauge.settings.root import Settings

FEATURE = "reward"


@dataclass(frozen=True)
class _ClipWithImage(PluginClip):
    """Fulfils `worldgauge.RewardClip`."""

    _image_file: str = ""

    @cached_property
    def image(self) -> np.ndarray | None:
        if not self._image_file:
            return None
        return read_input_image(self._image_file, max_side=self._limits.max_pixels).copy()  # which may be written to


def load_reward(given: RewardSettings) -> LoadedFunction:
    file = Path(given.reward)
    content, defined = plugin_content(file), run_file(file, "worldgauge_reward")
    marked = [name for name, value in defined.items() if getattr(value, REWARD_MARK, None) is True]
    if not marked:
        raise UserError(f"{file}: it declares no reward. Put @worldgauge.reward above a function that takes a clip.")
    if given.function is None and len(marked) > 1:
        raise UserError(
            f"{file}: it declares the rewards {', '.join(marked)}. Name one in `function`, beside `reward`."
        )
    name = given.function or marked[0]
    if name not in marked:
        raise UserError(f"{file}: it declares no reward {name}, only {', '.join(marked)}.")
    require_one_argument(file, name, defined[name])
    return LoadedFunction(name, file, defined[name], content)


def measure_rewards(
    settings: Settings, given: RewardSettings, own: GeneratorClips[Any], output: Path
) -> dict[str, FeatureEntry]:
    """By clip id, for each usable clip. `output` is the features file, by which the store keeps the values."""
    loaded = load_reward(given)
    version = version_of(loaded.content, settings, _ClipWithImage)
    job = FeatureJob(f"The reward {loaded.name}", [FEATURE], len(own.usable), settings.store())
    for name, clip in own.usable.items():
        prompt, image = own.case(name).prompt, own.case(name).starting_image
        depends_on = [clip.digest, prompt, file_digest(Path(image)) if image else None]
        spec = FeatureSpec((FEATURE, loaded.name), version, depends_on, clip, None)
        shown = _ClipWithImage(clip, settings.media, prompt, None, image)
        job.add(FEATURE, own.generator, name, job.get(spec, partial(value_of, loaded, shown, f"{name} ({clip.path})")))
    job.write(output)
    return job.entries[FEATURE].get(own.generator, {})
