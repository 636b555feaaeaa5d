OPENQASM 3.0;
include "stdgates.inc";
qubit[5] q;
ry(0.2555633384725815) q[0];
// qarena encoding: {"reference": [0, 1, 4, 5], "excitations": [[1, 2, 5, 6], [1, 3, 4, 6], [0, 2, 5, 7], [0, 2, 4, 6], [4, 6]], "exchanges": [[0, 1], [1, 4], [1, 5]]}
