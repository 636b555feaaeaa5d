import re
import runpy
import tomllib
from importlib.metadata import distributions

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from pipeline import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
VERSIONS = runpy.run_path(ROOT / "run")["VERSIONS"]


def pins(*files):
    lines = [line for file in files for line in (ROOT / "envs" / file).read_text().splitlines()]
    return sorted(line for line in lines if not line.startswith("#"))


EVERY_PIN = pins(*(file.name for file in (ROOT / "envs").glob("requirements*.txt")))


@pytest.mark.parametrize(
    ("conda", "pip"),
    [
        ("qarena.yaml", ["requirements.txt"]),
        ("qarena-llm.yaml", ["requirements.txt", "requirements-llm.txt"]),
    ],
)
def test_conda_has_exactly_the_pins_of_run(conda, pip):
    environment = yaml.safe_load((ROOT / "envs" / conda).read_text())
    *from_conda, from_pip = environment["dependencies"]
    assert sorted(from_pip["pip"]) == pins(*pip)
    assert all(re.fullmatch(r"\w+=\d+\.\d+\.\d+", pin) for pin in from_conda)


def test_each_dependency_has_one_exact_pin_that_satisfies_it():
    assert all(re.fullmatch(r"[a-z0-9-]+==[\w.]+", pin) for pin in EVERY_PIN)
    versions = dict(pin.split("==") for pin in EVERY_PIN)
    assert len(versions) == len(set(EVERY_PIN))
    for wanted in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for requirement in map(Requirement, wanted):
            assert versions[canonicalize_name(requirement.name)] in requirement.specifier


def test_run_picks_the_pythons_that_the_project_declares():
    declared = SpecifierSet(PROJECT["requires-python"])
    assert tuple(declared.filter(f"3.{minor}" for minor in range(30))) == VERSIONS


@pytest.mark.parametrize("system", [("linux", "Linux", "x86_64"), ("darwin", "Darwin", "arm64")])
@pytest.mark.parametrize("python", VERSIONS)
def test_each_installed_pin_admits_this_python_and_all_that_it_needs_there_is_pinned(python, system):
    """From the first patch release on: Debian 12 has 3.11.2."""
    there = dict(zip(("sys_platform", "platform_system", "platform_machine"), system, strict=True))
    there |= {"python_version": python, "python_full_version": f"{python}.0", "extra": ""}
    versions = dict(pin.split("==") for pin in EVERY_PIN)
    pinned = [
        found for found in distributions() if versions.get(canonicalize_name(found.name)) == found.version
    ]
    assert pinned
    for found in pinned:
        assert f"{python}.0" in SpecifierSet(found.metadata.get("Requires-Python", "")), found.name
        for needed in map(Requirement, found.requires or ()):
            name = canonicalize_name(needed.name)
            is_left_to_torch = name.startswith(("nvidia-", "cuda-", "triton"))
            if not is_left_to_torch and (not needed.marker or needed.marker.evaluate(there)):
                assert versions[name] in needed.specifier, found.name
