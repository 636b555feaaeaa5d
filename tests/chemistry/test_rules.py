import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

SNAKEFILE = Path(__file__).parents[2] / "Snakefile"


def dry_run(folder, **chemistry):
    (folder / "mine.json").write_text(json.dumps({"seeds": [7], "chemistry": chemistry}))
    command = ["-m", "snakemake", "chemistry", "-n", "-s", SNAKEFILE, "--configfile", "mine.json"]
    return subprocess.run([sys.executable, *command], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(("seeds", "trained"), [(None, {"7"}), ([3, 42], {"3", "42"})])
@pytest.mark.slow
def test_the_suite_takes_its_own_seeds_or_else_the_top_level_ones(tmp_path, seeds, trained):
    result = dry_run(tmp_path, experiments=["h2"], seeds=seeds)
    assert set(re.findall(r"chemistry/h2/seed(\d+)/summary", result.stdout)) == trained, result.stderr


def test_a_bad_molecule_stops_the_workflow_with_one_message(tmp_path):
    result = dry_run(tmp_path, experiments=["h2"], definitions={"h2": {"options": {"atoms": ["H", "Qq"]}}})
    assert result.returncode == 1
    assert "chemistry.definitions.h2.options: unknown element 'Qq'" in result.stderr
    assert "Traceback" not in result.stdout + result.stderr
