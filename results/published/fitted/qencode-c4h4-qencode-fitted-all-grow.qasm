OPENQASM 3.0;
include "stdgates.inc";
qubit[4] q;
ry(-0.4235134517624508) q[0];
ry(-0.10010408480431751) q[2];
// qarena encoding: {"reference": [0, 1, 4, 5], "excitations": [[1, 2, 5, 6], [1, 2, 4, 7], [0, 3, 4, 7], [0, 2, 4, 6]], "exchanges": [[0, 2], [0, 4], [1, 2], [1, 4]]}
