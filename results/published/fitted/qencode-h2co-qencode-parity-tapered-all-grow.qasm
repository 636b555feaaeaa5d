OPENQASM 3.0;
include "stdgates.inc";
qubit[4] q;
ry(3.1733259072158893) q[0];
ry(3.4684938223964554) q[1];
cx q[1], q[0];
cx q[0], q[2];
