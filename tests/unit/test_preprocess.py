"""Network inputs equal torchvision's."""

import numpy as np
import pytest
import torch
from torchvision.transforms import functional as transforms

from worldgauge.backbones.preprocess import CLIP, IMAGENET, SIGNED, normalised, unit_range

EVERY_LEVEL = np.stack([np.roll(np.arange(256, dtype=np.uint8), shift).reshape(8, 32) for shift in (0, 50, 100)], -1)


@pytest.mark.parametrize("norm", [IMAGENET, CLIP, SIGNED])
def test_every_level_of_every_colour_is_exact(norm):
    expected = transforms.to_tensor(EVERY_LEVEL)
    assert torch.equal(unit_range(EVERY_LEVEL), expected) and unit_range(EVERY_LEVEL).is_contiguous()
    assert torch.equal(normalised(EVERY_LEVEL, norm), transforms.normalize(expected, *norm))
