import re
import tomllib

import pytest

from harness import ROOT
from pinned_envs import ENVS_OF_SCRIPT, env_pins, lacking, pins
from tools.pin_envs import ENVS
from worldgauge.versions.definitions import module_file

LIBRARY = ROOT / "src/worldgauge"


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


def test_each_script_starts_with_what_its_env_has():
    """Snakemake lends a job the host's packages too, so a run alone would not show a gap."""
    assert ENVS_OF_SCRIPT.keys() == {path.stem for path in (ROOT / "scripts").glob("*.py")}
    for script, envs in ENVS_OF_SCRIPT.items():
        waiting, seen, imported = [ROOT / "scripts" / f"{script}.py"], set(), set()
        while waiting:
            seen.add(file := waiting.pop())
            for module, name in re.findall(r"^(?:from|import) ([\w.]+)(?: import (\w+))?", file.read_text(), re.M):
                imported.add(module.partition(".")[0])
                if module.startswith("worldgauge"):
                    files = [module_file(module), module_file(f"{module}.{name}")]
                    waiting += [each for each in files if each.is_file() and each not in seen]
        for env in envs:
            assert lacking(imported, env) == set(), (script, env)


def imported_anywhere_in(files):
    """Inside functions too. The jobs that run no network have their imports recorded in test_declared_files.py."""
    pattern = r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?$)"
    return {"".join(found) for file in files for found in re.findall(pattern, file.read_text(), re.M)}


def test_the_networks_and_the_judges_find_their_packages_in_their_envs():
    has_other_env = ("fetch.py", "map_anything.py")
    networks = [file for file in (LIBRARY / "backbones").glob("*.py") if file.name not in has_other_env]
    groups = (LIBRARY / "benchmarks/memobench/groups").glob("*.py")
    imported = imported_anywhere_in([*networks, *groups])
    assert "torch" in lacking(imported, "media") and lacking(imported, "vision") == set()
    assert lacking(imported_anywhere_in([LIBRARY / "backbones/map_anything.py"]), "mapanything") == set()
    assert lacking(imported_anywhere_in([LIBRARY / "backbones/fetch.py"]), "tables") == set()
    assert lacking(imported_anywhere_in((LIBRARY / "media").glob("*.py")), "media") == set()
    assert lacking(imported_anywhere_in((LIBRARY / "judge").rglob("*.py")), "judge") == set()
    assert lacking(imported_anywhere_in((LIBRARY / "trackers").glob("*.py")), "trackers") == set()
