import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
import yaml
from packaging.utils import canonicalize_name

from harness import ROOT
from tools.pin_envs import ENVS
from worldgauge.versions.definitions import module_file

RULES = {
    script: set(re.findall(r"envs/(\w+)\.yaml", rule))
    for path in (ROOT / "rules").glob("*.smk")
    for rule in re.split(r"\n *rule\b", path.read_text())
    for script in re.findall(r"scripts/(\w+)\.py", rule)
}


def pins(lines):
    named = [line for line in lines if not line.startswith("#")]
    return {canonicalize_name(re.match(r"[\w-]+", line)[0]): line.partition("==")[2] for line in named}


def env_pins(name):
    return pins(yaml.safe_load((ROOT / "envs" / f"{name}.yaml").read_text())["dependencies"][-1]["pip"])


@pytest.mark.parametrize("env", ENVS)
def test_indirect_packages_are_pinned_too(env):
    pinned = env_pins(env)
    assert pinned["pydantic-core"] and pinned["et-xmlfile"]
    assert ("torch" in pinned) == ("nvidia-cublas" in pinned) == (env in ("vision", "mapanything"))


def test_every_dependency_is_locked():
    lock = pins((ROOT / "requirements.lock").read_text().splitlines())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert pins([*project["dependencies"], *project["optional-dependencies"]["dev"]]).keys() <= lock.keys()
    assert all(lock.values())


def test_each_script_imports_only_what_its_env_has():
    """Snakemake lends a job the host's packages too, so a run alone would not show a gap."""
    assert RULES.keys() == {path.stem for path in (ROOT / "scripts").glob("*.py")}
    distributions = packages_distributions()
    for script, envs in RULES.items():
        waiting, seen, outside = [ROOT / "scripts" / f"{script}.py"], set(), set()
        while waiting:
            seen.add(file := waiting.pop())
            for module, name in re.findall(r"^(?:from|import) ([\w.]+)(?: import (\w+))?", file.read_text(), re.M):
                top = module.partition(".")[0]
                if top == "worldgauge":
                    files = [module_file(module), module_file(f"{module}.{name}")]
                    waiting += [each for each in files if each.is_file() and each not in seen]
                elif top not in sys.stdlib_module_names:
                    outside.add(canonicalize_name(distributions[top][0]))
        for env in envs or ["media"]:
            assert outside <= env_pins(env).keys(), (script, env)
