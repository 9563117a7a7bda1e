"""How a run's settings depart from the published protocol."""

from collections.abc import Iterator

from worldgauge.benchmarks.memobench.groups import chosen_groups, extractors, needed_weights
from worldgauge.settings.root import Settings

PUBLISHED = {"max_side": 640, "sample_step": 4}


def setting_deviations(settings: Settings) -> Iterator[str]:
    yield from (extractor.deviation for extractor in extractors(settings).values() if extractor.deviation)
    for name, published in PUBLISHED.items():
        is_used = name == "max_side" or not {"motion", "quality"}.isdisjoint(chosen_groups(settings))
        if is_used and (value := getattr(settings.memobench, name)) != published:
            yield f"memobench.{name} is {value}, where the paper has {published}."
    weights = needed_weights(settings)
    for name, source in weights.items():
        if not source.is_default:
            yield f"The {name} weights come from {source.origin}, which is not checked to be the published file."
    if weights and settings.backbones.precision != "float32":
        yield f"Backbones run in {settings.backbones.precision}, where the paper has float32."
