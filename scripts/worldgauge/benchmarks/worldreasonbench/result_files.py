"""The files that scoring writes in a generator's folder, beside the scorecard."""

from collections.abc import Sequence

QA_FILES = (
    *("full_results.json", "summary.json", "skipped.json", "video_scores.csv", "question_scores.csv", "metrics/qa.csv"),
    *("metrics/qa_by_category.csv", "metrics/qa_by_sub_category.csv", "metrics/qa_by_sub_category_v2.csv"),
)
POINTWISE_FILES = ("pointwise_eval.jsonl", "metrics/pointwise.csv")
OWN_FILES = {"qa": QA_FILES, "pointwise": POINTWISE_FILES}
PAIR_FILES = {
    "pointwise": (*POINTWISE_FILES, "pointwise_eval.induced_pairs.jsonl"),
    "pairwise": ("pairwise_eval.jsonl", "metrics/pairwise.csv"),
}


def result_files(protocols: Sequence[str], of_pairs: bool) -> list[str]:
    files = PAIR_FILES if of_pairs else OWN_FILES
    return [name for protocol in files if protocol in protocols for name in files[protocol]]
