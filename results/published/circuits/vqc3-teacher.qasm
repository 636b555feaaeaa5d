OPENQASM 3.0;
include "stdgates.inc";
qubit[3] q;
ry(1.367521842789417) q[0];
cx q[1], q[0];
ry(-0.772616264996962) q[0];
