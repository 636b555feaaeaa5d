"""One agent on one task with one seed: budget, checkpoint and records."""
