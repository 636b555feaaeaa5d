OPENQASM 3.0;
include "stdgates.inc";
qubit[3] q;
cx q[2], q[1];
cx q[0], q[2];
cx q[2], q[0];
rx(3.1415926535898864) q[0];
rx(-0.4691752681049182) q[2];
cx q[1], q[0];
