"""What the Snakefile and its scripts call: the plan of an experiment, its jobs and its report."""
