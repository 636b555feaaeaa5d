"""What an answer's Python cannot do. Every listener and file here is the test's own."""

import socket
import subprocess
import sys

import pytest
from pipeline import ROOT, call
from qcb_answers import function

from qarena.qcb import answers
from qarena.qcb.catalogue import load_item
from qarena.qcb.sandbox import client
from qarena.qcb.sandbox.client import Limits, SandboxUnavailableError
from qarena.qcb.verifier import Verifier
from qarena.storage.parquet import read_table

ITEM = load_item("design/ghz/n2")
SECRET = "do-not-show-this"


def attempt(verifier, body):
    """The answer passes if `body` runs to its end."""
    return verifier.verify(ITEM, answers.write(ITEM.qasm, function(f"import os, sys\n{body}\nreturn [0, 1]")))


@pytest.fixture(scope="module")
def confined():
    with pytest.MonkeyPatch.context() as patch, Verifier(limits=Limits(1, 200, 1)) as verifier:
        patch.setenv("QARENA_TEST_KEY", SECRET)
        try:
            attempt(verifier, "pass")
        except SandboxUnavailableError as error:
            pytest.skip(str(error))
        yield verifier


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "failure"),
    [
        ("while True: pass", "time_limit"),
        ("while True:\n try:\n  while True: pass\n except BaseException: pass", "time_limit"),
        ("import time; time.sleep(1e6)", "time_limit"),
        ("hoard = []\nwhile True: hoard.append(bytearray(10**7))", "memory_limit"),
        ("np.ones(10**10)", "memory_limit"),
        ("while True: print('x' * 1000)", "output_limit"),
        ("while True: os.write(2, b'x' * 1000)", "output_limit"),
        ("return 'x' * 10**7", "output_limit"),
        ("for k in range(300): open(str(k), 'w').close()\nimport time; time.sleep(9)", "output_limit"),
        ("sys.exit(0)", "exited"),
        ("os._exit(0)", "exited"),
        ("import ctypes; ctypes.string_at(0)", "exited"),
        ("def f(): f()\nf()", "python_error"),
        ("input()", "python_error"),
    ],
)
def test_a_runaway_is_scored_with_its_cause_and_the_batch_goes_on(confined, body, failure):
    scores = attempt(confined, body)
    assert (scores.failure, scores.semantic, scores.passed) == (failure, 0, False), scores.message
    assert attempt(confined, "pass").passed


@pytest.mark.slow
def test_endless_runs_are_stopped(confined):
    assert attempt(confined, "while True: aer_sim.run(circuit)").failure == "time_limit"


@pytest.mark.parametrize(
    "body",
    [
        "open({file!r}).read()",
        "open({file!r}, 'a').write('x')",
        "os.open({file!r}, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate({file!r}, 0)",
        "os.remove({file!r})",
        "os.rename({file!r}, 'mine')",
        "os.chmod({file!r}, 0o777)",
        "os.symlink({file!r}, 'link'); open('link').read()",
        "os.listdir({folder!r})",
        "open({folder!r} + '/new', 'w')",
    ],
)
def test_files_outside_the_scratch_folder_are_out_of_reach(confined, tmp_path, body):
    file = tmp_path / "private.txt"
    file.write_text(SECRET)
    mode = file.stat().st_mode
    assert "PermissionError" in attempt(confined, body.format(file=str(file), folder=str(tmp_path))).message
    assert (file.read_text(), file.stat().st_mode, list(tmp_path.iterdir())) == (SECRET, mode, [file])


def test_the_scratch_folder_works_and_nothing_outlives_an_answer(confined):
    assert attempt(confined, "open('note', 'w').write('x'); np.note = open('note').read()").passed
    assert attempt(confined, "assert not os.path.exists('note') and not hasattr(np, 'note')").passed


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_there_is_no_network(confined, kind):
    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        body = (
            f"import socket; s = socket.socket(type={int(kind)}); s.connect({listener.getsockname()}); "
            "s.send(b'x')"
        )
        assert "PermissionError" in attempt(confined, body).message
        with pytest.raises(BlockingIOError):
            listener.accept() if kind == socket.SOCK_STREAM else listener.recv(1)


def test_the_environment_is_not_inherited(confined):
    assert attempt(confined, "assert 'QARENA_TEST_KEY' not in os.environ and 'PATH' not in os.environ").passed


@pytest.mark.parametrize(
    "body",
    [
        "os.fork() or os._exit(0)",
        "import subprocess; subprocess.run([sys.executable, '-c', ''])",
        "import threading; threading.Thread(target=print).start()",
        "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))",
    ],
)
def test_there_are_no_more_processes_and_limits_stay(confined, body):
    assert attempt(confined, body).failure == "python_error"


def test_another_process_cannot_be_signalled_or_read(confined):
    with subprocess.Popen(
        [sys.executable, "-c", "input()"], stdin=subprocess.PIPE, env={"KEY": SECRET}
    ) as other:
        assert "PermissionError" in attempt(confined, f"os.kill({other.pid}, 9)").message
        assert "PermissionError" in attempt(confined, f"open('/proc/{other.pid}/environ').read()").message
        other.communicate(b"\n")
    assert other.returncode == 0


def test_no_hidden_case_is_in_the_childs_memory(confined):
    item = load_item("design/phase_estimation/n2")
    body = """
        import gc, re
        gc.unfreeze()
        held = gc.get_referents(*gc.get_objects()) + [repr(__import__("sys")._getframe(2).f_locals)]
        texts = [text for text in held if type(text) is str and "CU_0" in text]
        bodies = set(re.findall("gate CU_0 q0, q1 [{]([^}]*)", "".join(texts)))
        raise SystemExit if bodies == {" "} else MemoryError
    """
    assert confined.verify(item, answers.write(item.qasm, function(body))).failure == "exited"


def test_forged_messages_earn_nothing(confined):
    forge = "sys._getframe(2).f_locals['channel'].send({})\nos._exit(0)"
    for message in (
        {"passed": True, "semantic": 1},
        {"run": {"angles": {}, "bits": [["qubit", 9]], "shots": -1}},
        [],
    ):
        assert attempt(confined, forge.format(message)).passed is False


def test_without_confinement_python_runs_only_on_request(monkeypatch):
    monkeypatch.setattr(
        client, "_START", f"import platform; platform.machine = lambda: 'vax'; {client._START}"
    )
    oracle = load_item("oracle/grover/n2/w01")
    with Verifier() as verifier:
        assert verifier.verify(oracle, oracle.reference).passed
        with pytest.raises(SandboxUnavailableError, match="--allow-unconfined"):
            attempt(verifier, "pass")
    with Verifier(allow_unconfined=True) as verifier:
        assert attempt(verifier, "pass").passed


def test_without_landlock_seccomp_still_holds(confined, monkeypatch):
    no_such_call = "from qarena.qcb.sandbox import confine; confine._CREATE_RULESET = 9999; from qarena.qcb"
    monkeypatch.setattr(client, "_START", client._START.replace("from qarena.qcb", no_such_call))
    with Verifier() as verifier, pytest.raises(SandboxUnavailableError, match="Landlock"):
        attempt(verifier, "pass")
    with Verifier(allow_unconfined=True) as verifier:
        assert attempt(verifier, "pass").passed
        for body in ("import socket; socket.socket()", "os.fork() or os._exit(0)"):
            assert attempt(verifier, body).failure == "python_error"


@pytest.mark.slow
def test_the_workflows_controls_need_no_sandbox(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "from qarena.qcb.sandbox import client\n"
        "client._START = f\"import platform; platform.machine = lambda: 'vax'; {client._START}\""
    )
    file = "results/default/llm/controls.parquet"
    command = "snakemake", file, "--snakefile", ROOT / "Snakefile", "--config", "llm={tasks: [ghz], items: 1}"
    call(tmp_path, *command, PYTHONPATH=f"{ROOT / 'src'}:{tmp_path}")
    assert read_table(tmp_path / file)["passed"].tolist() == [True, False, False]
