"""The learners' layers and optimiser."""
