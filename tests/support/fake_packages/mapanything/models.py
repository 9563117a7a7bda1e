import json
from pathlib import Path

import torch

from worldgauge.example.shots import rotation


class MapAnything(torch.nn.Module):
    @classmethod
    def from_pretrained(cls, folder, strict, encoder_config=None):
        stated = json.loads(Path(folder, "config.json").read_text()).get("encoder_config")
        assert strict
        if stated:
            assert (stated | {"torch_hub_pretrained": False}).items() <= encoder_config.items()
        return cls()

    def infer(self, views, **options):
        """A steady turn of one degree per frame."""
        assert options["memory_efficient_inference"] and options["minibatch_size"] == 1
        poses = torch.eye(4).repeat(len(views), 1, 1, 1)
        for index, pose in enumerate(poses):
            pose[0, :3, :3] = torch.tensor(rotation(index))
        return [{"camera_poses": pose} for pose in poses]
