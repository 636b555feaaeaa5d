# Rules ask for their own GPUs, memory and time; see docs/workflow.md for a site's account and partitions.
executor: slurm
jobs: 100
retries: 2  # an attempt that saved progress does not count
latency-wait: 60
slurm-status-command: squeue  # sacct hangs without accounting, and on a job ended by scancel
default-resources:
  mem_mb: 2000
  runtime: 20
