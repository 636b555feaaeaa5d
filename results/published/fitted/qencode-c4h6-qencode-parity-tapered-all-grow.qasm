OPENQASM 3.0;
include "stdgates.inc";
qubit[4] q;
ry(-0.4620034958564269) q[0];
cx q[0], q[2];
x q[1];
