OPENQASM 3.0;
include "stdgates.inc";
qubit[5] q;
ry(-0.25556333859626873) q[3];
cx q[3], q[0];
x q[2];
