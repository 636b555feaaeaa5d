import os
import signal

import psutil
import pytest
import torch
from searching import agent_on

from qarena.errors import QarenaError


def weights_of(agent):
    return torch.nn.utils.parameters_to_vector(agent.network.parameters()).detach().clone()


def advance_by(agent, steps):
    goal = agent.search.ledger.steps + steps
    while agent.search.ledger.steps < goal:
        agent.advance()


@pytest.fixture
def agent():
    agent = agent_on("vqsd2", "a3c", environments=1, steps=10**6)
    yield agent
    agent.close()


@pytest.mark.slow
@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_three_processes_change_the_shared_network_every_five_steps_and_none_is_left(agent, start_method):
    agent.start_method = start_method
    before = weights_of(agent)
    advance_by(agent, 500)
    workers = [process.pid for process in agent.workers.values()]
    agent.close()
    updates = max(state["step"].item() for state in agent.network.optimizer.state.values())
    assert len(set(workers) - {os.getpid()}) == 3
    assert not torch.equal(weights_of(agent), before)
    assert 90 <= updates <= agent.search.ledger.steps / 5
    assert not any(map(psutil.pid_exists, workers))


def test_a_stalled_worker_holds_up_no_other(agent):
    advance_by(agent, 50)
    stalled = next(iter(agent.workers.values()))
    os.kill(stalled.pid, signal.SIGSTOP)
    advance_by(agent, 50)
    before = weights_of(agent)
    advance_by(agent, 200)
    assert psutil.Process(stalled.pid).status() == psutil.STATUS_STOPPED
    assert not torch.equal(weights_of(agent), before)


def test_a_dead_worker_is_an_error_not_a_hang(agent):
    advance_by(agent, 50)
    next(iter(agent.workers.values())).kill()
    with pytest.raises(QarenaError, match="worker ended early"):
        advance_by(agent, 100_000)
