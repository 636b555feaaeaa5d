"""How `./run` chooses its Python and looks after .venv. It installs nothing here."""

import shutil
import subprocess
import sys
import venv

import pytest
from pipeline import ROOT

MAKE_VENV = "import runpy; runpy.run_path('run')['make_venv']()"


def pretend(path, version):
    """A program that is this Python, but claims another version."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    code = f"import sys; sys.version_info = {version}; exec(sys.argv[-1])"
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{code}" "$@"\n')
    path.chmod(0o755)
    return path


def make_venv(folder, *path, started_by=sys.executable):
    command = [sys.executable, "-c", f"import sys; sys.executable = {str(started_by)!r}; {MAKE_VENV}"]
    environment = {"PATH": ":".join(str(folder / name) for name in path)}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


def is_sound(folder):
    printed = subprocess.check_output(
        [folder / ".venv/bin/python", "-I", "-m", "pip", "--version"], text=True
    )
    return str(folder.resolve() / ".venv") in printed


@pytest.fixture
def folder(tmp_path):
    shutil.copy(ROOT / "run", tmp_path)
    return tmp_path


@pytest.mark.parametrize("version", [(3, 10), (3, 14)])
def test_without_a_python_that_suits_it_says_how_to_get_one_and_removes_nothing(folder, version):
    wrong = pretend(folder / ".venv/bin/python", version)
    done = make_venv(folder, "bin", started_by=pretend(folder / "bin/python3", version))
    assert done.returncode == 1
    assert done.stderr.startswith("error: qarena needs Python 3.11 to 3.13")
    assert "conda create" in done.stderr
    assert wrong.exists()


@pytest.mark.slow
def test_a_venv_of_the_wrong_python_is_rebuilt_with_one_from_the_path_and_then_kept(folder):
    venv.create(folder / ".venv", symlinks=True)
    pretend(folder / ".venv/bin/python", (3, 14))
    (stamp := folder / ".venv/requirements.txt.sha256").touch()
    (folder / "later").mkdir()
    (folder / "later/python3.12").symlink_to(sys.executable)
    pretend(folder / "first/python3.12", (3, 10))
    done = make_venv(folder, "first", "later", started_by=pretend(folder / "first/python3", (3, 14)))
    assert f"Rebuilding it with {folder / 'later/python3.12'}" in done.stderr
    assert is_sound(folder)
    assert not stamp.exists()

    stamp.touch()
    again = make_venv(folder, started_by=folder / "first/python3")
    assert (again.returncode, again.stderr, stamp.exists()) == (0, "", True)


@pytest.mark.slow
@pytest.mark.parametrize(("lacks", "is_kept"), [("pip", True), ("pyvenv.cfg", False)])
def test_a_half_made_venv_is_mended_and_its_packages_are_installed_again(folder, lacks, is_kept):
    venv.create(folder / ".venv", symlinks=True)
    (folder / ".venv" / lacks).unlink(missing_ok=True)
    (stamp := folder / ".venv/requirements.txt.sha256").touch()
    (own := folder / ".venv/own").touch()
    assert make_venv(folder).returncode == 0
    assert is_sound(folder)
    assert (stamp.exists(), own.exists()) == (False, is_kept)


def test_what_a_linked_venv_points_to_is_never_cleared(folder):
    wrong = pretend(folder / "elsewhere/bin/python", (3, 10))
    (folder / ".venv").symlink_to("elsewhere")
    assert "remove the link" in make_venv(folder).stderr
    assert wrong.exists()
