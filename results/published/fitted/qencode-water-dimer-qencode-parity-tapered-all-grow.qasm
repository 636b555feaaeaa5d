OPENQASM 3.0;
include "stdgates.inc";
qubit[5] q;
ry(-0.016661755358925532) q[2];
cx q[2], q[3];
cx q[3], q[0];
x q[2];
