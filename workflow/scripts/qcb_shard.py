from qarena.config.qcb import QcbSettings
from qarena.qcb.dataset import write_shard
from qarena.workflow.jobs import logged

with logged(snakemake.log[0]):
    settings = QcbSettings.parse(snakemake.params.settings)
    write_shard(settings, int(snakemake.wildcards.shard), snakemake.output[0])
