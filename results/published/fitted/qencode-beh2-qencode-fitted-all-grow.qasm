OPENQASM 3.0;
include "stdgates.inc";
qubit[3] q;
ry(0.7853981677766323) q[1];
ry(-0.015220205125070016) q[0];
ry(-0.0966280453658531) q[2];
cx q[2], q[1];
cx q[0], q[1];
ry(-0.7853981673123848) q[1];
// qarena encoding: {"reference": [0, 1, 4, 5], "excitations": [[1, 3, 5, 7], [2, 3, 6, 7], [0, 2, 4, 6]], "exchanges": []}
