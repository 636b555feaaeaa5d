import gc
import importlib
import logging
import os
import random
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))

# A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

# With these libraries loaded, Python's own rate spends an eighth of the tests' time on collecting.
gc.set_threshold(200_000)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The workflow's tests are long and mostly wait, so they start first."""
    items.sort(key=lambda item: item.path.parent.name != "workflow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Where an answer's Python cannot be confined, as on macOS, a test that is refused so is skipped."""
    report = yield
    refusal = "cannot be confined on this system"
    if report.failed and refusal in report.longreprtext + report.capstderr and not can_confine():
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1], "the sandbox needs Linux with Landlock")
    return report


def can_confine():
    code = "import pathlib; from qarena.qcb.sandbox.confine import confine; confine(pathlib.Path.cwd())"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, check=False).returncode == 0


@pytest.fixture(autouse=True)
def process_state():
    """Each test starts with the same random numbers, and what a command does to its process is undone."""
    import numpy as np

    random.seed(0)
    np.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)
    logger = logging.getLogger("qarena")
    level = logger.level
    with mock.patch.dict(os.environ), pytest.MonkeyPatch.context() as patch:
        patch.setattr(logger, "handlers", list(logger.handlers))
        patch.setattr(sys, "path", list(sys.path))
        patch.chdir(Path.cwd())
        yield
    logger.setLevel(level)
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)  # a learner turns it on, and Hypothesis then refuses to draw floats


@pytest.fixture(autouse=True)
def forked_a3c_workers(request, monkeypatch):
    """xdist's threads would make each a new program, which loads for seconds. test_a3c.py covers those."""
    if "a3c" in request.node.name and request.path.name != "test_a3c.py" and sys.platform == "linux":
        monkeypatch.setattr("qarena.agents.a3c_processes.can_fork", lambda: True)


@pytest.fixture(autouse=True)
def users_modules(tmp_path_factory):
    """Modules that a test wrote are forgotten, since another test may use their names."""
    before, temporary = set(sys.modules), str(tmp_path_factory.getbasetemp())
    yield
    if folders := [folder for folder in sys.path_importer_cache if str(folder).startswith(temporary)]:
        for folder in folders:
            del sys.path_importer_cache[folder]
        for name in set(sys.modules) - before:
            if str(getattr(getattr(sys.modules[name], "__spec__", None), "origin", "")).startswith(temporary):
                del sys.modules[name]
        for function in vars(importlib.import_module("qarena.storage.hashes")).values():
            if hasattr(function, "cache_clear"):
                function.cache_clear()


@pytest.fixture(scope="session")
def shared_data():
    """The papers' published data, which is not ours to ship."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the papers' data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def config_of():
    """The default config with one of config/'s files, and then `changes`, merged in as Snakemake does it."""
    import yaml
    from snakemake.utils import update_config

    def merged(name="config", /, **changes):
        config = {}
        for file in ("config", name):
            update_config(
                config, yaml.safe_load((Path(__file__).parents[1] / f"config/{file}.yaml").read_text())
            )
        update_config(config, changes)
        return config

    return merged
