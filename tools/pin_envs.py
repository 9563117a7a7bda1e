"""Writes envs/*.yaml: each env's own packages and all that they need, at the versions of requirements.lock."""

from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from worldgauge.backbones.weights import REQUIREMENTS

ROOT = Path(__file__).parent.parent
# Python, pip and what conda-forge installs for them on Linux, except the linker, whose name holds the architecture.
CONDA = """
python=3.11.17 pip=26.2.1 _openmp_mutex=4.5 bzip2=1.0.8 ca-certificates=2026.10.18 libexpat=2.8.5 libffi=3.7.0
libgcc=16.2.0 libgomp=16.2.0 liblzma=5.8.3 libnsl=2.0.1 libpython=3.11.17 libsqlite=3.54.1 libuuid=2.42.4
libxcrypt=4.4.38 libzlib=1.3.2 ncurses=6.6 openssl=3.6.5 packaging=26.3 readline=8.3 setuptools=84.0.0 tk=8.6.13
tzdata=2026c wheel=0.48.0 zstd=1.5.7
"""
# Markers are evaluated for the envs, not for the machine that runs this.
PLATFORM = {"python_version": "3.11", "python_full_version": "3.11.17", "sys_platform": "linux"}
PLATFORM |= {"platform_system": "Linux", "platform_machine": "x86_64"}
# MapAnything's encoder library, with what it needs beyond the lock.
UNICEPTION = """
argon2-cffi==25.1.0 argon2-cffi-bindings==26.2.0 cloudpickle==3.1.3 einops==0.8.2 jaxtyping==0.3.11 joblib==1.6.0
lightning-utilities==0.15.3 minio==7.2.20 narwhals==2.31.0 pyarrow==27.0.0 pycryptodome==4.8.0 rerun-sdk==0.24.1
scikit-learn==1.9.1 termcolor==3.4.0 threadpoolctl==3.8.0 torchaudio==2.11.1 torchmetrics==1.9.0 uniception==0.1.7
wadler-lindig==0.1.8
"""
EVERY_JOB = "numpy openpyxl pydantic pyyaml xlrd"
DECODING = "imageio-ffmpeg opencv-python-headless pillow"


@dataclass(frozen=True)
class Env:
    purpose: str
    packages: str
    outside_lock: tuple[str, ...] = ()


ENVS = {
    "tables": Env(
        "Checks, formulas, scorecards, tables and figures. No torch.",
        "huggingface-hub jinja2 matplotlib pandas pooch pulp scipy",
    ),
    "trackers": Env("Sending scores to TensorBoard and to Weights & Biases. No torch.", "tensorboard wandb"),
    "media": Env("Decoding, the features that need no network, and previews. No torch.", f"{DECODING} numba"),
    "strips": Env(
        "Strips of frames, which are both decoded and drawn. No torch.", f"{DECODING} matplotlib pandas scipy"
    ),
    "judge": Env(
        "Judges behind an API. No torch.", f"{DECODING} anthropic beautifulsoup4 google-genai httpx2 openai requests"
    ),
    "vision": Env(
        "Vision backbones, the embedded judge and plugins.",
        f"{DECODING} beautifulsoup4 cjm-byte-track kornia lpips num2words open-clip-torch requests safetensors scipy "
        "tokenizers torch torchvision transformers",
    ),
    "mapanything": Env(
        "MapAnything has no release, and needs an older OpenCV. Its own small dependencies are not pinned.",
        "attrs certifi cffi huggingface-hub imageio-ffmpeg matplotlib pillow safetensors scipy timm torch torchvision "
        "urllib3",
        (
            *UNICEPTION.split(),
            "opencv-python-headless==4.10.0.84",
            REQUIREMENTS["mapanything"],
        ),
    ),
}


def generated_files() -> dict[str, str]:
    lines = (ROOT / "requirements.lock").read_text(encoding="utf-8").splitlines()
    locked = {canonicalize_name(line.partition("==")[0]): line.partition("==")[2] for line in lines[1:]}
    files = {}
    for name, env in ENVS.items():
        needed = with_dependencies(f"{EVERY_JOB} {env.packages}".split()) - {"setuptools"}  # conda has it
        pins = [f"{package}=={locked[canonicalize_name(package)]}" for package in sorted(needed)]
        files[f"envs/{name}.yaml"] = (
            f"# {env.purpose}\n# Generated from tools/pin_envs.py by `make generated`.\n"
            "channels:\n  - conda-forge\ndependencies:\n"
            + "".join(f"  - {package}\n" for package in CONDA.split())
            + "  - pip:\n"
            + "".join(f"      - {pin}\n" for pin in [*pins, *env.outside_lock])
        )
    return files


def with_dependencies(packages: list[str]) -> set[str]:
    """From the metadata of the installed packages."""
    seen: set[tuple[str, str]] = set()
    waiting = [(package, "") for package in packages]  # with an extra, or none
    while waiting:
        package, extra = waiting.pop()
        if (package, extra) in seen:
            continue
        seen.add((package, extra))
        for text in metadata.requires(package) or []:
            requirement = Requirement(text)
            if requirement.marker is None or requirement.marker.evaluate(PLATFORM | {"extra": extra}):
                waiting += [(canonicalize_name(requirement.name), each) for each in ("", *requirement.extras)]
    return {package for package, _ in seen}


if __name__ == "__main__":
    for path, text in generated_files().items():
        (ROOT / path).write_text(text, encoding="utf-8")
