"""One benchmark's paragraph: who was scored on what and how, who is ranked, and each deviation."""

from collections.abc import Iterator, Sequence

from worldgauge.benchmarks.methods import Citation, counted, listed, value_in_words
from worldgauge.report.contents import BenchmarkResults
from worldgauge.report.methods.deviations import backbone_in_words, for_readers, model_in_words, with_plurals
from worldgauge.report.methods.rows import Rows, labels_of, qualified, some_named
from worldgauge.report.shared_tables import view_inputs
from worldgauge.scoring.checkpoints import Model
from worldgauge.scoring.comparability import ABOUT_THE_JUDGE
from worldgauge.scoring.entries import Entry, ranking_metric
from worldgauge.scoring.provenance import AuditResult
from worldgauge.settings.generators import CONTROL_PREFIX
from worldgauge.settings.layout import Layout

Sentence = str | tuple[str | Citation, ...]  # the second kind cites
_PROTOCOLS = {"paper": ", under the authors' protocol", "builtin": ", under worldgauge's own protocol"}


class BenchmarkText:
    def __init__(self, results: BenchmarkResults, layout: Layout) -> None:
        self._results, self._benchmark, self._methods = results, results.benchmark, results.benchmark.methods
        inputs = view_inputs(results.benchmark, results.ranked, layout)
        self.leaderboard = inputs.leaderboard
        self._item = self._methods.own_item if self.leaderboard.own_cases else self._methods.item
        self._models = [model for model in inputs.models if not model.in_tables.is_control]
        # As they were scored. The leaderboard's own entries lack the cases that it sets aside.
        rows = [model.in_tables for model in self._models]
        self._computed = Rows([entry for entry in rows if entry.source != "imported"])
        self._imported = Rows([entry for entry in rows if entry.source == "imported"], are_the_subject=False)

    def sentences(self) -> Iterator[Sentence]:
        """None if the benchmark has no table."""
        contents = self._results.contents
        if not (self._models or contents.has_ratings or contents.judges_table):
            return
        yield self._opening()
        yield from self._seeds_and_steps()
        yield from self._set_up(self._computed)
        yield from self._coverage()
        yield from self._additions()
        yield from self._other_rows()
        yield from self._ranking()
        if contents.judges_table:
            compared = self._methods.compared_judges(self._results.judge_figures[0])
            yield from (for_readers(sentence, self._benchmark) for sentence in compared)
        yield from self._deviations()

    def _opening(self) -> Sentence:
        name = self._benchmark.metric_set.name
        cited = (name, self._methods.citation) if self._methods.citation else (name,)
        if not self._models:
            return ("We use data of ", *cited, ".")
        if not self._computed.entries:
            own = ", on cases other than the benchmark's" if self.leaderboard.own_cases else ""
            return ("We report existing results for ", *cited, f"{own}.")
        who, amount = labels_of(self._computed.entries), self._amount()
        if self.leaderboard.own_cases:
            scenes = amount or f"{self._item}s"
            ending = f", we score {who} on {scenes} of our own, so these are not results on that benchmark."
            return ("With the metrics of ", *cited, ending)
        return ("For ", *cited, f", we score {who}{f' on {amount}' if amount else ''}.")

    def _amount(self) -> str:
        """The cases that have any score, as in `158 to 160 of 160 prompts`. Empty if the items are not cases."""
        expected = sorted(self._expected(run) for run in self._computed.runs)
        scored = sorted(run.item_count or 0 for run in self._computed.runs)
        if not expected[0]:
            return ""
        if scored == expected:
            return _span(expected, self._item)
        counts = dict.fromkeys(f"{count:,}" for count in (scored[0], scored[-1]))
        return f"{' to '.join(counts)} of {counted(expected[-1], self._item)}"

    def _expected(self, run: Entry) -> int:
        """0 if its items are not cases: a run that has only the judge's agreement counts pairs of videos."""
        metrics = [metric for metric in self.leaderboard.metrics if run.has(metric.id)]
        return 0 if metrics and all(metric.describes_judge for metric in metrics) else run.card.coverage.expected

    # The models

    def _seeds_and_steps(self) -> Iterator[str]:
        by_fact: dict[str, list[Entry]] = {}
        for model in self._models:
            if fact := ", ".join(filter(None, [_seeds(model.in_tables), self._step(model)])):
                by_fact.setdefault(fact, []).append(model.in_tables)
        yield from (f"For {labels_of(entries)}, we report {fact}." for fact, entries in by_fact.items())
        for model in self._models:
            used = {run.name for entry in [*model.checkpoints.values(), model.in_tables] for run in entry.runs}
            own = {run.name for run in self._results.ranked if run.card.as_variant.model == model.name}
            if left_out := len(own - used):
                yield (
                    f"We leave out {counted(left_out, 'run')} of {model.in_tables.label} as unfinished, "
                    "or as repeating another seed's videos."
                )

    def _step(self, model: Model) -> str:
        entry, steps = model.in_tables, model.steps
        step = entry.card.as_variant.step
        if step is None:
            return ""
        at = f"{'at ' if _seeds(entry) else ''}training step {step:,}"
        if entry.why_unfinished:
            return f"{at}, whose videos are incomplete"
        if entry.is_best_of_several:
            metric = ranking_metric(self._benchmark.metric_set, model.checkpoints.values())
            return (
                f"{at}, which we selected from {len(steps)} checkpoints by {metric.name} on these same {self._item}s, "
                "so the scores are optimistic"
            )
        if len(steps) == 1:
            return at
        return f"{at}, {'the last' if step == steps[-1] else 'one'} of {len(steps)} evaluated checkpoints"

    # How they were scored

    def _set_up(self, rows: Rows) -> Iterator[str]:
        yield from rows.sentences(_backbones)
        yield from rows.sentences(_judge)
        yield from rows.sentences(lambda run: [_audit(run.card.judge_audit)] if run.card.judge_audit else [])
        if rows.are_the_subject:
            yield from rows.sentences(lambda run: map(with_plurals, self._methods.set_up(run)))

    def _coverage(self) -> Iterator[str]:
        gaps = self._computed.sentences(self._gaps)
        yield from gaps
        if gaps:
            yield "What is unscored is left out of the means, and never counted as zero."
        shown = {entry.name: entry for entry in self.leaderboard.rivals}
        set_aside = {
            case
            for entry in [*self._computed.entries, *self._imported.entries]
            for metric, cases in entry.units_by_metric.items()
            for case in cases - shown[entry.name].units_by_metric.get(metric, frozenset())
        }
        if set_aside:
            yield (
                f"To compare like with like, we set {counted(len(set_aside), self._item)} aside for all compared "
                "models, in each metric on which one of them has no full score there."
            )
        yield from self._sparse_metrics([run for entry in self._computed.entries for run in shown[entry.name].runs])

    def _gaps(self, run: Entry) -> list[str]:
        coverage = run.card.coverage
        item = self._item if self._expected(run) else "item"
        counts = {
            "no video": len(coverage.missing),
            "no full verdict from the judge": len(coverage.unjudged),
            "no full score, because a video or its processing failed": len(coverage.failed) - len(coverage.unjudged),
        }
        if "unjudged" not in coverage.model_fields_set:  # an earlier release's, which does not tell the two apart
            counts = {"no video": len(coverage.missing), "no full score": len(coverage.failed)}
        gaps = [f"{count:,} {'has' if count == 1 else 'have'} {what}" for what, count in counts.items() if count]
        return [f"Of the {counted(coverage.expected, item)}, {listed(gaps)}."] if gaps else []

    def _sparse_metrics(self, runs: Sequence[Entry]) -> Iterator[str]:
        """A metric may apply to only some cases, such as those that have questions."""
        by_span: dict[str, list[str]] = {}
        for metric in self.leaderboard.metrics:
            scored = [run for run in runs if metric.id in run.units_by_metric and not metric.describes_judge]
            counts = [len(run.units_by_metric[metric.id]) for run in scored]
            most = [max(map(len, run.units_by_metric.values())) for run in scored]
            if counts != most:
                by_span.setdefault(_span(sorted(counts), self._item), []).append(metric.name)
        if by_span:
            parts = [f"{span} for {listed(names)}" for span, names in by_span.items()]
            yield f"Some metrics rest on fewer {self._item}s: {'; '.join(parts)}."

    def _additions(self) -> Iterator[str]:
        if plugins := [metric.name for metric in self.leaderboard.metrics if metric.is_plugin]:
            yield f"We add {listed(plugins)}, which we define ourselves and keep out of the benchmark's scores."
        if controls := [entry.name.removeprefix(CONTROL_PREFIX) for entry in self.leaderboard.controls]:
            kinds = ", ".join(map(value_in_words, controls))
            yield f"We also score control videos that no model generated ({kinds}), which are not ranked."
        yield from self._computed.sentences(_spot_check)

    def _ranking(self) -> Iterator[str]:
        leaderboard = self.leaderboard
        if len(leaderboard.ranks) > 1:
            yield f"Models are ranked by {leaderboard.ranked_by.name}."
        metrics = [metric for metric in leaderboard.metrics if not metric.describes_judge]
        for average in [metric for metric in metrics if metric.is_average]:
            parts = [metric.name for metric in metrics if metric.id in leaderboard.parts_of(average)]
            if 0 < len(parts) < len(average.parts):
                yield f"The {average.name} covers only {listed(parts)}."
        reasons = [{leaderboard.reason(entry, metric) for entry in leaderboard.rivals} for metric in metrics]
        for reason in ABOUT_THE_JUDGE:
            if any(reason in own and "" not in own for own in reasons):
                yield f"We rank no model on a judged score, since {reason}."
        unranked, by_reason = leaderboard.unranked(), dict[str, list[Entry]]()
        for entry in leaderboard.rivals:
            if entry.name in unranked:
                reason = "its chosen checkpoint is incomplete" if entry.why_unfinished else unranked[entry.name]
                by_reason.setdefault(reason, []).append(entry)
        for reason, entries in by_reason.items():
            yield f"We do not rank {labels_of(entries)}, {'each because' if len(entries) > 1 else 'because'} {reason}."

    def _other_rows(self) -> Iterator[str]:
        if self._imported.entries:
            yield (
                f"The scores of {labels_of(self._imported.entries)} are imported from existing results, "
                "and we did not check how those were made."
            )
            yield from self._set_up(self._imported)
            yield from self._imported.sentences(self._gaps)
            yield from self._imported.sentences(self._worded)
        paper, metrics = self.leaderboard.paper, self.leaderboard.metrics
        if paper and any(entry.has(metric.id) for entry in self.leaderboard.published for metric in metrics):
            yield f"Published rows are taken from {paper.source}, and are not ranked."
            yield paper.method
        if self._results.contents.has_ratings:
            yield "People's ratings are taken from the benchmark's annotations."

    def _deviations(self) -> Iterator[str]:
        deviations = self._computed.sentences(self._worded)
        # The videos behind the other tables share most of their deviations with the models.
        stated = {sentence for run in self._computed.runs for sentence in self._worded(run)}
        for name, entry in self._results.entries.items():
            if name not in self._results.contents.ranked:
                own = [sentence for sentence in self._worded(entry) if sentence and sentence not in stated]
                deviations += [qualified(sentence, self._methods.purpose_of(name)) for sentence in own]
        deviations = list(dict.fromkeys(deviations))
        if len(deviations) > 1:
            yield f"Our runs depart from the benchmark's protocol in {len(deviations)} ways."
            yield from (f"({number}) {sentence}" for number, sentence in enumerate(deviations, 1))
        elif deviations:
            yield from ("Our runs depart from the benchmark's protocol in one way.", *deviations)
        elif self._methods.citation and self._computed.entries and not self.leaderboard.own_cases:
            yield "We know of no deviation of our runs from the benchmark's protocol."

    def _worded(self, run: Entry) -> list[str]:
        return [for_readers(sentence, self._benchmark) for sentence in run.card.deviations]


def _span(counts: Sequence[int], noun: str) -> str:
    """Of rising counts."""
    return ("" if counts[0] == counts[-1] else f"{counts[0]:,} to ") + counted(counts[-1], noun)


def _seeds(entry: Entry) -> str:
    seeds = [str(run.card.as_variant.seed) for run in entry.runs if run.card.as_variant.seed is not None]
    if len(entry.runs) > 1:
        return f"the mean over {len(entry.runs)} seeds" + (f" ({some_named(seeds)})" if seeds else "")
    return f"one run with seed {seeds[0]}" if seeds else ""


def _backbones(run: Entry) -> list[str]:
    names = [backbone_in_words(name) for name in sorted(run.card.provenance.weights)]
    return [f"The {'backbones are' if len(names) > 1 else 'backbone is'} {listed(names)}."] if names else []


def _judge(run: Entry) -> list[str]:
    judge = run.card.provenance.judge
    if judge is None:
        return []
    name = model_in_words(judge.model)
    # A snapshot or a revision tells a reader which weights answered.
    versions = [each for each in dict.fromkeys(map(model_in_words, judge.answered_by)) if each != name]
    if versions:
        name += f" (answering as {listed(versions)})"
    elif revision := getattr(judge, "revision", ""):
        name += f" (revision {revision[:7]})"
    return [f"The judge is {name}{_PROTOCOLS.get(run.card.provenance.protocol, '')}."]


def _audit(audit: AuditResult) -> str:
    what = f"an audit of {audit.questions} questions with known answers about synthetic clips"
    if audit.passed:
        return f"The judge passed {what}, with {audit.right} right where guessing gets half."
    # That failure ends in advice to the author.
    failures = ["another model than the judge took it" if "server_name" in each else each for each in audit.failures]
    return f"The judge failed {what}: {'; '.join(failures)}."


def _spot_check(run: Entry) -> list[str]:
    if not run.card.corrected:
        return []
    checked = _span(sorted(score.checked for score in run.card.corrected.values()), "video")
    return [
        f"Corrected scores combine the judge's verdicts with a spot check of {checked} by prediction-powered "
        "inference, and change no rank."
    ]
