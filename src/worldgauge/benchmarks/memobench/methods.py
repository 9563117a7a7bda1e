"""MemoBench in the methods text."""

from worldgauge.benchmarks.memobench.settings import Selection, own_settings
from worldgauge.benchmarks.methods import Citation, Methods, value_in_words
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.provenance import SettingValue
from worldgauge.settings.root import Settings


class MemoBenchMethods(Methods):
    citation = Citation(
        "chen2026memobench",
        "MemoBench: Benchmarking World Modeling in Dynamically Changing Environments",
        (
            *("Chen, Haoyu", "Zhou, Kaichen", "Hua, Hang", "Zhang, Kaile", "Qian, Jingwen", "Ma, Wufei"),
            *("Chen, Haonan", "Liu, Chunjiang", "Zhao, Yizhou", "Wang, Xiaoyuan", "others"),
        ),
        2026,
        "2606.27537",
    )
    item, own_item = "clip", "scene"
    rewordings = {
        r"These are the user's own scenes, .*": "",
        r"memobench_average is over (\d+) of the (\d+) metrics\.": "The average is over {0} of the {1} metrics.",
        r"memobench\.max_side is (\d+), where the paper has (\d+)\.": (
            "Generated frames are shrunk to at most {0} pixels on their long side, in place of {1}."
        ),
        r"memobench\.sample_step is (\d+), where the paper has (\d+)\.": (
            "Motion and visual quality take frames at a stride of {0}, in place of {1}."
        ),
        r"(\d+) clip\(s\) have no true poses, .*": (
            "For {0} clip(s) without true camera poses, we estimate these from the ground-truth video."
        ),
        r"A model drafted (\d+) of the (\d+) VQA questions: (?P<models>.+)\.": (
            "A model ({models}) drafted {0} of the {1} VQA questions."
        ),
        r"A summary cannot be narrowed to the (\w+) clips; .*": (
            "The imported totals are taken whole, and not narrowed to the {0} clips."
        ),
        r"ORS is (?:SmolVLM|the embedded judge)'s probability .*": (
            "The object revisit score is SmolVLM's probability that the subject is visible in a few frames, "
            "in place of SAM 3's detections in all frames."
        ),
    }

    def settings_to_record(self, settings: Settings, target: str) -> dict[str, SettingValue]:
        """What only the stand-in models use. Every other setting that changes a score is a deviation."""
        own, groups = own_settings(settings), Selection(settings).groups
        if settings.backbones.preset != "portable":
            return {}
        recorded: dict[str, SettingValue] = {"field_of_view": own.field_of_view} if "camera" in groups else {}
        return recorded | ({"ors_frames": own.ors_frames} if "ors" in groups else {})

    def set_up(self, run: Entry) -> list[str]:
        provenance, sentences = run.card.provenance, []
        splits = {sample.labels.get("split") for sample in run.samples}
        if not provenance.own_cases and splits in ({"real"}, {"synthetic"}):
            sentences.append(f"All scored clips are of the {splits.pop()} split.")
        if degrees := provenance.settings.get("field_of_view"):
            sentences.append(
                f"Where a clip has no intrinsics, we assume a field of view of {value_in_words(degrees)} degrees."
            )
        if frames := provenance.settings.get("ors_frames"):
            sentences.append(f"The object revisit score uses up to {frames} frame(s) of each clip.")
        return sentences
