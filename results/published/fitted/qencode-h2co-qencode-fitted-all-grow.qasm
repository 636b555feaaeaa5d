OPENQASM 3.0;
include "stdgates.inc";
qubit[4] q;
ry(0.3282266659902499) q[2];
// qarena encoding: {"reference": [0, 1, 4, 5], "excitations": [[1, 3, 5, 7], [0, 2], [0, 2, 4, 6], [1, 2, 5, 6]], "exchanges": [[0, 4]]}
