"""Which protocol a benchmark's judge follows, and how a run departs from the paper's."""

from collections.abc import Iterator
from dataclasses import dataclass

from worldgauge.errors import UserError
from worldgauge.judge.model_identity import is_same_model
from worldgauge.judge.prompts import Wording
from worldgauge.settings.root import JudgedSection, Settings


@dataclass(frozen=True)
class PaperJudge:
    model: str
    fps: float | None = None
    max_frames: int | None = None
    retired_on: str = ""


def authors_wording(settings: Settings, target: str) -> Wording | None:
    """None under the built-in protocol. Raises UserError if the paper's is to be followed, and cannot be."""
    if settings.protocol_of(target) == "builtin":
        return None
    section = settings.section(target, JudgedSection)
    root = section.scripts_root()
    if section.repository is None or root is None:
        raise UserError(
            f"{target}.protocol is `paper`, but the authors' scripts are not with {', '.join(section.data_paths())}. "
            "The target `data` fetches them."
        )
    wording = Wording(section.repository, root)
    if settings.judge_of(target).is_smolvlm:
        raise UserError(f"{target}.protocol is `paper`, which SmolVLM cannot follow. Name another `judge`.")
    return wording


def protocol_in_words(settings: Settings, target: str) -> str:
    section = getattr(settings, target)
    root = section.scripts_root() if isinstance(section, JudgedSection) else None
    if settings.protocol_of(target) == "paper":
        own = ", ".join(f"prompts.{name}" for name in section.prompts)
        return f"protocol: paper, in the wording of the scripts under {root}" + (f", except for {own}" if own else "")
    if not isinstance(section, JudgedSection) or section.protocol or not section.data_paths():
        return "protocol: builtin"
    if root:
        return "protocol: builtin, since SmolVLM cannot follow the authors' scripts"
    return "protocol: builtin, since the authors' scripts are not with the data; the target `data` fetches them"


def judge_deviations(settings: Settings, target: str, model: str, paper: PaperJudge, tries: set[int]) -> Iterator[str]:
    """`tries` are the paper's, for each kind of request in this run."""
    judge = settings.judge_of(target)
    name = f"the embedded {model}, a weak model asked plain questions" if judge.is_smolvlm else model
    if paper.retired_on and not is_same_model(model, paper.model):
        yield f"The judge is {name}. The paper's judge, {paper.model}, was retired on {paper.retired_on}."
    elif not is_same_model(model, paper.model):
        yield f"The judge is {name}, not the paper's {paper.model}."
    if settings.protocol_of(target) == "builtin":
        yield "The protocol is `builtin`: the judge is asked in worldgauge's own wording, and read by its rules."
    paper_sends_video = settings.section(target, JudgedSection).paper_sends_video
    if judge.sends_video != paper_sends_video:
        kinds = {True: "the video", False: "frames"}
        yield f"The judge is sent {kinds[judge.sends_video]}, where the paper sends {kinds[paper_sends_video]}."
    as_in_paper: dict[str, object] = {"fps": paper.fps, "max_frames": paper.max_frames, "extra_body": {}}
    for key in ("temperature", "max_tokens", "fps", "max_frames", "max_side", "extra_body"):
        if (value := getattr(judge, key)) not in (None, as_in_paper.get(key)):
            yield f"judge.{key} is set to {value}, in place of the protocol's own."
    if judge.tries and tries != {judge.tries}:
        yield f"judge.tries is set to {judge.tries}, in place of the protocol's own."
