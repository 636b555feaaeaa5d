"""What an experiment will cost, from short timed trials of its own jobs."""
