"""Joins evaluations, taking each metric from the first that has it."""

from collections.abc import Collection

import numpy as np

from worldgauge.io.rows import column_key
from worldgauge.scoring.evaluation import Evaluation, Sample
from worldgauge.scoring.metric import Scheme, with_derived


def derivable(scheme: Scheme, present: Collection[str]) -> set[str]:
    """The derived metrics that follow from the present ones."""
    stand_ins = {name: np.array(1.0 if name in present else np.nan) for name in scheme.metrics}
    values = with_derived(scheme.metrics, stand_ins)
    return {name for name, metric in scheme.metrics.items() if metric.parts and not np.isnan(values[name])}


def fill_in(base: Evaluation, extra: Evaluation, wanted: Collection[str] | None = None) -> set[str]:
    """Adds to `base` the wanted metrics that only `extra` has, and returns those that both have."""
    present = base.metrics
    new = {name for name in extra.metrics - present if wanted is None or name in wanted}
    if new:
        _add_values(base, extra, new)
        base.notes += extra.notes
        base.deviations += extra.deviations
        base.details = extra.details | base.details
        base.provenance = base.provenance.completed_by(extra.provenance)
        if base.folder is None:
            _add_coverage(base, extra)
    return extra.metrics & present


def complete_with_imported(scheme: Scheme, own: Evaluation, imported: Evaluation) -> None:
    derived = derivable(scheme, own.metrics) & imported.metrics
    both = fill_in(own, imported, imported.metrics - derived) | derived
    if both:
        own.remark(f"Computed here, so their imported values are not used: {', '.join(sorted(both))}.")
    if own.imported:
        own.deviations.append(f"Imported, not computed here: {', '.join(own.imported)}.")


def _add_values(base: Evaluation, extra: Evaluation, metrics: set[str]) -> None:
    known = {_identity(sample): sample for sample in base.samples}
    for sample in extra.samples:
        values = {name: value for name, value in sample.values.items() if name in metrics}
        if values and _identity(sample) in known:
            known[_identity(sample)].values |= values
        elif values:
            base.samples.append(Sample(sample.id, sample.unit, values, sample.labels))
    base.totals |= {name: total for name, total in extra.totals.items() if name in metrics}
    base.imported |= {name: path for name, path in extra.imported.items() if name in metrics}


def _identity(sample: Sample) -> tuple[str, object]:
    """An id within a split holds a scene's name, which files spell with or without its underscores."""
    name = column_key(sample.id) if "split" in sample.labels else sample.id
    return name, sample.labels.get("protocol")


def _add_coverage(base: Evaluation, extra: Evaluation) -> None:
    base.missing += [name for name in extra.missing if name not in base.missing]
    base.unjudged += [name for name in extra.unjudged if name not in base.failed]
    base.failed = extra.failed | base.failed
    items = {sample.id for sample in base.samples} | set(base.missing) | set(base.failed)
    base.expected = max(base.expected, extra.expected, len(items))
    base.missing = [name for name in base.missing if name not in base.failed]
