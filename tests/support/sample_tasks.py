"""Takes one of the real sample clips through a MemoBench group, with the settings of the makers' values."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from harness import SAMPLES
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.listing import REFERENCE
from worldgauge.benchmarks.memobench.group import ClipFeatures, Context, Task
from worldgauge.benchmarks.memobench.listing import list_clips
from worldgauge.benchmarks.memobench.settings import Selection
from worldgauge.media.probe import probe

MAKERS = SAMPLES / "makers"


def sample_task(path, prompt, store):
    folder = next(parent for parent in path.parents if parent.parent.name == "output")
    memobench = {"data": str(SAMPLES / "memobench/data"), "sample_step": 20, "metrics": ["pixel"]}
    settings = validate({"generators": {"gen": {"memobench": str(folder)}}, "memobench": memobench})
    listing = list_clips(settings)
    [case] = [slot.case for slot in listing.slots if [Path(each) for each in slot.paths] == [path]]
    [truth] = [slot.paths[0] for slot in listing.slots if (slot.owner, slot.case) == (REFERENCE, case)]
    clips = (probe(str(each), settings.media, store) for each in (path, truth))
    options = replace(Selection(settings).options, has_real_prompts=True)
    return Task(replace(listing.cases[case], prompt=prompt), *clips, options), settings.media


def measured(group, task, limits, store, models):
    """The official extractor's feature, and the columns that the formula makes of it."""
    [extractor] = group.presets["official"]
    with ThreadPoolExecutor(2) as pool:
        context = Context(task.options, limits, store, models, pool, extractor.request, [], {})
        [(_, feature)] = extractor.extract([task], context)
    return feature, group.formula(ClipFeatures({extractor.feature: feature}, task.phases, task.truth_phases))
