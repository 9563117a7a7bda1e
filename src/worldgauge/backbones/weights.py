"""The table of weights: where each file comes from, and on what terms."""

import importlib.util
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from worldgauge.settings.root import HUB_ID, BackboneSettings

ACTIVATION_APPLIES_TO = ("clip_l14", "clip_b32")
CHECKPOINT_SUFFIXES = (".pth", ".pt", ".bin", ".ckpt", ".safetensors")
# Packages that some weights need, and that worldgauge cannot depend on since they have no release.
REQUIREMENTS = {"mapanything": "mapanything @ https://github.com/facebookresearch/map-anything/archive/f7ebafb.tar.gz"}
JUDGE_MODEL = "judge"  # the name of an embedded judge's weights, unless it is SmolVLM
# SmolVLM's answers from this snapshot are stored without a revision. Leave this as it is when its pin
# moves, so that the new snapshot gets keys of its own.
UNNAMED_IN_KEYS = "9cda5c165b28c68a52e9bb542d2b89f0f6963709"


@dataclass(frozen=True)
class Source:
    """Exactly one of `hub`, `url` and `path` is set."""

    title: str
    licence: str
    hub: str = ""
    url: str = ""
    path: str = ""
    file: str = ""  # the one file to take from a hub repository or a folder; unset means a whole model folder
    revision: str = ""  # a whole commit id. Every source in the table has this or `sha256`
    sha256: str = ""  # as many leading digits as the maker publishes
    companions: tuple[str, ...] = ()  # patterns of the files that a model folder needs besides config and weights
    gated: bool = False
    package: str = ""  # a module that must be importable as well
    is_default: bool = True
    is_any_size: bool = False  # a model of the user's choice, which may not fit this machine
    needed_by: str = ""  # the metric groups that ask for it

    @property
    def origin(self) -> str:
        return self.hub or self.url or self.path

    @property
    def name_in_keys(self) -> str:
        """For a hub model, in the keys of a judge's stored answers."""
        is_unnamed = self.is_default and self.revision == UNNAMED_IN_KEYS
        return f"{self.hub}@{'' if is_unnamed else self.revision}"

    def overridden(self, given: str | None) -> "Source":
        """The same weights from where the user says: a path, or `owner/name[@revision]`."""
        if not given or given == self.origin:
            return self
        file = self.file or os.path.basename(self.url)
        blank = replace(self, hub="", url="", file=file, revision="", sha256="", is_default=False)
        hub_id = HUB_ID.fullmatch(given)
        if hub_id and not os.path.exists(given) and not given.endswith((*CHECKPOINT_SUFFIXES, ".json")):
            return replace(blank, hub=hub_id[1], revision=hub_id[2] or "")
        return replace(blank, path=given)


TORCHVISION = "https://download.pytorch.org/models"
UNCONFIRMED = "unconfirmed"
PROCESSOR, TOKENIZER = "*processor_config.json", "tokenizer*.json"


def _torchvision(title: str, file: str) -> Source:
    return Source(title, UNCONFIRMED, url=f"{TORCHVISION}/{file}.pth", sha256=file.rpartition("-")[2])


def _clip(title: str, repository: str, revision: str) -> Source:
    """open_clip's own conversions of OpenAI's weights; OpenAI's files are TorchScript, which is code."""
    return Source(
        title, UNCONFIRMED, hub=f"timm/{repository}.openai", file="open_clip_model.safetensors", revision=revision
    )


SOURCES = {
    "raft": _torchvision("RAFT large", "raft_large_C_T_SKHT_V2-ff5fadd5"),
    "lpips": _torchvision("LPIPS's AlexNet trunk", "alexnet-owt-7be5be79"),
    "lpips_vgg": _torchvision("LPIPS's VGG-16 trunk", "vgg16-397923af"),
    "dinov2": Source(
        "DINOv2 ViT-B/14", "Apache-2.0", hub="facebook/dinov2-base", revision="f9e44c814b77203eaa57a6bdbbd535f21ede1415"
    ),
    "clip_l14": _clip("CLIP ViT-L/14", "vit_large_patch14_clip_224", "18d0535469bb561bf468d76c1d73aa35156c922b"),
    "clip_b32": _clip("CLIP ViT-B/32", "vit_base_patch32_clip_224", "a6f597a30f7b82c51704746581f9a4e41421e878"),
    "clip_rn50": _clip("CLIP RN50", "resnet50_clip", "ec3d92cf63a5f9d591f0d611b736895966c73076"),
    "aesthetic": Source(
        "LAION aesthetic head",
        "Apache-2.0",
        url="https://github.com/christophschuhmann/improved-aesthetic-predictor/raw/main/sac+logos+ava1-l14-linearMSE.pth",
        sha256="21dd590f3ccdc646f0d53120778b296013b096a035a2718c9cb0d511bff0f1e0",
    ),
    "clipiqa": Source(
        "CLIP-IQA+ prompts",
        "treat as non-commercial",
        hub="chaofengc/IQA-PyTorch-Weights",
        file="CLIP-IQA+_learned_prompts-603f3273.pth",
        sha256="603f3273",
    ),
    "image_reward": Source(
        "ImageReward v1.0",
        UNCONFIRMED,
        hub="THUDM/ImageReward",
        file="ImageReward.pt",
        revision="5736be03b2652728fb87788c9797b0570450ab72",
    ),
    "bert_tokenizer": Source(
        "BERT's tokenizer",
        "Apache-2.0",
        hub="google-bert/bert-base-uncased",
        file="tokenizer.json",
        revision="86b5e0934494bd15c9632b12f734a8a67f723594",
    ),
    "depth_anything": Source(
        "Depth Anything V2 Small",
        "Apache-2.0",
        hub="depth-anything/Depth-Anything-V2-Small-hf",
        revision="5426e4f0f36572d16453bbda7a8389317b1bef99",
        companions=(PROCESSOR,),
    ),
    "sam3": Source(
        "SAM 3",
        "SAM License",
        hub="facebook/sam3",
        revision="3c879f39826c281e95690f02c7821c4de09afae7",
        companions=(PROCESSOR, TOKENIZER),
        gated=True,
    ),
    "mapanything": Source(
        "MapAnything",
        "Apache-2.0",
        hub="facebook/map-anything-apache",
        revision="00f9c245bbcb60522d1ed7f9e9d88462c6e3f38a",
        package="mapanything",
    ),
    "grounding_dino": Source(
        "Grounding DINO Swin-T",
        UNCONFIRMED,
        hub="IDEA-Research/grounding-dino-tiny",
        revision="a2bb814dd30d776dcf7e30523b00659f4f141c71",
        companions=(PROCESSOR, TOKENIZER),
    ),
    "clip4clip": Source(
        "CLIP4Clip",
        "none stated",
        hub="Searchium-ai/clip4clip-webvid150k",
        revision="d2f89850fec28ac1e5cd27db2f0b76d7491e61ce",
        companions=(TOKENIZER,),
    ),
    "smolvlm": Source(
        "SmolVLM2",
        "Apache-2.0",
        hub="HuggingFaceTB/SmolVLM2-256M-Video-Instruct",
        revision="9cda5c165b28c68a52e9bb542d2b89f0f6963709",
        companions=(PROCESSOR, TOKENIZER),
    ),
}


def source_of(name: str, settings: BackboneSettings) -> Source:
    given = {str(key): value for key, value in settings.weights.items()}
    return SOURCES[name].overridden(given.get(name))


def judge_source(model: str) -> Source:
    return Source("the judge's model", UNCONFIRMED, companions=(PROCESSOR, TOKENIZER), is_any_size=True).overridden(
        model
    )


def weight_deviations(used: Mapping[str, Source], settings: BackboneSettings) -> Iterator[str]:
    for name, source in used.items():
        if not source.is_default:
            yield f"The {name} weights come from {source.origin}, which is not checked to be the published file."
    if used and settings.precision != "float32":
        yield f"Backbones run in {settings.precision}, where the paper has float32."
    if settings.clip_activation != "gelu" and not used.keys().isdisjoint(ACTIVATION_APPLIES_TO):
        yield "CLIP runs with QuickGELU, as it was trained; a fresh install of the reference runs it with GELU."


def missing_package(source: Source) -> str | None:
    """What is missing and how to get it, if anything is."""
    if not source.package or importlib.util.find_spec(source.package):
        return None
    command = shlex.join([sys.executable, "-m", "pip", "install", REQUIREMENTS[source.package]])
    return (
        f"the {source.package} package is not installed. Pass `--sdm conda`, which gives it an env of its own, or run\n"
        f"    {command}\n"
        "    That also sets OpenCV to 4.10, so stored features that use OpenCV are computed again."
    )
