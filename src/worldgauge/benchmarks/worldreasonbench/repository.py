"""The authors' repository, and where in it their judge's wording stands. Comments name each passage's values."""

from worldgauge.settings.repository import Passage, Repository

QA_SCRIPT = "evaluation/eval_qa.py"
RATING_SCRIPT = "evaluation/reward_bench/mllm_tools/qwen3_5_eval.py"
POINTWISE_TEMPLATE = "evaluation/reward_bench/templates/video_generation/viescore.txt"
PAIRWISE_TEMPLATE = "evaluation/reward_bench/templates/video_generation/pairwise.txt"
REPOSITORY = Repository(
    "UniX-AI-Lab/WorldReasonBench",
    "4dbc6ab91f8eac7db597a3db2824469f96c9a033",
    scripts={
        QA_SCRIPT: "a2ed7daa8aa3969bfd1775c8537852e57dfc56017a8f46c363d166886b39e2e7",
        RATING_SCRIPT: "3a110c6b7002345d36afd8819f3d309e0a4ecae6c4707dff0df331a329229556",
        POINTWISE_TEMPLATE: "0ba37105129673383a0a9ab56476a77ddbd12d81940b2680f9805cc040409563",
        PAIRWISE_TEMPLATE: "34d1af2420d4be255275dcc93edc98612abc5ba4440f386706bc56bc0e9f545e",
    },
    passages={
        "answer_system": Passage(QA_SCRIPT, 664),
        "answer_binary": Passage(QA_SCRIPT, 558),  # the case
        "answer_open": Passage(QA_SCRIPT, 571),  # the case
        "grade_system": Passage(QA_SCRIPT, 757),
        "grade_factual": Passage(QA_SCRIPT, 601),
        "grade_detail": Passage(QA_SCRIPT, 602),
        "grade_temporal": Passage(QA_SCRIPT, 603),
        "grade_reasoning": Passage(QA_SCRIPT, 604),
        "grade": Passage(QA_SCRIPT, 608),  # type, its rule, question, answer, ground truth, criteria, difficulty
        "rating_system": Passage(RATING_SCRIPT, 56),
        "pointwise": Passage(POINTWISE_TEMPLATE),
        "pairwise": Passage(PAIRWISE_TEMPLATE),
    },
)
# Of the published cases, as `Listing.compare_with_published` is given them.
CHECKSUMS = {"cases": "b059549f0a772fb9", "questions": "def2c80e46b39289", "pairs": "688979d4120f5bd4"}
