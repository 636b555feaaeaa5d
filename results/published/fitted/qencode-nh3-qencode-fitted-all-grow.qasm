OPENQASM 3.0;
include "stdgates.inc";
qubit[5] q;
ry(-0.0646716118461023) q[1];
// qarena encoding: {"reference": [0, 1, 4, 5], "excitations": [[0, 2, 4, 5], [0, 3, 4, 7], [1, 2, 4, 7], [0, 2, 4, 6], [1, 2, 5, 6]], "exchanges": [[0, 2], [0, 4], [0, 5], [1, 2], [1, 4], [1, 5], [4, 5]]}
