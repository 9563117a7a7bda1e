"""What each conda env pins, and which envs each script runs in."""

import re
import sys
from functools import cache
from importlib.metadata import packages_distributions

import yaml
from packaging.utils import canonicalize_name

from harness import ROOT

ENVS_OF_SCRIPT = {
    script: set(re.findall(r"envs/(\w+)\.yaml", rule)) or {"media"}
    for path in (ROOT / "rules").glob("*.smk")
    for rule in re.split(r"\n *rule\b", path.read_text())
    for script in re.findall(r"scripts/(\w+)\.py", rule)
}


def pins(lines):
    named = [line for line in lines if not line.startswith("#")]
    return {canonicalize_name(re.match(r"[\w-]+", line)[0]): line.partition("==")[2] for line in named}


@cache
def env_pins(name):
    return pins(yaml.safe_load((ROOT / "envs" / f"{name}.yaml").read_text())["dependencies"][-1]["pip"])


def lacking(modules, env):
    """Those of the top-level modules that the env does not have."""
    outside = set(modules) - set(sys.stdlib_module_names) - {"worldgauge"}
    return {name for name in outside if env_pins(env).keys().isdisjoint(_distributions().get(name, [name]))}


@cache
def _distributions():
    return {module: list(map(canonicalize_name, names)) for module, names in packages_distributions().items()}
