"""A benchmark for the tests: how bright is each clip?"""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from worldgauge.benchmarks.contract import Benchmark
from worldgauge.benchmarks.generator_folders import list_clips_by_id
from worldgauge.benchmarks.listing import BaseCase, Listing
from worldgauge.benchmarks.shards import CheckReport, begin_evaluation, read_generator_clips
from worldgauge.errors import UserError
from worldgauge.io.outputs import write_csv
from worldgauge.io.records import read_record, write_record
from worldgauge.io.table_files import read_table
from worldgauge.scoring.evaluation import Sample
from worldgauge.scoring.metrics import Metric, MetricSet
from worldgauge.settings.section import PathText, Section

ERROR = Metric("brightness_error", "Brightness error", "light", high=255, higher_is_better=False, zero=255, one=0)


class ToySettings(Section):
    cases: PathText | None = None
    """A table of `id` and `brightness`."""
    tolerance: float = 0
    """An error up to this does not count."""


@dataclass(frozen=True)
class ToyCase(BaseCase):
    brightness: float


class Toy(Benchmark[ToyCase]):
    metric_set = MetricSet("toy", "toy", "ToyBench", {ERROR.id: ERROR}, ERROR.id)
    case_type = ToyCase
    settings_type = ToySettings

    def listing(self, settings):
        cases = settings.section("toy", ToySettings).cases
        if not cases:
            raise UserError("Set toy.cases to a table of `id` and `brightness`.")
        table = Path(cases)
        listing = Listing(tables=[table])
        for row in read_table(table, ["id", "brightness"]):
            listing.cases[row.id("id")] = ToyCase(row.id("id"), row.required_number("brightness"))
        list_clips_by_id(settings, "toy", listing)
        return listing


def evaluate(settings, clips_file, check_file, output, per_clip):
    from worldgauge.media.decode import read_frames

    own = read_generator_clips(clips_file, ToyCase)
    evaluation = begin_evaluation(read_record(check_file, CheckReport), own)
    for name, clip in own.usable.items():
        brightness = fmean(frame.mean() for _, frame in read_frames(clip, settings.media))
        error = max(0, abs(brightness - own.case(name).brightness) - settings.section("toy", ToySettings).tolerance)
        evaluation.samples.append(Sample(id=name, unit=name, values={ERROR.id: error}))
    write_csv(per_clip, [{"id": sample.id, **sample.values} for sample in evaluation.samples])
    write_record(output, evaluation)
