"""A program that follows the manual of commit a213aa9 keeps working. manual/ holds its examples."""

import json
import logging
import re
import shlex
import shutil
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from pathlib import Path
from unittest.mock import MagicMock

import pytest
import typer
import yaml
from pages import blocks
from pipeline import ROOT, call, planned
from snakemake.cli import get_argument_parser, parse_config
from snakemake.utils import update_config
from typer.testing import CliRunner

import qarena
from qarena.agents import Agent
from qarena.cli import app
from qarena.config.chemistry import ChemistryExperiment
from qarena.config.studies import with_reference
from qarena.qcb.catalogue import load_item
from qarena.qcb.verifier import Verifier
from qarena.runs.chemistry.experiment import check_experiments
from qarena.runs.chemistry.job import run_experiment
from qarena.workflow.experiment import Experiment

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parent / "manual"
BLOCKS = [(page.name, block) for page in sorted(MANUAL.glob("*.md")) for block in blocks(page)]
RUN_FROM_TODAYS_PAGE = {
    "agents.md": ("# reinforce.py", "# maskable.py"),
    "baselines.md": ("from qarena.baselines.watch",),
    "circuit-search.md": ("import gymnasium", "import qarena", "from qarena import GateDefinition"),
    "devices.md": ("from qiskit",),
    "growth-environment.md": ("import gymnasium",),
    "hard-tier.md": ("import qarena",),
    "own-problems.md": ("import gymnasium",),
}
"""Other tests run the blocks that start so. One is run here only once the page no longer shows it."""
SMALL_BUDGETS = {
    "search": "--steps 20 --no-baselines",
    "qcb generate": "--algorithm oracle/grover --per-size 1",
    "qcb prompts": "--items 1 --max-n 2",
    "qcb evaluate my-model .* hard": "--task sat --items 1",
    "qcb evaluate my-model": "--task oracle/grover --items 1",
}
TOO_COSTLY = ("report", "publish", "estimate", "qcb finetune", "qcb evaluate HuggingFaceTB")
"""These are only parsed. Their own tests run them."""
OTHER_PROGRAMS = {"source", "cp", "pip", ".venv/bin/pip", "python3.11", "transformers"}
INPUTS = {
    "lih.xyz": "2\n\nLi 0 0 0\nH 0 0 1.6\n",
    **{f"{name}.xyz": f"2\n\nH 0 0 0\nH 0 0 {r}\n" for name, r in zip("abc", (0.7, 0.9, 1.1), strict=True)},
    "ising.txt": "-1 ZZI\n-1 IZZ\n-0.5 XXX\n",
    "points.csv": "x,side\n" + "".join(f"{x},{x > 3}\n" for x in range(8)),
    "lab.yaml": "one_qubit: 0.001\n",
    "books/notes.txt": "An oracle marks a state.\n",
    "lora/adapter_config.json": "{}",
    "lora/adapter_model.safetensors": "",
    "results.csv": "agent,error,gates,cx,depth,seconds_per_episode\na,0.1,5,2,3,1\nb,0.2,4,1,3,2\n",
    "answers.jsonl": '{"id": "oracle/grover/n2/w11", "item_seed": 0, "answer": "qubit[2] q;"}\n',
    "QCircuitBench/bv_n2_01.qasm": "qubit[3] q;",
    "mygates.py": "import qarena\nCRY = qarena.GateDefinition(name='cry', generators={'YI': .5, 'YZ': -.5})",
    "myreward.py": "from qarena.envs.rewards import Transition\ndef pay(step: Transition):\n"
    "  return 0 * (step.reward + step.error + step.error_before) + step.size.gates - step.size_before.gates",
    "mybackend.py": "from qiskit.providers.fake_provider import GenericBackendV2\n"
    "def make():\n  return GenericBackendV2(4, seed=0)",
}


def examples(language):
    return [(page, block) for page, block in BLOCKS if block.language == language]


def is_run_elsewhere(page, block):
    starts = RUN_FROM_TODAYS_PAGE.get(page, ())
    return block.text.startswith(starts) and block in blocks(ROOT / "docs" / page)


def named(cases):
    return [pytest.param(block, id=f"{page}: {block.text.splitlines()[0]}") for page, block in cases]


def kind_of(words):
    if words[0] == "./run" and words[1:2] in (["test"], ["install"], ["benchmark"]):
        return "script"
    if words[0] in ("./run", "snakemake") or words[:2] == ["qarena", "run"]:
        return "workflow"
    return words[0]


LINES = [line for _, block in examples("sh") for line in block.text.replace("\\\n", "").splitlines()]
COMMANDS = {}
for words in (shlex.split(line, comments=True) for line in LINES):
    COMMANDS.setdefault(kind_of(words), []).append(words)


def command_named(words):
    """The command of `qarena` that `words` start with, and its arguments."""
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def invoke(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def workflow_options(words):
    return get_argument_parser().parse_args(words[2:] if words[0] == "qarena" else words[1:])


def check_config(given):
    config = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    update_config(config, given)
    experiment = Experiment.parse(with_reference(config, given))
    check_experiments(experiment.chemistry)
    assert experiment.all_runs
    assert experiment.name == given.get("name", "default")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """What the examples take for granted: a user's files, and runs of a few steps."""
    folder = tmp_path_factory.mktemp("manual")
    files = INPUTS | {block.file: block.text for _, block in BLOCKS if block.file}
    files |= dict.fromkeys(("answer.md", "answer.txt"), examples("markdown")[0][1].text)
    files["mysite/config.yaml"] = blocks(MANUAL / "workflow.md")[2].text
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    with working_in(folder):
        train = "search", "h2", "--agent", "ppo", "--device", "cpu", "--steps", 200, "--no-baselines", "--out"
        invoke(*train, "results/default/runs/h2/none/ppo/seed0")
        invoke(*train, "grown", "--growth")
        invoke("qcb", "evaluate", "--answers", "answers.jsonl", "--out", "scored")
    small = {"steps": 32, "parallel_envs": 1, "rollouts": 1, "hyperparameters": {"ppo": {"n_steps": 256}}}
    small["options"] = {"geometry": "H 0 0 0; H 0 0 0.8", "steps": 2}
    settings = ChemistryExperiment.parse({"environment": "GeometryOpt"} | small)
    run_experiment(settings, 0, folder / "trained")
    return folder


@contextmanager
def working_in(folder):
    """Afterwards, undo what the examples did to this process."""
    logger = logging.getLogger("qarena")
    level = logger.level
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.syspath_prepend(folder)
        patch.setattr(logger, "handlers", list(logger.handlers))
        yield folder
    logger.setLevel(level)
    for file in folder.glob("*.py"):
        sys.modules.pop(file.stem, None)


@pytest.fixture
def folder(inputs, tmp_path):
    with working_in(shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)):
        yield tmp_path


@pytest.fixture(scope="module")
def endpoint():
    """A chat server on loopback, in place of the examples' own."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            choice = {"message": {"role": "assistant", "content": "qubit q;"}, "finish_reason": "stop"}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


@pytest.mark.parametrize("block", named(case for case in examples("python") if not is_run_elsewhere(*case)))
def test_python_runs(block, folder, monkeypatch):
    for library in ("datasets", "trl"):  # the trainer would download a model
        monkeypatch.setitem(sys.modules, library, MagicMock())
    names = {"__name__": "example", "qarena": qarena}
    exec(block.text.replace("10_000", "4"), names)
    for value in names.values():
        if isinstance(value, type) and issubclass(value, Agent) and value.__module__ == "example":
            assert qarena.search("h2", agent=value, steps=64, device="cpu").steps == 64


def test_the_answer_passes():
    ((_, answer),) = examples("markdown")
    with Verifier() as verifier:
        assert verifier.verify(load_item("design/bernstein_vazirani/n3"), answer.text).passed


@pytest.mark.parametrize("block", named(case for case in examples("yaml") if case[0] != "workflow.md"))
def test_a_config_is_accepted(block, folder):
    check_config(yaml.safe_load(block.text))


@pytest.mark.parametrize("words", COMMANDS["qarena"], ids=" ".join)
def test_a_command_runs(words, folder, endpoint, monkeypatch):
    line = shlex.join(words[1:])
    if line.startswith(TOO_COSTLY):
        command, arguments = command_named(words[1:])
        assert command.make_context("qarena", arguments).params
        return
    if "--base-url" in words:
        pytest.importorskip("openai", reason="needs the extra llm")
        monkeypatch.setenv("MY_KEY", "a-key-for-the-mock")
        line = re.sub(r"--base-url \S+", f"--base-url {endpoint}", line)
    budget = next((options for start, options in SMALL_BUDGETS.items() if re.match(start, line)), "")
    invoke(*shlex.split(f"{line} {budget}"))


@pytest.mark.parametrize(("name", "flags"), yaml.safe_load((MANUAL / "flags.yaml").read_text()).items())
def test_a_command_has_its_flags(name, flags):
    command, _ = command_named(name.split())
    assert set(flags) <= {flag for option in command.params for flag in option.opts + option.secondary_opts}


@pytest.mark.parametrize("words", COMMANDS["workflow"], ids=" ".join)
def test_the_workflow_accepts_a_commands_config(words, folder):
    options, given = workflow_options(words), {}
    for file in options.configfile or ():
        path = ROOT / file if file.parts[0] == "config" else folder / file
        update_config(given, yaml.safe_load(path.read_text()))
    update_config(given, parse_config(options.config))
    check_config(given)


def test_the_workflow_has_every_target_and_takes_a_sites_profile(folder):
    options = [workflow_options(words) for words in COMMANDS["workflow"]]
    targets = {target for given in options for target in given.targets}
    forced = {rule for given in options for rule in given.forcerun or ()}
    shutil.rmtree(folder / "results")
    for part in ("Snakefile", "config", "envs", "profiles", "slurm", "src", "workflow"):
        (folder / part).symlink_to(ROOT / part)
    few = "--config", "agents=[ppo]", "tasks=[h2]", "seeds=[0]"
    jobs = planned(folder, *targets, *few, "--profile", "slurm", "--profile", "mysite", "--forcerun", *forced)
    assert {"train", "search", "chemistry", "qcb", "llm", "ranking"} <= set(jobs)


@pytest.mark.parametrize("words", COMMANDS["inspect"], ids=" ".join)
def test_inspects_task_takes_its_options(words):
    pytest.importorskip("inspect_ai", reason="needs the extra inspect")
    from qarena.qcb.inspect_task import qcb

    pairs = (value.split("=") for flag, value in pairwise(words) if flag == "-T")
    assert len(qcb(**{"count": 2} | {key: yaml.safe_load(value) for key, value in pairs}).dataset) == 2


def test_the_scripts_are_there(tmp_path):
    usage = call(tmp_path, sys.executable, ROOT / "run", "--help")
    assert [word for words in COMMANDS["script"] for word in words if word not in usage] == []
    assert all((ROOT / words[-1]).is_file() for words in COMMANDS["python"] + COMMANDS[".ci/run"])


def test_no_example_is_passed_over():
    assert {block.language for _, block in BLOCKS} == {"python", "sh", "yaml", "markdown"}
    assert set(COMMANDS) - OTHER_PROGRAMS == {"qarena", "workflow", "inspect", "script", "python", ".ci/run"}
