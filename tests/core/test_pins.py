import re
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pipeline import ROOT


def pins(*files):
    lines = [line for file in files for line in (ROOT / "envs" / file).read_text().splitlines()]
    return sorted(line for line in lines if not line.startswith("#"))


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
    every_pin = pins(*(file.name for file in (ROOT / "envs").glob("requirements*.txt")))
    assert all(re.fullmatch(r"[a-z0-9-]+==[\w.]+", pin) for pin in every_pin)
    versions = dict(pin.split("==") for pin in every_pin)
    assert len(versions) == len(set(every_pin))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for wanted in (project["dependencies"], *project["optional-dependencies"].values()):
        for requirement in map(Requirement, wanted):
            assert versions[canonicalize_name(requirement.name)] in requirement.specifier
