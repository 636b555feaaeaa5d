"""The workflow as users run it, in a copy of the checkout."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PARTS = (
    "Snakefile",
    "LICENSE",
    "README.md",
    "pyproject.toml",
    "config",
    "envs",
    "profiles",
    "slurm",
    "src",
    "workflow",
)
SMOKE = ("--configfile", "config/smoke.yaml")


def clone(folder):
    """Times are kept, so that Numba's cache stays valid."""
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "-a", *(ROOT / part for part in PARTS), folder], check=True)
    shutil.copytree(ROOT / "results/published", folder / "results/published", dirs_exist_ok=True)
    return folder


def call(folder, *command, succeeds=True, **variables):
    """The output of a command, with the environment active and the copy's code in place of the checkout's."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(folder / "src")} | variables
    bounded = ["timeout", "-k", "10", "1500"] if shutil.which("timeout") else []
    done = subprocess.run(
        [*bounded, *map(str, command)],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert (done.returncode == 0) == succeeds, done.stdout[-6000:]
    return done.stdout


def planned(folder, *arguments, **variables):
    """How many jobs of each rule a dry run lists."""
    return rules_in(call(folder, "snakemake", "--dry-run", *arguments, **variables))


def example(page, first_line):
    """The code block of a page in docs/ that starts with `first_line`."""
    text = (ROOT / "docs" / page).read_text()
    return re.search(rf"```\w+\n({re.escape(first_line)}\n.*?)```", text, re.DOTALL)[1]


def workflow(folder, *arguments, succeeds=True, **variables):
    """The output of the checkout's own workflow, in a folder that holds only a user's files."""
    variables = {"PYTHONPATH": str(ROOT / "src")} | variables
    command = "snakemake", "--snakefile", ROOT / "Snakefile", *arguments
    return call(folder, *command, succeeds=succeeds, **variables)


def rules_in(output):
    """How many jobs of each rule Snakemake's output lists."""
    return Counter(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE))


def pretend_version(folder, distribution, version):
    """A folder for PYTHONPATH, with which the installed library reports that version."""
    record = folder / f"site-packages/{distribution.replace('-', '_')}.dist-info"
    record.mkdir(parents=True, exist_ok=True)
    (record / "METADATA").write_text(f"Name: {distribution}\nVersion: {version}\n")
    return record.parent
