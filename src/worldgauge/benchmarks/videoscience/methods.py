"""VideoScience-Bench in the methods text."""

from worldgauge.benchmarks.methods import Citation, Methods, listed
from worldgauge.benchmarks.videoscience.evidence import chosen_modules
from worldgauge.benchmarks.videoscience.settings import own_settings
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.provenance import SettingValue
from worldgauge.settings.root import Settings

_MODULE_NAMES = {
    "grounding_dino": "Grounding DINO",
    "bytetrack": "ByteTrack",
    "raft": "RAFT",
    "clip4clip": "CLIP4Clip",
    "lpips": "LPIPS",
}


class VideoScienceMethods(Methods):
    citation = Citation(
        "hu2025videoscience",
        "Benchmarking Scientific Understanding and Reasoning for Video Generation using VideoScience-Bench",
        (
            *("Hu, Lanxiang", "Shankarampeta, Abhilash", "Huang, Yixin", "Dai, Zilin", "Yu, Haoyang"),
            *("Zhao, Yujie", "Kang, Haoqiang", "Zhao, Daniel", "Rosing, Tajana", "Zhang, Hao"),
        ),
        2025,
        "2512.02942",
    )
    item = "prompt"
    rewordings = {
        r"videoscience\.fps is set to (?P<number>\S+), .*": "Frames are taken at {number} per second.",
        r"The judge sees (.+) frames; the reference sends (.+)\.": (
            "The judge sees {0} frames, where the authors' code sends {1}."
        ),
        r"The checklists are the user's own files\.": "We supply checklists of our own.",
        r"The checklists are written by (?P<model>.+), not by the paper's (.+)\.": (
            "The checklists are written by {model}, in place of {1}."
        ),
        r"Only run\(s\) (\d+) of each .*": "Only run {0} of each prompt is judged.",
        r"Only run\(s\) (.+), (\d+) of each .*": "Only runs {0} and {1} of each prompt are judged.",
        r"(\d+) video\(s\) are judged with a checklist written without a source, .*": (
            "For {0} video(s), the checklist was written without a source on the experiment."
        ),
        r"(\d+) video\(s\) are judged with a checklist whose writer .*": (
            "For {0} video(s), the model that wrote the checklist could not open its source on YouTube."
        ),
    }

    def settings_to_record(self, settings: Settings, target: str) -> dict[str, SettingValue]:
        """What the judge is given besides the video and its prompt."""
        own = own_settings(settings)
        modules = [name for name in chosen_modules(settings) if name != "lpips" or own.reference_videos]
        given = {"reference_videos": own.reference_videos, "generate_checklists": own.generate_checklists}
        return {name: True for name, value in given.items() if value} | dict.fromkeys(modules, True)

    def set_up(self, run: Entry) -> list[str]:
        recorded, hints = run.card.provenance.settings, []
        if recorded.get("reference_videos"):
            hints.append("a real recording of the experiment")
        if recorded.get("generate_checklists"):
            hints.append("a model-written checklist")
        if modules := [title for name, title in _MODULE_NAMES.items() if recorded.get(name)]:
            hints.append(f"measurements by {listed(modules)}")
        sentences = [f"Where available, the judge is also given {listed(hints)}."] if hints else []
        videos = max((len(sample.labels.get("runs", [])) for sample in run.samples), default=0)
        return sentences + ([f"A prompt's score is the mean over up to {videos} videos."] if videos > 1 else [])
