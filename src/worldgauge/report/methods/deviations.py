"""Puts a scorecard's deviations into a reader's words.

A scorecard words them for its author, with the config key to change, and stored scorecards keep the wording of their
release. So they are reworded here, by patterns. A sentence that no pattern matches is kept, and so none is ever lost.

A table of rewordings maps a pattern for the whole sentence to a template for `str.format`, which gets the groups by
position and by name. The names in `_formatters` also say how a group is written. An empty template is for a fact that
the text states elsewhere.
"""

import re
from collections.abc import Callable

from worldgauge.backbones.weights import CHECKPOINT_SUFFIXES, SOURCES
from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.methods import listed, value_in_words
from worldgauge.report.hidden_paths import FOLDERS
from worldgauge.scoring.metrics import MetricSet

_NOT_THEIRS = "The judge is not the authors' {0}"
REWORDINGS = {
    # The cases
    r"(\d+) (\w+)\(s\) are expected, where (?:the paper has|the benchmark has) (\d+)\.": (
        "We use {0} {1}(s), where the benchmark has {2}."
    ),
    r"(\d+) (\w+)\(s\) are expected, where (.+)\.": "We use {0} {1}(s), where {2}.",
    r"`ids` chooses only (\d+) of the (\d+) (\w+): (.+)\.": "We chose {0} of the {1} available {2} ({3}).",
    r"Only a sample of (\d+) of the (\d+) (\w+) is scored \(sample_seed (\d+)\)\.": (
        "We draw a sample of {0} of the {1} available {2}, with seed {3}."
    ),
    r"Only the first (\d+) of the (\d+) (\w+) are scored\.": "We score only the first {0} of the {1} {2}.",
    r"Some of its clips were not generated\.": "Some videos are copies of their ground truth or reference.",
    # The judge, whom the text has named before
    r"The judge is .+, a weak model asked plain questions, not the paper's (.+)\.": (
        f"{_NOT_THEIRS}, but a weak model that is asked plain questions."
    ),
    r"The judge is .+, a weak model asked plain questions\. The paper's judge, (.+), was retired on (.+)\.": (
        f"{_NOT_THEIRS}, which was retired on {{1}}, but a weak model that is asked plain questions."
    ),
    r"The judge is .+\. The paper's judge, (.+), was retired on (.+)\.": f"{_NOT_THEIRS}, which was retired on {{1}}.",
    r"The judge is .+, not the paper's (.+)\.": f"{_NOT_THEIRS}.",
    r"The replies name (?P<models>.+) as their model, where (?P<model>.+) was asked\.": (
        "The replies come from {models}, although {model} was asked."
    ),
    r"The protocol is `builtin`: .*": (
        "The judge's prompts, and the rules for reading its replies, are worldgauge's and not the authors'."
    ),
    r"The built-in judge prompts .*": "The judge's prompts are in worldgauge's wording, and not the authors'.",
    r"The prompt(?:\(s\)|s) (?P<prompts>.+) are the user's .*": ("We replace the judge's {prompts} with our own."),
    r"The judge is sent (.+), where the paper sends (.+)\.": "The judge is sent {0}, where the authors send {1}.",
    r"judge\.temperature is set to omit, .*": "The judge samples at its service's default temperature.",
    r"judge\.temperature is set to (?P<number>\S+), .*": "The judge samples at a temperature of {number}.",
    r"judge\.max_tokens is set to (\d+), .*": "The judge's reply may take {0} token(s).",
    r"judge\.fps is set to (?P<number>\S+), .*": "The judge sees {number} frame(s) per second.",
    r"judge\.max_frames is set to (\d+), .*": "The judge sees at most {0} frame(s) of a video.",
    r"judge\.max_side is set to (\d+), .*": "The judge's images have at most {0} pixels on their long side.",
    r"judge\.tries is set to (\d+), .*": "The judge has {0} attempt(s) to give a readable reply.",
    r"judge\.extra_body is set to (?P<parameters>.+), in place of the protocol's own\.": (
        "The requests to the judge carry further parameters{parameters}."
    ),
    # The backbones
    r"The (?P<weights>\w+) weights come from (?P<model>.+), which is not checked .*": (
        "The weights for {weights} are taken from {model}, and we did not check that they are the published ones."
    ),
    r"Backbones run in (\w+), where the paper has (\w+)\.": "The backbones run in {0}, in place of {1}.",
    r"CLIP runs with QuickGELU, .*": (
        "CLIP runs with QuickGELU, as it was trained, where a fresh install of the authors' code runs it with GELU."
    ),
    # Imports
    r"The scores are imported: .*": "",
    r"Imported, not computed here: (?P<metrics>.+)\.": (
        "We import {metrics} from existing results, and did not check how those were made."
    ),
}
# A bundle has a stand-in for each path's folders, and must give the same text as the results that it was made from.
_FOLDERS = re.compile(rf"folder-[0-9a-f]{{8}}/|{FOLDERS.pattern}")


def for_readers(stored: str, benchmark: AnyBenchmark) -> str:
    """Empty if the text says it elsewhere."""
    formatters = _formatters(benchmark.metric_set)
    for pattern, template in [*benchmark.methods.rewordings.items(), *REWORDINGS.items()]:
        if found := re.fullmatch(pattern, stored, re.DOTALL):
            named = {name: formatters.get(name, str)(text) for name, text in found.groupdict().items()}
            return with_plurals(template.format(*found.groups(), **named))
    text = _FOLDERS.sub("", stored).replace("`", "").replace("the user's own", "our own")
    text = re.sub(rf"\b(?:{benchmark.target}|judge)\.([a-z]\w*)", lambda key: f"the {value_in_words(key[1])}", text)
    text = re.sub(r"^the ", "The ", text.replace("the reference ", "the authors' code "))
    return with_plurals(text if text.endswith(".") else f"{text}.")


def with_plurals(text: str) -> str:
    """`1 clip(s)` becomes `1 clip`, and any other `clip(s)` becomes `clips`."""
    return re.sub(r"(?<![\d.,])(1 (?!of )(?:[\w-]+ )?\w+)\(s\)", r"\1", text).replace("(s)", "s")


def model_in_words(name: str) -> str:
    """Of a service's model, a hub id or a path: the name alone, if it has one."""
    last = name.rpartition("/")[2]
    return last if last and not last.endswith((*CHECKPOINT_SUFFIXES, ".json")) else "a local model"


def backbone_in_words(name: str) -> str:
    return SOURCES[name].title if name in SOURCES else name.replace("_", " ")


def _formatters(metric_set: MetricSet) -> dict[str, Callable[[str], str]]:
    def each(in_words: Callable[[str], str]) -> Callable[[str], str]:
        return lambda text: listed([in_words(name) for name in text.split(", ")])

    metrics = metric_set.metrics
    return {
        "model": model_in_words,
        "models": each(model_in_words),
        "metrics": each(lambda name: metrics[name].name if name in metrics else value_in_words(name)),
        "prompts": each(lambda name: f"{value_in_words(name)} prompt"),
        "number": value_in_words,
        "parameters": _parameters,
        "weights": backbone_in_words,
    }


def _parameters(stored: str) -> str:
    """The numbers and switches of a printed dict. Its texts may be secrets, so a scorecard has only their stand-ins."""
    switches = {"True": "on", "False": "off", "None": "unset"}
    found = re.findall(r"'(\w+)': (True|False|None|-?\d[\d.e+-]*)", stored)
    stated = [f"{value_in_words(name)}: {switches.get(value, value)}" for name, value in found]
    return f" ({', '.join(stated)})" if stated else ""
