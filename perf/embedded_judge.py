"""SmolVLM's two sizes on the audit's questions, asked in several ways."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from worldgauge.backbones.fetch import fetch
from worldgauge.backbones.models import Models
from worldgauge.backbones.smolvlm import SmolVlm
from worldgauge.backbones.weights import SOURCES
from worldgauge.io.store import Store
from worldgauge.judge.attachments import SMOLVLM_FRAMES, Attachments, clip_part
from worldgauge.judge.audit import OPPOSITES, AuditAnswer, AuditQuestion, audit_questions, grade_audit, render_scenes
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings

MODELS = ("HuggingFaceTB/SmolVLM2-256M-Video-Instruct", "HuggingFaceTB/SmolVLM2-500M-Video-Instruct")
Piece = str | np.ndarray
Shown = dict[str, list[Piece]]  # by scene
OPPOSITE = {text: other for _, pair in OPPOSITES for text in pair.values() for other in pair.values() if other != text}


def run(_config: dict[str, Any], folder: Path) -> Iterator[str]:
    settings = Settings(judge=JudgeSettings(provider="embedded"))
    attachments, shown = Attachments(settings.media, 1), {}
    for scene, clip in render_scenes(folder, Store(folder)).items():
        pieces = attachments.encode([clip_part(settings.judge, clip, SMOLVLM_FRAMES, None)])
        shown[scene] = [
            each if isinstance(each, str) else np.array(Image.open(io.BytesIO(each.data))) for each in pieces
        ]
    for name in MODELS:
        weights = fetch(SOURCES["smolvlm"].overridden(name))
        model = SmolVlm(Models(settings.backbones, {"smolvlm": weights}, 2))
        for way, lean in WAYS.items():
            asked = [each for each in audit_questions() if not each.repeat]
            result = grade_audit([AuditAnswer(each, each.choices[lean(model, shown, each) <= 0]) for each in asked])
            kinds = ", ".join(f"{kind} {share:.0%}" for kind, share in result.by_kind.items())
            verdict = "passes" if result.passed else "fails"
            yield f"{name}, {way}: {result.right} of 40 ({kinds}); yes {result.yes_share:.0%}; {verdict}"


def _context(shown: Shown, question: AuditQuestion) -> list[Piece]:
    if len(question.scenes) == 1:
        return shown[question.scenes[0]]
    return ["Video A:", *shown[question.scenes[0]], "Video B:", *shown[question.scenes[1]]]


def _chance(model: SmolVlm, context: list[Piece], text: str, choices: tuple[str, str]) -> float:
    """Of the first choice."""
    model.look(context)
    return model.choose(f"{text} Answer {choices[0]} or {choices[1]}.", choices)[choices[0]]


def _as_built_in(model: SmolVlm, shown: Shown, question: AuditQuestion) -> float:
    return _chance(model, _context(shown, question), question.text, question.choices) - 0.5


def _without_times(model: SmolVlm, shown: Shown, question: AuditQuestion) -> float:
    frames: Shown = {scene: [each for each in own if not isinstance(each, str)] for scene, own in shown.items()}
    return _as_built_in(model, frames, question)


def _against_black(model: SmolVlm, shown: Shown, question: AuditQuestion) -> float:
    black = {scene: [each if isinstance(each, str) else each * 0 for each in own] for scene, own in shown.items()}
    return _as_built_in(model, shown, question) - _as_built_in(model, black, question)


def _against_the_opposite(model: SmolVlm, shown: Shown, question: AuditQuestion) -> float:
    """The opposite question, or the two videos swapped. A benchmark's own questions come without one."""
    text = OPPOSITE.get(question.text, question.text)
    opposite = AuditQuestion(question.kind, question.scenes[::-1], text, "")
    return _as_built_in(model, shown, question) - _as_built_in(model, shown, opposite)


# Each is above 0 for the first choice.
WAYS: dict[str, Callable[[SmolVlm, Shown, AuditQuestion], float]] = {
    "as built in": _as_built_in,
    "without the frames' times": _without_times,
    "against a black video": _against_black,
    "against the opposite question": _against_the_opposite,
}
