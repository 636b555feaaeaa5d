"""Growing a circuit by the gradients of the moves that leave its state as it is."""
