"""WorldReasonBench in the methods text, with the comparison of judges on WorldRewardBench."""

from pathlib import Path

from worldgauge.benchmarks.methods import Citation, Methods, counted, listed
from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER
from worldgauge.benchmarks.worldreasonbench.metrics import PAPER_CASES, RELEASED_CASES
from worldgauge.io.records import read_record
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.provenance import SettingValue
from worldgauge.settings.root import Settings

_PUBLISHED_PROMPTS = "where those of the published open models were made from the difficult ones"
_PROTOCOLS = {
    ", under the protocol paper": " under the authors' protocol",
    ", under the protocol builtin": " under worldgauge's own protocol",
}


class WorldReasonMethods(Methods):
    citation = Citation(
        "wu2026worldreasonbench",
        "WorldReasonBench: Human-Aligned Stress Testing of Video Generators as Future World-State Predictors",
        (
            *("Wu, Keming", "Cui, Yijing", "Xue, Wenhan", "Wang, Qijie", "Luo, Xuan", "Feng, Zhiyuan"),
            *("Yang, Zuhao", "Wang, Sudong", "Jiang, Sicong", "Zhu, Haowei", "others"),
        ),
        2026,
        "2605.10434",
    )
    rewordings = {
        r"By their folder, the videos were made from video_prompt\. .*": (
            f"The videos are taken to be made from the plain prompts, {_PUBLISHED_PROMPTS}."
        ),
        r"By their folder, the videos were made from video_prompt_(\w+)\. .*": (
            f"The videos are made from the {{0}} prompts, {_PUBLISHED_PROMPTS}."
        ),
        r"By their folder, .*": f"The videos are made from prompts of several levels, {_PUBLISHED_PROMPTS}.",
        r"The videos of .+ are those that the pairs file lists for it, .*": (
            "The videos are those that WorldRewardBench's pairs list for the model."
        ),
        r"The (\d+) pair\(s\) are not the set .*": "We use {0} pair(s), and not the set that the authors published.",
        r"(\d+) (point|pair)wise item\(s\) are judged without their input (\w+)\.": (
            "In {0} {1}-wise request(s), the judge is not given the input {2}."
        ),
        r"(\d+) of (\d+) question\(s\) had an unreadable .*": (
            "For {0} of {1} question(s), the answer or its grading was unreadable, and is scored by the authors' rules."
        ),
        r"Point-wise and pair-wise judging is by (?P<model>.+)\.": "Point-wise and pair-wise judging is by {model}.",
        r"The questions are the binary ones, .*": "We ask the binary questions, in place of the open-ended ones.",
        r"The questions are the qa_pairs ones, .*": (
            "We ask the benchmark's question-answer pairs, in place of its open-ended questions."
        ),
        r"worldreasonbench\.answer_max_tokens is (?:set to )?([\d,]+), where \D+([\d,]+).*": (
            "An answer may take {0} tokens, in place of {1}."
        ),
        r"worldreasonbench\.grade_max_tokens is (?:set to )?([\d,]+), where \D+([\d,]+).*": (
            "A grading may take {0} tokens, in place of {1}."
        ),
        r"worldreasonbench\.unreadable is set to unscored, .*|Unreadable QA replies are left unscored, .*": (
            "Unreadable answers and gradings are left unscored, where the authors' code scores them."
        ),
        r"worldreasonbench\.prompts\.(\w+)_system is unset, .*": (
            "The {0} requests have no system message, where the authors' code sends one."
        ),
        # The notes of a comparison of judges
        r"Only a sample of (\d+) task\(s\) is judged \(sample_seed (\d+)\)\.": (
            "We draw a sample of {0} task(s) for this, with seed {1}."
        ),
        r"(\d+) of (\d+) pair\(s\) are left out, .*": "We leave out {0} of {1} pair(s), for a missing or broken video.",
        r"(\d+) of (\d+) task\(s\) are judged without their input image\.": (
            "In {0} of {1} task(s), the judges are not given the input image."
        ),
    }

    def settings_to_record(self, settings: Settings, target: str) -> dict[str, SettingValue]:
        """Every setting that changes a score is a deviation."""
        return {}

    def set_up(self, run: Entry) -> list[str]:
        if run.card.coverage.expected != RELEASED_CASES:
            return []
        return [f"The public files hold {RELEASED_CASES} of the paper's {PAPER_CASES} cases."]

    def purpose_of(self, owner: str) -> str:
        return "the judge's agreement with people" if owner == PAIRS_OWNER else "the comparison of prompt levels"

    def compared_judges(self, figures: Path) -> list[str]:
        from worldgauge.benchmarks.worldreasonbench.judge_figures import JudgeFigures

        compared = read_record(figures, JudgeFigures)
        rows = sorted(compared.rows, key=lambda row: row.name)
        rewards = [row for row in rows if row.described.startswith("a reward function")]
        judges = [
            f"{row.name} ({'a reward function' if row in rewards else _described(row.described)})" for row in rows
        ]
        pairs = max([row.pairs for row in rows if not row.why_unranked] or [row.pairs for row in rows])
        on = f"{counted(pairs, 'pair')} of videos, in a set-up that differs from the published WorldRewardBench"
        if compared.are_published_pairs:
            on = f"all {counted(pairs, 'pair')} of WorldRewardBench"
        sentences = [f"We compare {listed(judges)} with people's preferences on {on}."]
        if len(rewards) < len(rows):
            sentences.append("A judge rates each video alone, and sees each pair in both orders.")
        if rewards:
            sentences.append("A reward function's verdict on a pair follows from its values for the two videos.")
        sentences += [note.text for note in compared.notes]
        sentences += [f"We do not rank {row.name}, because {row.why_unranked}." for row in rows if row.why_unranked]
        return [*sentences, "The figures of the published judges are from Table 4 of the benchmark's paper."]


def _described(stored: str) -> str:
    for ending, words in _PROTOCOLS.items():
        stored = stored.replace(ending, words)
    return stored
