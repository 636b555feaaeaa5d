import pandas as pd
import pytest
from judges import cost_of, size_of
from pipeline import ROOT
from qiskit import qasm3

from qarena.config.tasks import TASKS
from qarena.tasks.loading import make_task

PUBLISHED = ROOT / "results/published"


@pytest.mark.parametrize("name", TASKS)
def test_qiskit_confirms_each_published_circuit(name):
    row = pd.read_csv(PUBLISHED / "shortest.csv", index_col="task").loc[name].to_dict()
    circuit, task = qasm3.load(PUBLISHED / f"circuits/{name}.qasm"), make_task(name, task_seed=row["seed"])
    error = cost_of(task.problem.instance(), circuit) - task.problem.minimum
    assert error == pytest.approx(row["error"], abs=1e-8)
    assert error <= task.threshold
    assert size_of(circuit).items() <= row.items()
