"""Growing a circuit by the slopes of the moves that leave its state as it is."""
