OPENQASM 3.0;
include "stdgates.inc";
qubit[1] q;
ry(0.014188456202789032) q[0];
