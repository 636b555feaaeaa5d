from pathlib import Path

import pandas as pd

from qarena.analysis.llm.inputs import check_made_with
from qarena.analysis.llm.tables import write_tables
from qarena.storage.parquet import read_table
from qarena.storage.stamps import check_same_code
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    check_made_with(snakemake.input, snakemake.params.made_with)
    check_same_code(snakemake.input)
    answers = pd.concat(map(read_table, snakemake.input), ignore_index=True)
    write_tables(answers, snakemake.params.pass_at, Path(snakemake.output[0]).parents[1])
