import re
import subprocess
import sys

import pytest
import yaml
from pages import PAGES
from pipeline import ROOT, example

from qarena.runs.search import load_task
from qarena.workflow.experiment import Experiment


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(("page", "qubits"), [("circuit-search.md", 4), ("own-problems.md", 3)])
def test_the_examples_of_an_environment(page, qubits):
    names = {}
    exec(example(page, "import gymnasium as gym"), names)
    assert names["env"].unwrapped.task.operator.num_qubits == names["operator"].num_qubits == qubits


def test_the_example_of_a_users_task_and_noise(config_of):
    experiment = Experiment.parse(config_of(**yaml.safe_load(example("own-problems.md", "# device.yaml"))))
    task = load_task(experiment.run(*experiment.runs[-1]))
    assert (task.qubits, len(task.edges), task.noise.depolarizing[1, 0]) == (6, 10, 0.002)


def test_the_example_of_a_backend():
    names = {}
    exec(example("devices.md", "from qiskit.providers.fake_provider import GenericBackendV2"), names)
    assert names["result"].success
    assert names["circuit"].num_qubits == names["operator"].num_qubits == 19


def test_the_example_of_a_growth_episode():
    names = {}
    exec(example("growth-environment.md", "import gymnasium as gym"), names)
    assert names["info"]["success"]


def test_the_example_of_the_reward():
    names = {}
    exec(example("hard-tier.md", "import qarena"), names)
    assert names["rewards"] == [1, 1, 1, 1]


def test_the_result_tables_are_those_of_the_published_files():
    run = subprocess.run([sys.executable, ROOT / "docs/tables/write.py", "--check"], capture_output=True)
    assert (run.returncode, run.stderr) == (0, b"")
