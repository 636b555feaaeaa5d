OPENQASM 3.0;
include "stdgates.inc";
qubit[5] q;
ry(0.015676083381920673) q[2];
// qarena encoding: {"reference": [0, 1, 4, 5], "excitations": [[0, 2, 4, 6], [1, 2, 4, 5, 6, 7], [1, 3, 5, 7], [0, 3, 4, 7], [1, 2, 5, 7]], "exchanges": [[0, 2], [0, 4], [1, 4], [1, 6]]}
