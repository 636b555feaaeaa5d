"""`qarena run` on one machine: its progress bar, and the server from which its training jobs fork."""

import os
import re
import signal
import subprocess
import sys
import time

import psutil
import pytest
import yaml
from pipeline import call, clone, example

from qarena.commands.progress_bar import TimeLeft
from qarena.storage.parquet import read_table

pytestmark = pytest.mark.slow

RUN = "results/default/runs/ghz3/none/{}/seed0"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return clone(tmp_path_factory.mktemp("local"))


def test_variants_stand_in_one_table_and_the_terminal_shows_progress_only(folder):
    config = yaml.safe_load(example("agents.md", "# variants.yaml"))
    config |= {"name": "variants", "tasks": ["ghz3"], "seeds": [0], "steps": 200, "objective": "cx"}
    (folder / "variants.yaml").write_text(yaml.safe_dump(config))
    arguments = "ranking", "--configfile", "variants.yaml"
    assert "rule train:" in call(folder, "qarena", "run", "--dry-run", *arguments)
    output = call(folder, "qarena", "run", *arguments)
    assert "rule train:" not in output
    assert re.search(r"^100%, 9 of 9 jobs$", output, re.MULTILINE)
    assert "rule train:" in max(folder.glob(".snakemake/log/*")).read_text()

    variants, ranking = (
        read_table(folder / f"results/variants/tables/{n}.parquet") for n in ("variants", "ranking")
    )
    assert variants.query("agent == 'ppo-wide'")["settings"].tolist() == ["learning_rate=0.001, width=512"]
    assert len(variants) == 6
    assert set(ranking["agent"]) == set(variants.query("base == 'ppo'")["agent"])
    assert "cx" in ranking


def test_a_failed_job_shows_its_error_and_its_log(folder):
    (folder / "faulty.py").write_text(
        "from qarena.agents import Agent\nclass Faulty(Agent):\n  advance = lambda s: 1 / 0"
    )
    output = call(
        folder,
        "qarena",
        "run",
        RUN.format("faulty:Faulty") + "/best.qasm",
        "--config",
        "agents=[faulty:Faulty]",
        succeeds=False,
    )
    assert "ZeroDivisionError" in output
    assert "logs/train/ghz3/none/faulty:Faulty/seed0.log" in output


def test_a_file_that_a_users_agent_leaves_open_is_written(folder):
    (folder / "noting.py").write_text(
        "from qarena.agents.ppo import PPOAgent\n"
        "notes = open('notes.txt', 'a')\n"
        "class Noting(PPOAgent):\n  close = lambda s: notes.write('closed')"
    )
    target = RUN.format("noting:Noting") + "/best.qasm"
    call(folder, "qarena", "run", target, "--config", "agents=[noting:Noting]", "steps=100")
    call(folder, "qarena", "search", "ghz3", "--agent", "noting:Noting", "--steps", "100", "--no-baselines")
    assert (folder / "notes.txt").read_text() == "closed" * 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the job server")
@pytest.mark.parametrize(("agent", "number"), [("ppo", signal.SIGINT), ("random", signal.SIGKILL)])
def test_a_job_saves_on_ctrl_c_and_no_process_outlives_the_workflow(folder, agent, number):
    run = folder / RUN.format(agent)
    command = [
        sys.executable,
        "-m",
        "snakemake",
        f"{RUN.format(agent)}/best.qasm",
        "--nolock",
        "--config",
        "steps=1000000000",
    ]
    environment = os.environ | {"PYTHONPATH": str(folder / "src")}
    with subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True) as process:
        while not (run / "tensorboard").exists():
            assert process.poll() is None
            time.sleep(0.05)
        started = psutil.Process(process.pid).children(recursive=True)
        assert (
            sum("qarena.workflow.job_server" in child.cmdline() for child in started) == 3
        )  # with a job and its watcher
        os.killpg(process.pid, number)
    deadline = time.monotonic() + 600
    while any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in started):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert (run / "checkpoint.npz").exists() == (number == signal.SIGINT)


def test_the_time_left_goes_by_each_rules_own_jobs():
    now = [0.0]
    left = TimeLeft(lambda: now[0])
    left.planned.update(train=6, table=2)
    for job, rule in enumerate(("train", "table")):
        left.start(job, rule)
    assert left.estimate() == (0, None)
    now[0] = 1.0
    left.finish(1)
    left.start(2, "table")
    now[0] = 2.0
    left.finish(2)
    left.start(3, "train")
    now[0] = 10.0
    left.finish(0)
    # On two cores, 20 of the 62 seconds of work have taken 10.
    assert left.estimate() == (pytest.approx(20 / 62), pytest.approx(21))
