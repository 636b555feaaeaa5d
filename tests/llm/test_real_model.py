"""A real small model through the real workflow: in process, tuned, and behind `transformers serve`."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from qarena.analysis.blocks import Heading
from qarena.analysis.llm.section import section
from qarena.config.llm import ModelSettings, QuestionSettings
from qarena.qcb.llm.ask import ask
from qarena.storage.parquet import read_table

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SNAKEFILE = Path(__file__).parents[2] / "Snakefile"

pytestmark = pytest.mark.slow


@contextmanager
def served(log):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"serve {MODEL} --host 127.0.0.1 --port {port} --device cpu --dtype float32 --max-model-len 512"
    command = [sys.executable, "-m", "transformers.cli.transformers", *options.split()]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 600
            while server.poll() is None and time.monotonic() < deadline:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            else:
                pytest.fail(f"the server did not start:\n{log.read_text()}")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def snakemake(folder, *arguments):
    command = [sys.executable, "-m", "snakemake", "llm", "-s", SNAKEFILE, "-c1", "--configfile", "real.json"]
    run = subprocess.run([*command, *arguments], cwd=folder, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr[-5000:]
    return run.stdout + run.stderr


@pytest.fixture(scope="module")
def downloaded():
    for module in ("transformers", "peft", "openai", "fastapi", "uvicorn"):
        pytest.importorskip(module, reason=f"needs {module}, for the extra llm and its server")
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    except OSError as error:
        pytest.skip(f"cannot download {MODEL}: {error}")


@pytest.fixture(scope="module")
def results(downloaded, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    tuning = {
        "tasks": ["oracle/deutsch_jozsa"],
        "max_n": 2,
        "steps": 4,
        "batch_size": 1,
        "learning_rate": 1e-3,
    }
    common = {"model": MODEL, "max_tokens": 16}
    (folder / "answers.jsonl").write_text('{"id": "oracle/grover/n2/w01", "answer": "no idea"}\n')
    with served(folder / "server.log") as url:
        models = {
            "here": common | {"source": "local", "finetune": tuning},
            "served": common | {"source": "endpoint", "base_url": url},
            "elsewhere": {"source": "file", "answers": "answers.jsonl"},
        }
        llm = {
            "models": models,
            "tasks": ["oracle/bernstein_vazirani"],
            "items": 2,
            "shots": [0],
            "controls": False,
        }
        (folder / "real.json").write_text(
            json.dumps({"name": "real", "suites": ["llm"], "device": "cpu", "llm": llm})
        )
        snakemake(folder)
        yield folder / "results" / "real", url


def test_greedy_replies_are_the_same_in_process_and_behind_the_server(results):
    answers = (
        read_table(results[0] / "tables" / "qcb_answers.parquet").set_index(["model", "id"]).sort_index()
    )
    here, served = (answers.loc[model, ["status", "text"]] for model in ("here", "served"))
    assert here["text"].str.len().min() > 10
    assert here.to_dict() == served.to_dict()
    assert answers.loc["elsewhere", "failure"].tolist() == ["no_qasm"]


def test_lora_lowers_held_out_byte_perplexity(results):
    perplexity = read_table(results[0] / "tables" / "qcb_scores.parquet").set_index("model")[
        "byte_perplexity"
    ]
    assert 1 < perplexity["here+lora"] < 0.9 * perplexity["here"]
    assert Heading("Fine-tuning") in section(results[0]).blocks


def test_another_device_makes_nothing_stale(results):
    assert "Nothing to be done" in snakemake(results[0].parents[1], "--dry-run", "--config", "device=auto")


def test_the_server_saying_that_a_prompt_is_too_long_is_recorded_as_that(results, verifier, tmp_path):
    settings = ModelSettings(source="endpoint", model=MODEL, base_url=results[1], max_tokens=16, retries=0)
    questions = QuestionSettings(tasks=["oracle/grover"], items=1, shots=[5])
    (attempt,) = ask(settings, questions, tmp_path / "journal.jsonl", verifier)
    assert attempt.reply.status == "prompt_too_long", attempt.reply.detail


GRPO = """
from qarena.workflow.jobs import collect_garbage_rarely
collect_garbage_rarely()
import json, sys, qarena, torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

# So small a model never writes a valid program unaided. Given all but the last operand, it sometimes does.
problem = qarena.qcb.problems("hard", 1, item_seed=7, tasks=["linear_map"], max_n=1)[0]
start = problem["reference"].rpartition("q[")[0] + "q["
seen = []

def completed(completions, **columns):
    answers = [start + text.partition(";")[0] + ";\\n```" for text in completions]
    seen.extend(qarena.qcb.reward(answers, **columns))
    return seen[-len(answers):]

torch.set_num_threads(1)
settings = GRPOConfig(
    "out", max_steps=3, num_generations=6, per_device_train_batch_size=6, max_completion_length=3,
    learning_rate=1e-5, use_cpu=True, bf16=False, gradient_checkpointing=False, logging_steps=1,
    report_to="none", save_strategy="no", seed=0,
)
data = Dataset.from_list([problem | {"prompt": start}] * 3)
trainer = GRPOTrainer(sys.argv[1], [completed, qarena.qcb.reward], settings, data)
trainer.model.requires_grad_(False).model.norm.requires_grad_(True)  # spares the rest of the backward pass
before = trainer.model.model.norm.weight.clone()
trainer.train()
steps = [step for step in trainer.state.log_history if "grad_norm" in step]
print(json.dumps([seen, steps, not torch.equal(before, trainer.model.model.norm.weight)]))
"""


def test_grpo_calls_the_reward_and_moves_the_weights(downloaded, tmp_path):
    pytest.importorskip("trl", reason="needs the extra trl")
    run = subprocess.run([sys.executable, "-c", GRPO, MODEL], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-5000:]
    rewards, steps, has_moved = json.loads(run.stdout.splitlines()[-1])
    assert (len(rewards), len(steps), has_moved) == (18, 3, True)
    right = 2 - 6 / 15  # the reference's CX, and the budget
    assert {0.05, right} <= set(rewards) <= {0, 0.05, right}
    assert any(step["grad_norm"] > 0 for step in steps)
