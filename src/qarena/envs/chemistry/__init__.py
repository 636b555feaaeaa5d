"""Environments whose every energy is a VQE, solved for the geometry that the agent made."""
