OPENQASM 3.0;
include "stdgates.inc";
qubit[2] q;
rx(-2.2244507853157844) q[1];
ry(4.0203791093021355) q[0];
cx q[1], q[0];
ry(-0.5848080514076741) q[1];
