"""qarena/CircuitGrowth-v0, in which an action chooses a growth move."""
