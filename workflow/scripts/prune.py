from pathlib import Path

from qarena.analysis.search.summaries import best_first
from qarena.jobs import logged
from qarena.runs.comparison import pruned_table
from qarena.storage.parquet import read_table, write_table

with logged(snakemake.log[0]):
    best = (
        best_first(read_table(snakemake.input.runs)).drop_duplicates(["task", "noise", "agent"]).sort_index()
    )
    hamiltonians = {Path(file).stem: file for file in snakemake.input.hamiltonians}
    write_table(pruned_table(best, Path(snakemake.output[0]).parent, hamiltonians), snakemake.output[0])
