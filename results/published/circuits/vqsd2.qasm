OPENQASM 3.0;
include "stdgates.inc";
qubit[2] q;
ry(-2.2628061979974503) q[0];
rx(0.9171418682889767) q[1];
cx q[1], q[0];
ry(-5.698377255435623) q[1];
