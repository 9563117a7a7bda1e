"""The embedded SmolVLM, asked one plain question at a time."""

import io
import json

import numpy as np
from PIL import Image

from worldgauge.backbones.models import Models
from worldgauge.backbones.smolvlm import SmolVlm
from worldgauge.judge.attachments import Blob
from worldgauge.judge.providers import Provider
from worldgauge.judge.query import Reply, Request


class StepwiseProvider(Provider):
    def __init__(self, models: Models) -> None:
        self._model, weights = models.get(SmolVlm), models.weights["smolvlm"]
        self._name = f"{weights.origin}@{weights.revision}" if weights.revision else weights.origin

    def send(self, request: Request, pieces: list[str | Blob]) -> Reply:
        """The reply's text is a JSON list of the steps' answers."""
        self._model.look([p if isinstance(p, str) else np.array(Image.open(io.BytesIO(p.data))) for p in pieces])
        chosen = iter(self._model.choose_each([(step.text, step.choices) for step in request.steps if step.choices]))
        answers: list[str] = []
        probabilities: list[dict[str, float]] = []
        for step in request.steps:
            if step.choices:
                chances = next(chosen)
                answers.append(max(chances, key=chances.__getitem__))
                probabilities.append(chances)
            else:
                answers.append(self._model.write(step.text))
                probabilities.append({})
        return Reply(json.dumps(answers), model=self._name, input_tokens=self._model.context_length, raw=probabilities)
