"""For each backbone, a question whose answer is known. Each check returns whether it was right, and what it saw.

The checks of learned scores test only an ordering that any working copy should get right.
"""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
import open_clip

from worldgauge.backbones.aesthetic import Aesthetic
from worldgauge.backbones.clip4clip import Clip4Clip
from worldgauge.backbones.clip_encoder import ClipEncoder
from worldgauge.backbones.clip_iqa import ClipIqa
from worldgauge.backbones.depth_anything import DepthAnything
from worldgauge.backbones.dinov2 import Dinov2
from worldgauge.backbones.dis_flow import Lens, camera_rotations, dis_flows
from worldgauge.backbones.grounding_dino import GroundingDino
from worldgauge.backbones.image_reward import ImageReward
from worldgauge.backbones.lpips_distance import Lpips
from worldgauge.backbones.map_anything import MapAnything
from worldgauge.backbones.models import Models
from worldgauge.backbones.raft import Raft
from worldgauge.backbones.sam3 import Sam3
from worldgauge.backbones.smolvlm import SmolVlm
from worldgauge.example.shots import FOCAL, HEIGHT, WIDTH, panorama, view

_Result = tuple[bool, str]
WORLD = panorama(seed=3)
SCENE = view(WORLD, 20)
COLOURS = {"red": (220, 20, 20), "blue": (20, 20, 220), "green": (20, 160, 20)}
SHIFT, TURN, RADIUS = 6, 20, 50


def _ball(colour: str) -> np.ndarray:
    return cv2.circle(np.full((256, 256, 3), 245, np.uint8), (90, 128), RADIUS, COLOURS[colour], -1, cv2.LINE_AA)


def _noisy(strength: float) -> np.ndarray:
    return (SCENE + np.random.default_rng(0).normal(0, strength, SCENE.shape)).clip(0, 255).astype(np.uint8)


def _pixel() -> _Result:
    """It also compiles the loops, which later jobs then find ready."""
    from worldgauge.backbones.psnr_ssim import FrameStatistics, ssim
    from worldgauge.media.fast_resize import at_sizes

    flat = [np.full((50, 70, 3), level, np.uint8) for level in (100, 200)]
    found = ssim(*(FrameStatistics.of(*at_sizes(frame, [(30, 20)])) for frame in flat))
    return abs(found - 0.8) < 0.001, f"the SSIM of a flat frame and one twice as bright, 0.8, is found as {found:.3f}"


def _flow(flows: Callable[..., Iterator[np.ndarray]]) -> _Result:
    [flow] = flows([SCENE[:, SHIFT:], SCENE[:, :-SHIFT]])
    x, y = np.median(flow, axis=(0, 1))
    return bool(np.hypot(x - SHIFT, y) < 0.5), f"a shift of ({SHIFT}, 0) pixels is measured as ({x:.2f}, {y:.2f})"


def _turn(estimate: Callable[..., np.ndarray]) -> _Result:
    rotations = estimate([view(WORLD, yaw) for yaw in np.linspace(0, TURN, 11)])
    forward = (rotations[0].T @ rotations[-1])[:, 2]
    yaw = np.degrees(np.arctan2(forward[0], forward[2]))
    return bool(abs(yaw - TURN) < TURN / 4), f"a right turn of {TURN} degrees is measured as {yaw:.1f}"


def _names_colours(match: Callable[[np.ndarray, str], float]) -> _Result:
    named = [max(COLOURS, key=lambda word: match(_ball(colour), f"a {word} ball")) for colour in COLOURS]
    return named == list(COLOURS), f"{', '.join(COLOURS)} balls are taken for {', '.join(named)}"


def _prefers_clean(scores: Callable[..., list[float]], top: float) -> _Result:
    clean, noisy = scores([SCENE, _noisy(90)])
    return 0 < noisy < clean - 0.02 * top < top, f"a scene scores {clean:.2f}, and {noisy:.2f} under heavy noise"


def _lpips(models: Models, name: str) -> _Result:
    model = models.get(Lpips, name)
    same, slight, heavy = (model.distance(model.taps(SCENE), model.taps(_noisy(level))) for level in (0, 3, 60))
    is_right = same == 0 < slight < 0.3 < heavy
    return is_right, f"no, slight and heavy noise lie {same:.3f}, {slight:.3f} and {heavy:.3f} away"


def _dinov2(models: Models) -> _Result:
    scene, turned, ball = (t.mean(0) for t in models.get(Dinov2).patches([SCENE, view(WORLD, 25), _ball("red")]))
    near, far = (float(scene @ other / np.linalg.norm(scene) / np.linalg.norm(other)) for other in (turned, ball))
    return near > 0.8 and far < 0.5, f"a scene is {near:.2f} like itself after a small turn, and {far:.2f} like a ball"


def _clip(models: Models, name: str) -> _Result:
    model = models.get(ClipEncoder, name)

    def match(frame: np.ndarray, text: str) -> float:
        tokens = open_clip.tokenize([text]).to(models.runtime.device)
        [meaning] = models.runtime.call(name, model.network.encode_text, tokens, True)
        return float(next(model.embeddings([frame])) @ meaning)

    return _names_colours(match)


def _depth(models: Models) -> _Result:
    [depth] = models.get(DepthAnything).depths([SCENE])
    sky, middle, ground = (band.mean() / (depth.max() + 1e-8) for band in np.array_split(depth, 5)[::2])
    return bool(ground > max(sky, middle) + 0.2), f"nearness is {sky:.2f} in the sky and {ground:.2f} on the ground"


def _sam3(models: Models) -> _Result:
    [instances] = models.get(Sam3).instances([_ball("red")], "red circle")
    (score, share), expected = next(instances, (0, 0)), np.pi * RADIUS**2 / 256**2
    is_right = abs(share / expected - 1) < 0.1
    return is_right, f"a circle covering {expected:.1%} is masked as {share:.1%} (score {score:.2f})"


def _grounding_dino(models: Models) -> _Result:
    [(_, boxes)] = models.get(GroundingDino).detections([_ball("red")], "a red circle")
    best = np.round(max(boxes, key=lambda box: box[4], default=[0] * 5)[:4])
    is_right = bool(np.abs(best - [40, 78, 140, 178]).max() < 12)
    return is_right, f"a circle at [40, 78, 140, 178] is boxed at {best.tolist()}"


def _smolvlm(models: Models) -> _Result:
    (model := models.get(SmolVlm)).look([_ball("blue")])
    chance = model.choose("What colour is the circle?", ("Red", "Blue", "Green"))["Blue"]
    return chance > 0.6, f"a blue circle is called blue with probability {chance:.2f}"


# By the name of the weights that each tests. CLIP RN50 and the tokenizer are tested through their users.
KNOWN_ANSWERS: dict[str, Callable[[Models], _Result]] = {
    "pixel": lambda _: _pixel(),
    "dis_flow": lambda _: _flow(dis_flows),
    "flow_rotation": lambda _: _turn(lambda frames: camera_rotations(frames, Lens(FOCAL / WIDTH, FOCAL / HEIGHT))),
    "raft": lambda models: _flow(models.get(Raft).flows),
    "mapanything": lambda models: _turn(models.get(MapAnything).camera_rotations),
    "lpips": lambda models: _lpips(models, "lpips"),
    "lpips_vgg": lambda models: _lpips(models, "lpips_vgg"),
    "dinov2": _dinov2,
    "clip_l14": lambda models: _clip(models, "clip_l14"),
    "clip_b32": lambda models: _clip(models, "clip_b32"),
    "aesthetic": lambda models: _prefers_clean(models.get(Aesthetic).scores, top=10),
    "clipiqa": lambda models: _prefers_clean(models.get(ClipIqa).scores, top=1),
    "image_reward": lambda models: _names_colours(
        lambda frame, text: models.get(ImageReward).rewards([frame], text)[0]
    ),
    "clip4clip": lambda models: _names_colours(lambda frame, text: models.get(Clip4Clip).similarity([frame], text)),
    "depth_anything": _depth,
    "sam3": _sam3,
    "grounding_dino": _grounding_dino,
    "smolvlm": _smolvlm,
}
