"""What each metric measures, for the report."""

GLOSSARY = {
    "score_pr": "the process-aware reasoning score: QA accuracy to the power 0.8, times dynamic reasoning to the 0.2",
    "qa_accuracy": "the share of the questions on a video that the judge, watching it, answers as the key does",
    "state_score": "QA accuracy on the factual questions",
    "process_score": "QA accuracy on the temporal questions",
    "fidelity_score": "QA accuracy on the questions on details",
    "mechanism_score": "QA accuracy on the reasoning questions",
    "static_outcome_score": "the mean of state and fidelity",
    "dynamic_reasoning_score": "the mean of process and mechanism",
    "reasoning_gap": "static outcome minus dynamic reasoning",
    "pointwise_score": "the weighted sum of the judge's three ratings, each from 1 to 5",
    "reasoning_correctness": "the judge's rating of whether the change of state is right",
    "content_fidelity": "the judge's rating of whether the input image's content is kept",
    "visual_aesthetics": "the judge's rating of the looks",
    "pointwise_spearman": "the rank correlation between the judge's scores and people's",
    "induced_pairwise_accuracy": "how often the judge's scores order a pair of videos as people did",
    "pairwise_accuracy_with_ties": "how often the judge, shown both videos, decides as people did",
    "pairwise_accuracy_without_ties": "the same, without the pairs that people tied",
}
