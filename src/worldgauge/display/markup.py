"""Makes users' text inert in Markdown and LaTeX."""

import re
import unicodedata

LATEX = {character: f"\\{character}" for character in "#$%&_{}"} | {
    character: f"{{{character}}}" for character in "[]*`'"
}
LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}"}
GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho - sigma tau upsilon phi"
LATEX |= {chr(0x3B1 + index): rf"\ensuremath{{\{name}}}" for index, name in enumerate(GREEK.split()) if name != "-"}
CAPITALS = {"Γ": "Gamma", "Δ": "Delta", "Θ": "Theta", "Λ": "Lambda", "Π": "Pi", "Σ": "Sigma", "Φ": "Phi", "Ω": "Omega"}
SYMBOLS = {"χ": "chi", "ψ": "psi", "ω": "omega", "±": "pm", "×": "times", "≤": "leq", "≥": "geq", "→": "rightarrow"}
LATEX |= {character: rf"\ensuremath{{\{name}}}" for character, name in (CAPITALS | SYMBOLS).items()}
LATEX |= {"†": r"\ensuremath{^\dagger}", "‡": r"\ensuremath{^\ddagger}"}
LATEX |= {"–": r"\textendash{}", "—": r"\textemdash{}"}
COMMON_ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u0327"


def markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#@]|:(?=//)|(?<=www)\.)", r"\\\1", " ".join(text.split()))


def latex(text: str) -> str:
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", " ".join(text.split()))))
    return re.sub("-(?=-)", "-{}", escaped)


def _latex_character(character: str) -> str:
    if character in LATEX or (character.isascii() and character.isprintable()):
        return LATEX.get(character, character)
    if ord(character) < 0x100 and unicodedata.normalize("NFD", character)[-1] in COMMON_ACCENTS:
        return character
    # pdfLaTeX stops on a character that it has no glyph for, so there it gets the code point.
    code = f"{{[U+{ord(character):04X}]}}"
    return rf"{{\ifdefined\Umathcode {character}\else{code}\fi}}" if character.isprintable() else code
