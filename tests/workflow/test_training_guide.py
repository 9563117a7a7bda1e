"""The guide's own config and script, on a tiny, randomly initialised pipeline."""

import os
import re
import sys

import cv2
import pytest
import yaml

from harness import ROOT, Project, read_rows
from judging import videoscience_config


def save_tiny_pipeline(folder):
    import torch
    from diffusers import AutoencoderKLWan, FlowMatchEulerDiscreteScheduler, WanPipeline, WanTransformer3DModel
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast, UMT5Config, UMT5EncoderModel

    def transformer():
        sizes = {"num_attention_heads": 1, "attention_head_dim": 12, "text_dim": 8, "ffn_dim": 8, "num_layers": 1}
        return WanTransformer3DModel(**sizes)

    torch.manual_seed(0)
    words = Tokenizer(models.WordLevel({"<pad>": 0, "<unk>": 1}, unk_token="<unk>"))
    WanPipeline(
        tokenizer=PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>"),
        text_encoder=UMT5EncoderModel(UMT5Config(vocab_size=2, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=1)),
        vae=AutoencoderKLWan(base_dim=3, dim_mult=[1, 1, 1, 1], num_res_blocks=1),
        scheduler=FlowMatchEulerDiscreteScheduler(),
        transformer=transformer(),
    ).save_pretrained(folder / "base")
    for step in (100, 200):
        transformer().save_pretrained(folder / f"ckpt/step-{step}")


@pytest.mark.slow
def test_the_guide_leads_from_checkpoints_to_a_curve(tmp_path, server):
    files = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", (ROOT / "docs/training.md").read_text(), re.DOTALL))
    save_tiny_pipeline(tmp_path)
    (tmp_path / "sample.py").write_text(files["sample.py"])
    config = yaml.safe_load(files["wan.yaml"]) | {"judge": server.judge(), "results": "results"}
    config["videoscience"] = videoscience_config(tmp_path, names=())["videoscience"]
    ours = config["generators"]["ours"]
    ours |= {"generate": ours["generate"] + " --base base --size 5 32 32", "seeds": [1]}
    project = Project(tmp_path, config, env={"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]})
    project.run("tables")
    assert {row["step"] for row in read_rows(project.results / "videoscience/models.csv")} == {"100", "200"}
    assert (project.results / "tables/figures/videoscience_steps.pdf").exists()
    clips = [project.rows(f"videoscience/ours-step{step}-seed1/manifest.csv")["1"] for step in (100, 200)]
    assert [clip["frames"] for clip in clips] == ["5", "5"]
    first, second = (cv2.VideoCapture(str(tmp_path / clip["path"])).read()[1] for clip in clips)
    assert cv2.absdiff(first, second).mean() > 1, "the script ignores its checkpoint"
