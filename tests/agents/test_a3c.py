import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest
import torch
from searching import agent_on

from qarena.agents import a3c_processes
from qarena.errors import InputError, QarenaError
from qarena.tasks.loading import make_task

UNGUARDED_SCRIPT = """
import os, threading, torch
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

import qarena

print("started", flush=True)
_setup_privateuseone_for_python_backend()  # PyTorch now sees an accelerator
os.register_at_fork(after_in_parent=lambda: print("forked"))
PAY = 1.0

def search(reward):
    try:
        result = qarena.search(
            "vqsd2", agent="a3c", steps=300, device="cpu", reward=reward, agent_settings={"workers": 1}
        )
        print(result.steps)
    except Exception as error:
        print(type(error).__name__, str(error).splitlines()[-1])

def fail_with_what_cannot_be_pickled(step):
    error = ValueError("my own")
    error.lock = threading.Lock()
    raise error

search(lambda step: PAY)
search(lambda step: None)
search(fail_with_what_cannot_be_pickled)
search(lambda step: os._exit(7))
torch.ones(1, requires_grad=True).sum().backward()
search(lambda step: PAY)
"""


def weights_of(agent):
    return torch.nn.utils.parameters_to_vector(agent.network.parameters()).detach().clone()


def advance_by(agent, steps):
    goal = agent.search.ledger.steps + steps
    while agent.search.ledger.steps < goal:
        agent.advance()


def pids_of(agent):
    return list(agent.workers.pids.values())


@pytest.fixture
def a3c():
    """Makes agents whose budget never ends, and closes them."""
    agents = []

    def make(task="vqsd2", **settings):
        agents.append(agent_on(task, "a3c", environments=1, steps=10**9, **settings))
        return agents[-1]

    yield make
    for agent in agents:
        agent.close()


@pytest.fixture(autouse=True)
def no_fork(monkeypatch):
    """Whether this process can fork depends on the earlier tests, so forks are tested in a fresh one."""
    monkeypatch.setattr(a3c_processes, "can_fork", lambda: False)


@pytest.mark.slow
@pytest.mark.parametrize("adam", ["compiled", "pytorch"])
def test_the_workers_update_the_shared_network_every_five_steps_and_none_is_left(a3c, adam):
    agent = a3c(workers=2, adam=adam)
    before = weights_of(agent)
    advance_by(agent, 500)
    workers = pids_of(agent)
    for pid in workers:
        os.kill(pid, signal.SIGTERM)  # as a scheduler does, before the run has saved
    advance_by(agent, 100)
    agent.close()
    updates = max(state["step"].item() for state in agent.network.optimizer.state.values())
    assert len(set(workers) - {os.getpid()}) == 2
    assert not torch.equal(weights_of(agent), before)
    assert 100 <= updates <= agent.search.ledger.steps / 5
    assert not any(map(psutil.pid_exists, workers))


@pytest.mark.slow
def test_a_stalled_worker_holds_up_no_other_and_a_dead_one_is_an_error_that_names_the_signal(a3c):
    agent = a3c(workers=2)
    advance_by(agent, 50)
    stalled = pids_of(agent)[0]
    os.kill(stalled, signal.SIGSTOP)
    assert os.WIFSTOPPED(os.waitpid(stalled, os.WUNTRACED)[1])
    before = weights_of(agent)
    advance_by(agent, 200)
    assert not torch.equal(weights_of(agent), before)

    os.kill(stalled, signal.SIGKILL)
    with pytest.raises(QarenaError, match="ended early, by SIGKILL; it may have run out of memory"):
        advance_by(agent, 10**6)


@pytest.mark.slow
def test_a_workers_error_reaches_the_caller_with_its_traceback(a3c):
    agent = a3c(make_task("vqsd2", reward=lambda step: 1 / 0), workers=1)
    with pytest.raises(ZeroDivisionError, match=r"(?s)In an A3C worker.*in <lambda>"):
        agent.advance()


def test_a_reward_that_cannot_be_sent_to_a_new_program_is_refused(a3c):
    lock = threading.Lock()
    with pytest.raises(InputError, match=r"cannot be sent to A3C's workers: .*lock"):
        a3c(make_task("vqsd2", reward=lambda step: float(lock.locked()))).advance()


@pytest.mark.slow
def test_a_script_without_a_guard_runs_once_and_forks_until_its_first_backward_pass(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True).splitlines()
    assert printed.count("forked") == (4 if sys.platform == "linux" else 0)
    assert [line for line in printed if line != "forked"] == [
        "started",
        "300",
        "InputError the reward function must return a finite number, not None",
        "RuntimeError ValueError: my own",
        "QarenaError an A3C worker ended early, with exit status 7",
        "300",
    ]
