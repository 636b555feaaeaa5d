# Snakemake applies this to every call, on top of any --profile, so it names no executor, jobs or resources.
cores: all
scheduler: greedy
keep-going: true
rerun-incomplete: true
# Results say what they were made from. Snakemake's other triggers would also fire on what changes no number.
rerun-triggers: [mtime]
