OPENQASM 3.0;
include "stdgates.inc";
qubit[4] q;
ry(3.1616007651482265) q[0];
ry(3.173577391022223) q[1];
cx q[1], q[0];
cx q[0], q[2];
