OPENQASM 3.0;
include "stdgates.inc";
qubit[4] q;
ry(-6.509566459605835) q[1];
ry(-3.1415926534942504) q[2];
cx q[1], q[2];
cx q[1], q[3];
cx q[2], q[0];
