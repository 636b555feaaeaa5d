OPENQASM 3.0;
include "stdgates.inc";
qubit[5] q;
ry(-0.022026882797148338) q[1];
cx q[1], q[3];
x q[2];
x q[0];
