import numpy as np
import pandas as pd
import pytest
from chemistry_reference import dense_fci
from judges import cost_of
from qiskit import qasm3
from qiskit.quantum_info import Statevector
from searching import qarena as command

import qarena
from qarena.commands.scan import scan_values
from qarena.errors import InputError

H2 = "H 0 0 0; H 0 0 {r}"


@pytest.mark.parametrize(
    ("geometry", "scan", "options"),
    [
        ("Li 0 0 0; H 0 0 {r}", [1.0, 1.6, 2.5, 4.0], {}),
        ("H 0 0 -{r}; Be 0 0 0; H 0 0 {r}", [1.0, 1.4, 2.0], {}),
        ("H 0 0 0; H 0 0 {r}; H 0 0 3", [0.8, 1.5], {"spin": 1}),
    ],
)
@pytest.mark.slow
def test_one_ansatz_is_accurate_at_every_geometry(geometry, scan, options):
    curve = qarena.search_curve(geometry, scan=scan, objective="cx", frozen_core=False, steps=400, **options)
    assert curve.success
    for r, point, angles in zip(scan, curve.points, curve.angles, strict=True):
        energy = Statevector(curve.ansatz.assign_parameters(angles)).expectation_value(point.operator).real
        assert -1e-7 < energy - dense_fci(geometry.format(r=r), **options) < 1.6e-3
        assert energy == pytest.approx(point.cost, abs=1e-9)


@pytest.mark.slow
def test_the_commands_files_give_the_curve_again(tmp_path):
    ended = command("search", H2, "--scan", "0.5:2.5:1", "--steps", 50, "--out", tmp_path / "curve")
    assert ended.returncode == 0, ended.stderr
    table = pd.read_csv(tmp_path / "curve/curve.csv")
    ansatz, operators = (
        qasm3.load(tmp_path / "curve/ansatz.qasm"),
        pd.read_parquet(tmp_path / "curve/operators.parquet"),
    )
    assert table["position"].tolist() == [0.5, 1.5, 2.5]
    for index, row in table.iterrows():
        circuit = ansatz.assign_parameters({angle: row[angle.name] for angle in ansatz.parameters})
        energy = cost_of(operators[operators["point"] == index], circuit)
        assert energy == pytest.approx(dense_fci(H2.format(r=row["position"])), abs=1.6e-3)
    assert (tmp_path / "curve/curve.png").read_bytes().startswith(b"\x89PNG")
    again = command("search", H2, "--scan", "1,2", "--out", tmp_path / "curve")
    assert (again.returncode != 0, "is not empty" in again.stderr) == (True, True)


def test_listed_geometries_are_placed_by_the_bond_that_stretches():
    curve = qarena.search_curve([H2.format(r=r) for r in (0.7, 2.0)], steps=20)
    np.testing.assert_allclose(curve.positions, [0.7, 2.0])
    assert curve.label == "H1-H2, angstrom"


@pytest.mark.parametrize(
    ("geometries", "options", "message"),
    [
        (H2, {}, "scan goes with"),
        (H2, {"scan": [1.0]}, "2 to 100 geometries"),
        (H2, {"scan": [1.0, 0.0]}, "geometry 2"),
        (H2, {"scan": [1, 2], "noise": "paper"}, "noise does not apply"),
        (["H 0 0 0; H 0 0 1", "Li 0 0 0; H 0 0 1.6"], {}, "differs from the first"),
        (["ising4", "ising4"], {}, "takes molecules"),
    ],
)
def test_what_is_no_curve_is_refused(geometries, options, message):
    with pytest.raises(InputError, match=message):
        qarena.search_curve(geometries, **options)


@pytest.mark.parametrize("text", ["1:2", "1:2:0", "a,b", "0:1000:0.1"])
def test_a_bad_scan_is_refused(text):
    with pytest.raises(InputError, match="--scan"):
        scan_values(text)
