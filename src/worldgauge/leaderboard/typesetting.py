"""Turns plain text into LaTeX, and says how wide it will be at most.

Users' text, such as a generator's label, is escaped, so that it can neither break a document nor add markup to it.
"""

import math
import re
import unicodedata
from dataclasses import dataclass

POINTS = 8  # of all type in a table
GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho - sigma tau upsilon phi"
# The characters that LaTeX has a command for in mathematics. There they need no font that a document may lack.
MATH_COMMANDS = (
    {chr(ord("α") + index): name for index, name in enumerate(GREEK.split()) if name != "-"}
    | {"Γ": "Gamma", "Δ": "Delta", "Θ": "Theta", "Λ": "Lambda", "Π": "Pi", "Σ": "Sigma", "Φ": "Phi", "Ω": "Omega"}
    | {"χ": "chi", "ψ": "psi", "ω": "omega", "±": "pm", "×": "times", "≤": "leq", "≥": "geq", "→": "rightarrow"}
    | {"↑": "uparrow", "↓": "downarrow", "†": "dagger", "‡": "ddagger", "§": "S"}
)
LATEX_ESCAPES = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*`'"},
    **{character: rf"\ensuremath{{\{name}}}" for character, name in MATH_COMMANDS.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': r"\texttt{\char34}",
    "−": r"\ensuremath{-}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
}
COMMON_ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u0327"  # pdfLaTeX knows the Latin-1 letters with these

# In ems, the widest of each class in 8-point Computer Modern. Times, which CVPR and NeurIPS use, is narrower.
EMS = {
    0.30: "il.,:;!'`[]|",
    0.42: " jftrIs()-",
    0.54: "0123456789aceogz–*/_$?↑↓†‡§",
    0.60: "bdhknpquvxyJS",
    0.84: "wABCDEFGHKLNOPQRTUVXYZ±−+=<>&",
}
WIDEST_EMS = 1.1
BOLD_WIDTH = 1.16  # against the regular weight


@dataclass(frozen=True)
class Box:
    """Some LaTeX, with the room that it takes."""

    latex: str = ""
    width: float = 0.0  # in points
    lines: int = 1

    def __add__(self, other: "Box") -> "Box":
        return Box(self.latex + other.latex, self.width + other.width, max(self.lines, other.lines))

    def inside(self, command: str) -> "Box":
        width = BOLD_WIDTH * self.width if command == "textbf" else self.width
        return Box(rf"\{command}{{{self.latex}}}", width, self.lines)


def box(text: str) -> Box:
    """On one line."""
    return Box(escape_latex(text), width_of(text))


def wrapped(text: str, most: float, command: str = "", ragged: str = "right") -> Box:
    """On as many lines as it takes to be at most so wide. `command` sets its font."""
    whole = box(text).inside(command) if command else box(text)
    if whole.width <= most:
        return whole
    words = Box(" ".join(_breakable(word, most / BOLD_WIDTH) for word in text.split()))
    latex = (words.inside(command) if command else words).latex
    lines = math.ceil(1.2 * whole.width / most)  # few lines are full
    return Box(rf"\parbox[t]{{{most:.0f}pt}}{{\ragged{ragged} {latex}\strut}}", most, lines)


def stacked(boxes: list[Box], aligned_at: str, side: str = "r") -> Box:
    """One above the other. `aligned_at` is the line that stands on the row's baseline: `t` or `b`."""
    if len(boxes) == 1:
        return boxes[0]
    rows = r"\\{}".join(each.latex for each in boxes)
    latex = rf"\begin{{tabular}}[{aligned_at}]{{@{{}}{side}@{{}}}}{rows}\end{{tabular}}"
    return Box(latex, max(each.width for each in boxes), sum(each.lines for each in boxes))


def width_of(text: str) -> float:
    ems = 0.0
    for character in _tidied(text):
        printed = character if _has_glyph(character) else code_point(character)
        ems += sum(next((width for width, own in EMS.items() if each in own), WIDEST_EMS) for each in printed)
    return POINTS * ems


def escape_latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(map(_latex_character, _tidied(text))))


def _breakable(word: str, most: float) -> str:
    """A name such as `run_v2/step-40000` may break after its separators, and a part that is still too long anywhere."""
    if width_of(word) <= most:
        return escape_latex(word)
    parts = [part for part in re.split(r"(?<=[-_/])", word) if part]
    pieces = [piece for part in parts for piece in ([part] if width_of(part) <= most else _tidied(part))]
    return r"\allowbreak{}".join(map(escape_latex, pieces))


def _tidied(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _has_glyph(character: str) -> bool:
    """In pdfLaTeX."""
    if character in LATEX_ESCAPES or (character.isascii() and character.isprintable()):
        return True
    return ord(character) < 0x100 and unicodedata.normalize("NFD", character)[-1] in COMMON_ACCENTS


def code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"


def _latex_character(character: str) -> str:
    if _has_glyph(character):
        return LATEX_ESCAPES.get(character, character)
    # pdfLaTeX stops on a character that it has no glyph for, so there it gets the code point.
    code = f"{{{code_point(character)}}}"
    return rf"{{\ifdefined\Umathcode {character}\else{code}\fi}}" if character.isprintable() else code
