"""Scripted judges that answer the audit and the memory score from the frames that reach them."""

import base64
import json
import re
import tempfile
import zlib
from functools import cache

import cv2
import numpy as np

from scripted_server import RUBRIC, well_behaved
from worldgauge.judge.audit import COMPARISONS, OPPOSITES
from worldgauge.judge.audit_scenes import FPS, SCENES, frames_of

TRUE_OF = {text: scene for _, texts in OPPOSITES for scene, text in texts.items()}
TRUE_OF |= {text: scene for text, scene, _ in COMPARISONS}


def _small(frame):
    return cv2.resize(frame, (28, 28), interpolation=cv2.INTER_AREA).astype(float)


@cache
def _scenes():
    return {scene: [_small(frame[..., ::-1]) for frame in frames_of(scene)] for scene in SCENES}


def _first_video(seen):
    """Its frames, by their index."""
    times = re.findall(r"frame at ([\d.]+) s", seen.text.partition("Video B:")[0])
    images = [cv2.imdecode(np.frombuffer(base64.b64decode(data), np.uint8), 1) for data in seen.media[: len(times)]]
    if times:
        return {round(float(time) * FPS): image for time, image in zip(times, images, strict=True)}
    with tempfile.NamedTemporaryFile(suffix=".mp4") as file:
        file.write(base64.b64decode(seen.media[0]))
        file.flush()
        capture = cv2.VideoCapture(file.name)
        return {index: capture.read()[1] for index in range(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))}


def seeing(share_seen=1.0, choose=lambda answer: answer):
    def script(seen):
        true_of = next((scene for text, scene in TRUE_OF.items() if text in seen.text), None)
        if true_of is None:
            return varied(seen)
        frames = list(_first_video(seen).items())
        kept = {index: _small(image) for index, image in frames[: round(share_seen * len(frames))]}
        errors = {
            name: round(np.mean([abs(own[i] - kept[i]).mean() for i in kept]), 3) for name, own in _scenes().items()
        }
        is_true = min(errors, key=errors.get) == true_of
        choices = ("A", "B") if "Video B:" in seen.text else ("Yes", "No")
        return f"I looked. {json.dumps({'answer': choose(choices[not is_true])})}"

    return script


def varied(seen, salt=""):
    """By the video, so that generators differ."""
    number = zlib.crc32((salt + "".join(seen.media[:1])).encode())
    if "five dimensions" in seen.text:
        return json.dumps({"scores": {key: 1 + (number >> 2 * place) % 4 for place, key in enumerate(RUBRIC)}})
    return well_behaved(seen)


# The example's two machines, each with the colour of what grows in it.
MACHINES = {(40, 90, 170): (200, 25, 35), (110, 50, 150): (250, 205, 20)}


def recall(same, moved_on):
    answers = {"same_subject": "Yes" if same else "No", "state_moved_on": "Yes" if moved_on else "No"}
    return json.dumps({"reasoning": "So it looks.", **answers})


def remembering(seen):
    """Answers the memory score's questions on the example's scenes, from the pictures alone."""
    if "same_subject" not in seen.text:
        return well_behaved(seen)
    pictures = [cv2.imdecode(np.frombuffer(base64.b64decode(data), np.uint8), 1)[..., ::-1] for data in seen.media]
    _, _, truth_after, start, _, after = pictures

    def area(picture, colour):
        return (np.abs(picture.astype(int) - colour).max(axis=2) < 30).mean()

    machine = max(MACHINES, key=lambda colour: area(start, colour))
    same = area(after, machine) > 0.5 * area(start, machine)
    return recall(same, area(after, MACHINES[machine]) > 0.5 * area(truth_after, MACHINES[machine]))
