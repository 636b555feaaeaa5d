OPENQASM 3.0;
include "stdgates.inc";
qubit[1] q;
ry(0.09590739473113406) q[0];
