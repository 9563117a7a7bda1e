"""How a run's settings depart from the published protocol."""

from collections.abc import Iterator

from worldgauge.backbones.weights import weight_deviations
from worldgauge.benchmarks.memobench.groups import chosen_groups, extractors, needed_weights
from worldgauge.settings.root import Settings

PUBLISHED = {"max_side": 640, "sample_step": 4}


def setting_deviations(settings: Settings) -> Iterator[str]:
    yield from (extractor.deviation for extractor in extractors(settings).values() if extractor.deviation)
    for name, published in PUBLISHED.items():
        is_used = name == "max_side" or not {"motion", "quality"}.isdisjoint(chosen_groups(settings))
        if is_used and (value := getattr(settings.memobench, name)) != published:
            yield f"memobench.{name} is {value}, where the paper has {published}."
    if settings.memobench.real_prompts and "reward" in chosen_groups(settings):
        yield "ImageReward covers the real clips too, which the reference leaves out."
    yield from weight_deviations(needed_weights(settings), settings.backbones)
