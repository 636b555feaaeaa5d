"""The package as pip installs it. Its dependencies are borrowed from the tests' own environment."""

import json
import shutil
import sys
import sysconfig
import venv

import pytest
from pipeline import call, clone

from qarena.storage.parquet import read_table

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = clone(tmp_path_factory.mktemp("repository"))
    (folder / ".gitignore").write_text("__pycache__/\ndist/\n")
    git = ("git", "-c", "user.name=qarena", "-c", "user.email=")
    for command in (["init"], ["add", "."], ["commit", "--message", "A copy"]):
        call(folder, *git, *command)
    return folder


def install(source, folder):
    """The `qarena` program of a new environment, and an empty folder to work in."""
    venv.create(folder / "venv", symlinks=True)
    (packages,) = (folder / "venv").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ("--no-deps", "--no-build-isolation", "--ignore-installed")
    call(folder, folder / "venv/bin/python", "-m", "pip", "install", *options, source)
    (folder / "empty").mkdir()
    return folder / "venv/bin/qarena", folder / "empty"


def lend_kernels(source, installed):
    """Spare the installed package a minute of compiling. Numba knows a module by its time and size."""
    for module in installed.rglob("*.py"):
        original = source / module.relative_to(installed)
        for kernel in original.parent.glob(f"__pycache__/{module.stem}.*.nb?"):
            shutil.copy(kernel, module.parent / "__pycache__")
            shutil.copystat(original, module)


def test_a_wheel_runs_the_smoke_config_in_an_empty_folder(repository, tmp_path):
    call(repository, sys.executable, "-m", "build", "--wheel", "--no-isolation")
    program, folder = install(next(repository.glob("dist/*.whl")), tmp_path)
    lend_kernels(repository / "src/qarena", next(tmp_path.glob("venv/lib/*/site-packages/qarena")))
    output = call(folder, program, "run", "--configfile", "config/smoke.yaml")
    assert "site-packages/qarena/pipeline/Snakefile" in output
    assert len(read_table(folder / "results/smoke/tables/runs.parquet")) == 9
    assert (folder / "results/smoke/report.html").read_text().count("<h2>") == 7


def test_an_install_from_git_runs_the_config_that_init_wrote_and_knows_its_commit(repository, tmp_path):
    program, folder = install(f"git+{repository.as_uri()}", tmp_path)
    call(folder, program, "init")
    config = folder / "config/config.yaml"
    config.write_text(config.read_text().replace("[search, chemistry, qcb, llm]", "[qcb]"))
    assert "exists already" in call(folder, program, "init", succeeds=False)

    call(folder, program, "run", "--configfile", "config/smoke.yaml")
    assert {file.name for file in folder.glob("results/smoke/tables/*.csv")} == {
        "qcb_items.csv",
        "qcb_algorithms.csv",
    }
    facts = json.loads((folder / "results/smoke/provenance.json").read_text())
    assert facts["commit"] == call(repository, "git", "rev-parse", "HEAD").strip()
