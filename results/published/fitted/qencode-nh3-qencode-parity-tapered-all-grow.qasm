OPENQASM 3.0;
include "stdgates.inc";
qubit[5] q;
ry(3.1660251434098936) q[0];
ry(3.165739469877985) q[2];
cx q[2], q[0];
cx q[0], q[3];
