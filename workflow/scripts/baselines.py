from qarena.config.run import RunSettings
from qarena.runs.comparison import baseline_table
from qarena.storage.parquet import write_table
from qarena.workflow.jobs import recorded

with recorded(snakemake):
    runs = map(RunSettings.model_validate_json, snakemake.params.task["runs"])
    write_table(baseline_table(runs, *snakemake.input), snakemake.output[0])
