OPENQASM 3.0;
include "stdgates.inc";
qubit[3] q;
ry(1.6579697470778814) q[0];
cx q[1], q[0];
