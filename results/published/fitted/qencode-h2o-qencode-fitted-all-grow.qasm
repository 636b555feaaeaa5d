OPENQASM 3.0;
include "stdgates.inc";
qubit[4] q;
ry(0.03271436037542884) q[1];
// qarena encoding: {"reference": [0, 1, 4, 5], "excitations": [[0, 3, 4, 7], [0, 2, 4, 6], [0, 2], [1, 2, 5, 6]], "exchanges": [[0, 4]]}
