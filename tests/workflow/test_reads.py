"""A run is made again when anything changes that a user's code read, and only then."""

import json
import shutil
import sqlite3

import numpy as np
import pytest
import yaml
from pipeline import ROOT, call, pretend_version, rules_in, workflow
from searching import records

from qarena.storage.parquet import read_metadata, read_table

pytestmark = pytest.mark.slow

AGENT = """
import atexit, importlib, os, runpy, sqlite3, tempfile
from pathlib import Path
import numpy as np, torch
import tidy_library
from qarena.agents.uniform import RandomAgent

AT_IMPORT = Path("at_import.txt").read_text(), os.environ["TOKEN"]
os.environ.setdefault("DEFAULTED", "1")
os.environ["SET_HERE"] = "1"
LATE = Path("late.txt").read_text()
atexit.register(lambda: Path("late.txt").write_text(LATE + "x"))

class Reader(RandomAgent):
    def advance(self):
        np.loadtxt("by_library.txt"), np.memmap("mapped.bin"), os.getenv("AT_RUN_TIME"), os.listdir("data")
        sqlite3.connect("table.db").execute("select * from numbers")
        importlib.import_module("plug" + "in"), runpy.run_path("script.py")
        try:
            Path("optional.txt").read_text()
        except FileNotFoundError:
            pass
        # None of these decides the run.
        dict(os.environ), os.environ["SET_HERE"], os.getenv("OMP_NUM_THREADS"), os.getenv("SLURM_JOB_ID")
        Path("/proc/uptime").exists() and Path("/proc/uptime").read_text(), os.listdir(".")
        with open("log.txt", "a+") as log:
            log.write(Path("log.txt").read_text()[-1:] + "x")
        with tempfile.NamedTemporaryFile() as scratch:
            Path(scratch.name).read_text()
        torch.save(torch.rand(1), "weights.pt"), torch.load("weights.pt")
        super().advance()

    def close(self):
        Path("count.txt").write_text(Path("count.txt").read_text() + "x")
"""
PARTS = """
import functools
from pathlib import Path
from qiskit.providers.fake_provider import GenericBackendV2

@functools.cache
def scale():
    return float(Path("scale.txt").read_text())

def reward(step):
    return scale() * step.reward

def backend():
    Path("device.txt").read_text()
    return GenericBackendV2(3, seed=1)
"""
GATE = """
from pathlib import Path
from qarena import GateDefinition

AXIS = Path("axis.txt").read_text()
TILT = GateDefinition(name="tilt", generators={AXIS: 1}, circuit=f"r{AXIS.lower()}(angle) 0")
"""
CONFIG = {
    "suites": ["search"],
    "agents": ["reader:Reader"],
    "tasks": ["ghz3", "vqc3"],
    "seeds": [0],
    "steps": 5,
    "environment_by_task": {"ghz3": {"reward": "parts:reward"}},
    "task_settings": {"ghz3": {"gate_set": ["h", "cx", "gate:TILT"]}, "vqc3": {"backend": "parts:backend"}},
}
TEXTS = ("at_import", "by_library", "late", "count", "scale", "device")
SECRET = "a-secret-value"


def install(folder, version):
    """A library that the user's agent imports."""
    libraries = pretend_version(folder, "tidy-library", version)
    (libraries / "tidy_library.py").touch()
    (libraries / "tidy_library.dist-info/top_level.txt").write_text("tidy_library\n")


def run(folder, *arguments, **variables):
    variables = {"TOKEN": SECRET, "PYTHONPATH": f"{ROOT / 'src'}:{folder / 'site-packages'}"} | variables
    return workflow(folder, "runs", "--configfile", "mine.yaml", *arguments, **variables)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reads")
    files = {"reader.py": AGENT, "parts.py": PARTS, "gate.py": GATE, "mine.yaml": yaml.safe_dump(CONFIG)}
    files |= {"plugin.py": "x = 1", "script.py": "x = 1", "mapped.bin": "1", "axis.txt": "X"}
    for name, text in (files | {f"{name}.txt": "1" for name in TEXTS}).items():
        (folder / name).write_text(text)
    (folder / "data").mkdir()
    sqlite3.connect(folder / "table.db").execute("create table numbers (x)")
    install(folder, "1.0")
    run(folder, "--cores", 1)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def reads_of(folder, task):
    return read_metadata(folder / f"results/default/runs/{task}/none/reader:Reader/seed0/summary.parquet")[
        "reads"
    ]


def test_a_run_notes_what_its_code_read_and_no_variables_value(finished):
    by_agent = {
        *(f"file {name}" for name in ("at_import.txt", "by_library.txt", "mapped.bin", "table.db")),
        *("file optional.txt", "folder data", "code plugin.py", "code script.py", "module reader.Reader"),
        *(f"variable {name}" for name in ("TOKEN", "DEFAULTED", "SET_HERE", "AT_RUN_TIME")),
        *(f"library {name}" for name in ("numpy", "qiskit", "tidy-library", "torch")),
    }
    assert set(reads_of(finished, "ghz3")) == by_agent | {"file scale.txt", "module parts.reward"}
    assert set(reads_of(finished, "vqc3")) == by_agent | {"file device.txt", "module parts.backend"}
    assert SECRET not in json.dumps(reads_of(finished, "ghz3"))
    assert not any(SECRET.encode() in file.read_bytes() for file in finished.glob("results/**/*.*"))


def test_what_decides_nothing_reruns_nothing(copy):
    (copy / "plugin.py").write_text("x = 1  # a remark")
    (copy / "at_import.txt").write_text("1")
    install(copy, "1.0+cpu")
    assert rules_in(run(copy, "--dry-run", UNREAD="1", SLURM_JOB_ID="7", OMP_NUM_THREADS="3")) == {}


def test_each_change_is_seen_and_named(copy):
    changed = [
        "at_import.txt",
        "by_library.txt",
        "mapped.bin",
        "optional.txt",
        "data/new",
        "plugin.py",
        "script.py",
    ]
    for name in [*changed, "scale.txt", "device.txt"]:
        (copy / name).write_text("y = 2")
    sqlite3.connect(copy / "table.db").execute("create table more (x)")
    install(copy, "1.1")
    output = run(copy, "--dry-run", TOKEN="another", AT_RUN_TIME="", DEFAULTED="2")
    assert rules_in(output)["train"] == 2
    (line,) = [line for line in output.splitlines() if line.startswith("What your code read has changed")]
    same = {"variable SET_HERE", "library numpy", "library qiskit", "library torch"}
    read = {
        entry for task in CONFIG["tasks"] for entry in reads_of(copy, task) if not entry.startswith("module")
    }
    assert set(line.partition(": ")[2].split(", ")) == read - same


def test_a_gates_data_is_among_its_tasks_settings(copy):
    (copy / "axis.txt").write_text("Y")
    assert rules_in(run(copy, "--dry-run"))["train"] == 1


def test_a_run_on_old_data_enters_no_table_unless_it_is_touched(copy):
    (copy / "scale.txt").write_text("2")
    tables = copy / "results/default/tables"
    run(copy, "--config", "allow_missing=true")
    assert read_table(tables / "missing.parquet")["reason"].tolist() == [
        "read what has changed since: file scale.txt"
    ]

    run(copy, "--touch")
    assert rules_in(run(copy))["train"] == 0
    assert read_table(tables / "runs.parquet")["touched"].astype(bool).tolist() == [True, False]
    (copy / "scale.txt").write_text("3")
    assert rules_in(run(copy, "--dry-run"))["train"] == 1


def search(folder, out, *options):
    command = (
        "qarena",
        "search",
        "ghz3",
        "--reward",
        "parts:reward",
        "--no-baselines",
        "--no-prune",
        "--out",
        out,
    )
    return call(folder, *command, *options, PYTHONPATH=str(ROOT / "src"))


def test_a_kept_checkpoint_goes_on_only_from_the_same_data(tmp_path):
    (tmp_path / "parts.py").write_text(PARTS)
    (tmp_path / "scale.txt").write_text("1")
    search(tmp_path, "run", "--agent", "random", "--steps", 100)
    assert "resumed at step" in search(tmp_path, "run", "--agent", "random", "--steps", 200)
    earlier = records(tmp_path / "run")

    (tmp_path / "scale.txt").write_text("2")
    output = search(tmp_path, "run", "--agent", "random", "--steps", 200)
    assert "was made from what has changed since (file scale.txt)" in output
    assert records(tmp_path / "run")[1]["reward"] == pytest.approx(2 * np.array(earlier[1]["reward"]))
    assert earlier in [records(kept) for kept in tmp_path.glob("run/replaced-*")]


def test_what_only_a_worker_process_reads_counts(tmp_path):
    thread = "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()"
    (tmp_path / "parts.py").write_text(PARTS + thread)  # with which no worker is a mere fork
    (tmp_path / "scale.txt").write_text("1")
    search(tmp_path, "run", "--agent", "a3c", "--steps", 50)
    assert "file scale.txt" in read_metadata(tmp_path / "run/summary.parquet")["reads"]
