# Snakemake applies this to every call, on top of any --profile, so it names no executor, jobs or resources.
cores: all
scheduler: greedy
keep-going: true
rerun-incomplete: true
# Each rule hashes its code's syntax tree into its params. Snakemake's own `code` trigger would fire on a comment.
rerun-triggers: [mtime, params, input]
