OPENQASM 3.0;
include "stdgates.inc";
qubit[5] q;
ry(0.02202688312992752) q[2];
// qarena encoding: {"reference": [0, 1, 4, 5], "excitations": [[0, 2, 5, 6], [1, 3, 5, 7], [1, 2, 5, 6], [0, 2, 4, 6], [0, 2]], "exchanges": [[0, 2], [0, 4], [0, 5], [1, 2], [1, 4], [1, 5], [4, 5]]}
