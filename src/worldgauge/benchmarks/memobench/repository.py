"""The authors' repository, and where in it their judge's wording stands. Comments name each passage's values."""

from worldgauge.settings.repository import Passage, Repository

VQA_SCRIPT = "evaluation/vqa/llm-vqa.py"
REPOSITORY = Repository(
    "MemoBench-Team/MemoBench",
    "f4edb0c4f9f1820bac837ee30d4957811cf275ff",
    scripts={
        VQA_SCRIPT: "50fc060f4666ebd05f15f480d688e9463ba00d6af9cf24195d469da1e9d4d6b1",
    },
    passages={
        "vqa": Passage(VQA_SCRIPT, 211),  # the question bank
    },
    own_folder="evaluation/vqa",
)
# Of the published cases, as `Listing.compare_with_published` is given them.
CHECKSUMS = {"prompts": "6ff480e63b00151b", "subjects": "3ca4bab2452b9fec", "questions": "8e59cf190f8ce7e7"}
