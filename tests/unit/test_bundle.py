from scores import computed
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.report.bundle import write_bundle
from worldgauge.report.contents import BenchmarkContents, BenchmarkResults
from worldgauge.scoring.aggregate import write_scorecard
from worldgauge.scoring.scorecard import ScorecardFiles


def test_two_runs_of_the_same_scores_give_the_same_bundle(tmp_path):
    benchmark, evaluation = BENCHMARKS["memobench"], computed({"gt_all_psnr": range(10, 20)})

    def bundle_of(folder, started_at):
        files = ScorecardFiles(folder / "scorecard.json", folder / "metrics.jsonl", folder / "samples.jsonl")
        write_scorecard(benchmark.metric_set, "gen", evaluation, files, strict=False, started_at=started_at)
        results = BenchmarkResults(benchmark, BenchmarkContents(["gen"]), [files.scorecard], [files.samples])
        write_bundle([results], validate({"results": str(folder)}), folder / "bundle.zip")
        return (folder / "bundle.zip").read_bytes()

    assert bundle_of(tmp_path / "first", "2026-01-01T09:00:00") == bundle_of(tmp_path / "second", "2026-01-02T17:30:00")
