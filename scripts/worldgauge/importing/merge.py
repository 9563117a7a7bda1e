"""Joins evaluations, taking each metric from the first that has it."""

from collections.abc import Callable
from typing import Any

from worldgauge.inputs.rows import column_key
from worldgauge.outputs import read_json
from worldgauge.scoring.evaluation import Evaluation, Sample, Total
from worldgauge.settings.root import Settings


def fill_in(base: Evaluation, extra: Evaluation, takes: Callable[[str], bool] = lambda _: True) -> set[str]:
    """Adds to `base` the metrics that only `extra` has, and returns those that both have."""
    present = base.metrics
    new = {name for name in extra.metrics - present if takes(name)}
    # Files spell a scene with or without its underscores.
    by_id = {(column_key(s.id) if "split" in s.labels else s.id, s.labels.get("protocol")): s for s in base.samples}
    for sample in extra.samples:
        if values := {name: value for name, value in sample.values.items() if name in new}:
            key = (column_key(sample.id) if "split" in sample.labels else sample.id, sample.labels.get("protocol"))
            if key in by_id:
                by_id[key].values |= values
            else:
                base.samples.append(Sample(sample.id, sample.unit, values, sample.labels))
    base.totals |= {name: total for name, total in extra.totals.items() if name in new}
    base.imported |= {name: path for name, path in extra.imported.items() if name in new}
    if new:
        base.notes += extra.notes
        base.deviations += extra.deviations
        base.details = extra.details | base.details
        base.provenance = extra.provenance | base.provenance
    if new and base.folder is None:
        base.missing += [name for name in extra.missing if name not in base.missing]
        base.failed = extra.failed | base.failed
        items = {sample.id for sample in base.samples} | set(base.missing) | set(base.failed)
        base.expected = max(base.expected, extra.expected, len(items))
        base.missing = [name for name in base.missing if name not in base.failed]
    return extra.metrics & present


def with_imports(settings: Settings, target: str, computed: dict[str, Evaluation]) -> dict[str, Evaluation]:
    evaluations = dict(computed)
    for generator, saved in read_json(settings.layout(target).imports).items() if settings.imports_of(target) else ():
        imported = _revived(saved)
        if (own := evaluations.setdefault(generator, imported)) is imported:
            continue
        if both := fill_in(own, imported):
            own.notes.append(f"Computed here, so their imported values are not used: {', '.join(sorted(both))}.")
        if own.imported:
            own.deviations.append(f"Imported, not computed here: {', '.join(own.imported)}.")
    return evaluations


def _revived(saved: dict[str, Any]) -> Evaluation:
    saved["samples"] = [Sample(**sample) for sample in saved["samples"]]
    saved["totals"] = {name: Total(**total) for name, total in saved["totals"].items()}
    return Evaluation(**saved)
