OPENQASM 3.0;
include "stdgates.inc";
qubit[4] q;
rx(-3.1415926534597283) q[0];
ry(6.056804154292761) q[3];
cx q[3], q[0];
cx q[3], q[1];
cx q[0], q[2];
