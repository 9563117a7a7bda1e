import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
import yaml

from harness import ROOT
from worldgauge.code_version import module_file

# MapAnything decides these two itself.
OWN_CHOICES = {("mapanything", "opencv-python-headless"), ("mapanything", "mapanything")}
RULES = {
    script: set(re.findall(r"envs/(\w+)\.yaml", rule))
    for path in (ROOT / "rules").glob("*.smk")
    for rule in re.split(r"\n *rule\b", path.read_text())
    for script in re.findall(r"scripts/(\w+)\.py", rule)
}


def plain(name):
    return name.lower().replace("_", "-")


def pins(lines):
    return {plain(re.match(r"[\w-]+", line)[0]): line.partition("==")[2] for line in lines if not line.startswith("#")}


def env_pins(name):
    return pins(yaml.safe_load((ROOT / "envs" / f"{name}.yaml").read_text())["dependencies"][-1]["pip"])


LOCK = pins((ROOT / "requirements.lock").read_text().splitlines())


@pytest.mark.parametrize("env", sorted(path.stem for path in (ROOT / "envs").glob("*.yaml")))
def test_env_versions_are_the_locks(env):
    own = {package: version for package, version in env_pins(env).items() if (env, package) not in OWN_CHOICES}
    assert own == {package: LOCK[package] for package in own}
    assert ("torch" in own) == (env in ("vision", "mapanything"))


def test_every_dependency_is_locked():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert pins([*project["dependencies"], *project["optional-dependencies"]["dev"]]).keys() <= LOCK.keys()
    assert all(LOCK.values())


def test_each_script_imports_only_what_its_env_has():
    """Snakemake lends a job the host's packages too, so a run alone would not show a gap."""
    assert RULES.keys() == {path.stem for path in (ROOT / "scripts").glob("*.py")}
    distributions = packages_distributions()
    for script, envs in RULES.items():
        waiting, seen, outside = [ROOT / "scripts" / f"{script}.py"], set(), set()
        while waiting:
            seen.add(file := waiting.pop())
            for module, names in re.findall(
                r"^(?:from|import) ([\w.]+)(?: import (\w+))?", file.read_text(), re.MULTILINE
            ):
                top, _, inner = module.partition(".")
                files = [module_file(name) for name in (inner, f"{inner}.{names}")] if top == "worldgauge" else []
                waiting += [each for each in files if each.is_file() and each not in seen]
                if top != "worldgauge" and top not in sys.stdlib_module_names:
                    outside.add(plain(distributions[top][0]))
        for env in envs or ["media"]:
            assert outside <= env_pins(env).keys(), (script, env)
