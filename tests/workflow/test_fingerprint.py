"""Which edits change a hash of code."""

import ast
import importlib
import itertools
import os
import sys
from pathlib import Path
from unittest import mock

import pytest
from pipeline import ROOT
from searching import search, settings_of

import qarena
from qarena.config.run import unused_readers
from qarena.runs.records import read_settings
from qarena.storage import libraries, syntax_tree
from qarena.storage.hashes import WITHOUT_EFFECT, code_hash, reached_code
from qarena.tasks import molecules

_names = (f"module{number}" for number in itertools.count())


@pytest.fixture
def hashed(tmp_path, monkeypatch):
    def of(text):
        (tmp_path / f"{(name := next(_names))}.py").write_text(text)
        monkeypatch.syspath_prepend(tmp_path)
        return code_hash(name)

    return of


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("raise ValueError('too few')", "raise ValueError(f'only {x} of ' + ', '.join(y))"),
        ("return InputError('too few')", "return InputError('not enough')"),
        ("logger.info('a')", "logger.warning('%s of b', x); print(x)"),
        ("with located(f'task {x}'): y", "with located(f'the task {x}'): y"),
        ("assert x, 'a'", "assert x"),
        ("def g(x: int) -> int: return x", "def g(x: float): return x"),
    ],
)
def test_wording_and_types_do_not_count(hashed, before, after):
    assert hashed(f"def f():\n {before}") == hashed(f"def f():\n {after}")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("return 1", "return 1.0"),
        ("return 'H 0 0 1'", "return 'H 0 0 2'"),
        ("return f'{x:.3f}'", "return f'{x:.4f}'"),
        ("raise Failure('no_qasm', 'a b')", "raise Failure('time_limit', 'a b')"),
        ("raise Return(x)", "raise Return(y)"),
        ("raise KeyError('a b')", "raise ValueError('a b')"),
        ("print(x)", "print(rng.random())"),
        ("from math import sin as g; g(1)", "from math import cos as g; g(1)"),
        ("import numpy as m; m.log(0)", "import math as m; m.log(0)"),
        ("return x[1:]", "return x[:1]"),
        ("if x:\n  y()\n  z()", "if x:\n  y()\n z()"),
    ],
)
def test_what_can_change_a_number_counts(hashed, before, after):
    assert hashed(f"def f():\n {before}") != hashed(f"def f():\n {after}")


@pytest.mark.parametrize(
    "text", ["from qarena.agents import PPOAgent", "from qarena.agents.ppo import PPOAgent"]
)
def test_a_users_agent_follows_its_built_in_base_and_no_other(tmp_path, text):
    (file := tmp_path / "mine.py").write_text(f"{text}\nclass Mine(PPOAgent): ...")
    reached = reached_code(file)
    assert {"qarena.agents.ppo.PPOAgent", "qarena.agents.base.Agent", "torch"} <= reached.keys()
    assert "qarena.agents.dqn.DQNAgent" not in reached


@pytest.fixture
def our_module(tmp_path, monkeypatch):
    """A file that counts as qarena's own, and so has its tree kept."""
    monkeypatch.setattr(syntax_tree, "_PACKAGE", tmp_path)
    (file := tmp_path / "module.py").write_text("import math\nangle = math.pi / 2\nname = 'Å'", "utf-8")
    return file


def test_a_kept_tree_is_used_until_the_file_or_the_parser_changes(our_module, monkeypatch):
    with mock.patch("ast.parse", wraps=ast.parse) as parse:
        first = syntax_tree.syntax_tree(our_module)
        assert (syntax_tree.syntax_tree(our_module), parse.call_count) == (first, 1)

        monkeypatch.setattr(syntax_tree, "_THIS_CODE", b"a later release")
        assert (syntax_tree.syntax_tree(our_module), parse.call_count) == (first, 2)

    before = our_module.stat()
    our_module.write_bytes(our_module.read_bytes().replace(b"2", b"4"))
    os.utime(our_module, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert syntax_tree.syntax_tree(our_module).definitions["angle"] != first.definitions["angle"]


@pytest.mark.parametrize("damaged", [b"", b'{"', b"\xd7\x00"])
def test_a_damaged_tree_is_made_again(our_module, damaged):
    first = syntax_tree.syntax_tree(our_module)
    (kept,) = our_module.parent.glob("__pycache__/*.tree")
    kept.write_bytes(damaged)
    assert syntax_tree.syntax_tree(our_module) == first


def test_a_tree_that_cannot_be_kept_is_still_given(our_module):
    (our_module.parent / "__pycache__").touch()  # no folder can be made there, even by root
    assert syntax_tree.syntax_tree(our_module).imports == {"math": ["math"]}


def test_a_runs_hash_follows_the_users_backend(tmp_path, monkeypatch):
    run, hashes = settings_of("ghz3", "random", steps=1), []
    monkeypatch.syspath_prepend(tmp_path)
    for text in ("device = 1", "device = 1  # a remark", "device = 2"):
        (tmp_path / f"{(name := next(_names))}.py").write_text(text)
        importlib.invalidate_caches()
        task = run.task_settings.model_copy(update={"backend": f"{name}:device"})
        hashes.append(run.model_copy(update={"task_settings": task}).code_hash)
    assert hashes[0] == hashes[1] != hashes[2]


@pytest.mark.parametrize(
    ("task", "agent", "noise"),
    [("h2", "ppo", "paper"), ("vqc3", "dqn-per", "none"), ("ising3", "grow", "none")],
)
def test_a_runs_hash_covers_every_function_that_it_calls(tmp_path, task, agent, noise):
    package, called = Path(qarena.__file__).parent, set()

    def note(frame, event, argument):
        if event == "call":
            inner = frame
            while inner and inner.f_code.co_name not in ("load_task", "run_search", "<module>"):
                inner = inner.f_back
            if inner and inner.f_code.co_name != "<module>":
                called.add((frame.f_code.co_filename, frame.f_code.co_qualname))

    search(tmp_path / "first", task, agent, noise=noise, steps=1)  # imports and compiles
    molecules._hamiltonian.cache_clear()
    sys.setprofile(note)
    try:
        search(tmp_path, task, agent, noise=noise, steps=20)
    finally:
        sys.setprofile(None)
    names = {
        ".".join([*Path(file).relative_to(package.parent).with_suffix("").parts, name.partition(".")[0]])
        for file, name in called
        if Path(file).is_relative_to(package) and not name.startswith("<")
    }
    run = read_settings(tmp_path / "summary.parquet")
    covered = reached_code(*run.code, without=unused_readers(run.task_settings))
    assert "qarena.tasks.task.Task" in names
    assert {name for name in names - covered.keys() if not name.startswith(WITHOUT_EFFECT)} == set()


@pytest.mark.parametrize("environment", ["qarena.yaml", "qarena-llm.yaml"])
def test_the_conda_environments_pin_every_decisive_library(monkeypatch, environment):
    monkeypatch.setattr(libraries, "_pins", {})
    libraries.use_pins(ROOT / "envs" / environment)
    pins = (ROOT / "envs/requirements.txt").read_text().lower().replace("_", "-").split()
    for name in {name for names in libraries.DECISIVE.values() for name in names}:
        assert f"{name}=={libraries.version_of(name)}" in pins
